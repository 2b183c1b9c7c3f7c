"""Records each tool call for `dumpcore serve --journal`."""

import logging
import re
import time
from dataclasses import dataclass
from typing import Any

import anyio
import anyio.to_thread
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from pydantic import BaseModel

from dumpcore.server.core import Server
from dumpcore.store.journal import Call, Journal, Outcome
from dumpcore.symbols import redact

logger = logging.getLogger(__name__)

# Arguments that may hold a URL, misspelt ones included. Other text, such as a patch, must stay as it is.
_NAMES_A_PLACE = re.compile("sym|path|root|url", re.IGNORECASE)


def record_calls(server: Server) -> None:
    server.middleware.append(_Recorder(Journal(server.store)))


@dataclass(frozen=True)
class _Recorder:
    """Middleware, so that it sees the arguments as they were sent, wrong ones included."""

    journal: Journal

    async def __call__(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        if ctx.method != "tools/call":
            return await call_next(ctx)
        started = time.time()
        try:
            answer = await call_next(ctx)
        except anyio.get_cancelled_exc_class():
            await self._record(ctx, started, "cancelled", None)
            raise
        except Exception as error:
            await self._record(ctx, started, "error", str(error))
            raise
        result = answer
        if isinstance(result, BaseModel):
            result = result.model_dump(mode="json", by_alias=True, exclude_none=True)
        # A question to the user is no answer yet: the client calls again.
        if result and result.get("resultType") != "input_required":
            await self._record(ctx, started, "error" if result.get("isError") else "ok", result)
        return answer

    async def _record(
        self, ctx: ServerRequestContext[Any, Any], started: float, outcome: Outcome, result: Any
    ) -> None:
        params, client = ctx.params or {}, ctx.session.client_params
        sent = params.get("arguments") or {}
        arguments = _without_secrets(sent)
        if outcome == "error" and arguments != sent:
            result = "The error is not kept, because it may quote a password in the arguments."
        call = Call(
            started=round(started * 1000),
            milliseconds=(time.time() - started) * 1000,
            client=client.client_info.name if client else None,
            tool=str(params.get("name")),
            outcome=outcome,
            arguments=arguments,
            result=result,
        )
        try:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(self.journal.add, call)
        except Exception as error:
            # The agent needs its answer more than the journal does.
            logger.warning("The call to %s is not in the journal: %s", call.tool, error)


def _without_secrets(value: Any, is_place: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            name: _without_secrets(inner, is_place or bool(_NAMES_A_PLACE.search(name)))
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [_without_secrets(inner, is_place) for inner in value]
    return redact(value) if is_place and isinstance(value, str) else value

"""Records each tool call for `dumpcore serve --journal`."""

import logging
import re
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import anyio
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from pydantic import BaseModel

from dumpcore.store import Store
from dumpcore.store.journal import Call, Journal, Outcome
from dumpcore.symbols import redact

logger = logging.getLogger(__name__)

# Arguments that may hold a URL, misspelt ones included. Other text, such as a patch, must stay as it is.
_NAMES_A_PLACE = re.compile("sym|path|root|url", re.IGNORECASE)


class Recorder:
    """Middleware, so that it sees the arguments as they were sent, wrong ones included.

    No answer waits for the disk: `writer` works behind, and Python lets it finish before it exits.
    """

    def __init__(self, store: Store) -> None:
        self._journal = Journal(store)
        self.writer = ThreadPoolExecutor(1)

    async def __call__(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        if ctx.method != "tools/call":
            return await call_next(ctx)
        started = time.time()
        try:
            answer = await call_next(ctx)
        except anyio.get_cancelled_exc_class():
            self._record(ctx, started, "cancelled", None)
            raise
        except Exception as error:
            self._record(ctx, started, "error", str(error))
            raise
        if isinstance(answer, BaseModel):
            result = answer.model_dump(mode="json", by_alias=True, exclude_none=True)
        else:
            result = dict(answer or {})
        # A question to the user is no answer yet: the client calls again.
        if result.get("resultType") != "input_required":
            self._record(ctx, started, "error" if result.get("isError") else "ok", result)
        return answer

    def _record(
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
        self.writer.submit(self._write, call)

    def _write(self, call: Call) -> None:
        try:
            self._journal.add(call)
        except Exception as error:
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

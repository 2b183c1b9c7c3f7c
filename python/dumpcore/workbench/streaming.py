"""Answers that arrive in parts, as lines of JSON."""

import math
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from pydantic_core import to_json
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from dumpcore.errors import DumpcoreError

Emit = Callable[[dict[str, Any]], None]


class Events(Response):
    """Sends what `work` emits, and a failure as `{error}`. The page cancels the work by hanging up."""

    def __init__(self, work: Callable[[Emit], Awaitable[None]]) -> None:
        self._work = work

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        writer, reader = anyio.create_memory_object_stream[dict[str, Any]](math.inf)

        async def produce() -> None:
            with writer:
                try:
                    await self._work(writer.send_nowait)
                except DumpcoreError as error:
                    writer.send_nowait({"error": error.message})

        async def cancel_on_disconnect() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            tasks.cancel_scope.cancel()

        headers = [(b"content-type", b"application/x-ndjson")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        with reader:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(produce)
                tasks.start_soon(cancel_on_disconnect)
                async for event in reader:
                    line = to_json(event, inf_nan_mode="null") + b"\n"
                    await send({"type": "http.response.body", "body": line, "more_body": True})
                await send({"type": "http.response.body"})
                tasks.cancel_scope.cancel()

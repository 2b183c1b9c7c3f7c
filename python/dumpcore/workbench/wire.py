"""Listens in between the MCP client and its transport."""

import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import StdioServerParameters, stdio_client
from mcp.shared.message import SessionMessage
from pydantic import ValidationError
from pydantic_core import to_json

from dumpcore.workbench.log import Log, Source

_MOST_JUNK = 1000

Watcher = Callable[[Source, dict[str, Any], int], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@dataclass
class _Request:
    label: str
    progress_token: object
    watcher: Watcher | None
    heard: float = field(default_factory=time.monotonic)


class Wire:
    """The traffic of one server process. `ended` is set when the server is of no more use."""

    def __init__(self, log: Log, on_list_change: Callable[[], None]) -> None:
        self._log = log
        self._on_list_change = on_list_change
        self._waiting: dict[str, _Request] = {}
        self._junk_lines = 0
        self.junk: str | None = None
        self.failure: str | None = None
        self.ended = anyio.Event()

    @asynccontextmanager
    async def transport(self, server: StdioServerParameters) -> AsyncIterator[tuple[Any, Any]]:
        with self._log.pipe() as errors:
            async with stdio_client(server, errors) as (reader, writer):
                yield _Reader(reader, self), _Writer(writer, self)

    @contextmanager
    def watched(self, watcher: Watcher) -> Iterator[None]:
        """Show `watcher` this task's requests and their answers, each with its size in bytes."""
        token = _watcher.set(watcher)
        try:
            yield
        finally:
            _watcher.reset(token)
            self._waiting = {key: each for key, each in self._waiting.items() if each.watcher is not watcher}

    def longest_silence(self) -> tuple[float, str]:
        """How long a request has gone without an answer or progress, and which."""
        now = time.monotonic()
        return max(((now - each.heard, each.label) for each in self._waiting.values()), default=(0, ""))

    def end(self, reason: str) -> None:
        self.failure = self.failure or reason
        self.ended.set()

    def sent(self, item: SessionMessage) -> None:
        message, size = self._logged("sent", item)
        method, params = message.get("method"), message.get("params") or {}
        if method and "id" in message:
            token = params.get("_meta", {}).get("progressToken")
            self._waiting[str(message["id"])] = _Request(params.get("name", method), token, _watcher.get())
        elif method == "notifications/cancelled":
            self._waiting.pop(str(params.get("requestId")), None)
        elif not method:
            # The server was waiting for the user, which is not its own silence.
            for request in self._waiting.values():
                request.heard = time.monotonic()
        if watcher := _watcher.get():
            watcher("sent", message, size)

    def received(self, item: SessionMessage | Exception) -> None:
        if isinstance(item, Exception):
            self._received_junk(item)
            return
        message, size = self._logged("received", item)
        method, request = message.get("method", ""), None
        if not method:
            request = self._waiting.pop(str(message.get("id")), None)
        elif method == "notifications/progress":
            token = (message.get("params") or {}).get("progressToken", "")
            request = next((each for each in self._waiting.values() if each.progress_token == token), None)
        elif method.endswith("/list_changed"):
            self._on_list_change()
        if request:
            request.heard = time.monotonic()
            if request.watcher:
                request.watcher("received", message, size)

    def _logged(self, source: Source, item: SessionMessage) -> tuple[dict[str, Any], int]:
        message = item.message.model_dump(mode="json", by_alias=True, exclude_unset=True)
        line = to_json(message)
        self._log.add(source, line.decode())
        return message, len(line)

    def _received_junk(self, error: Exception) -> None:
        line = str(error.errors()[0]["input"] if isinstance(error, ValidationError) else error)
        self._log.add("junk", line)
        self.junk = line[:200]
        self._junk_lines += 1
        if self._junk_lines >= _MOST_JUNK:
            self.end(f"The server printed {_MOST_JUNK} lines that are not MCP messages, and was stopped.")


@dataclass
class _Reader(ObjectReceiveStream[SessionMessage | Exception]):
    stream: Any
    wire: Wire

    async def receive(self) -> SessionMessage | Exception:
        try:
            item: SessionMessage | Exception = await self.stream.receive()
        except anyio.EndOfStream:
            self.wire.end("The server has exited.")
            raise
        self.wire.received(item)
        return item

    async def aclose(self) -> None:
        await self.stream.aclose()


@dataclass
class _Writer(ObjectSendStream[SessionMessage]):
    stream: Any
    wire: Wire

    async def send(self, item: SessionMessage) -> None:
        self.wire.sent(item)
        await self.stream.send(item)

    async def aclose(self) -> None:
        await self.stream.aclose()

"""The requests that the page makes. Each is a POST of JSON."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp.types import ElicitResult
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dumpcore.errors import RequestError
from dumpcore.store.journal import Journal
from dumpcore.workbench import calls, validation
from dumpcore.workbench.chat import Chat, Endpoint
from dumpcore.workbench.connection import Connection
from dumpcore.workbench.streaming import Events
from dumpcore.workbench.tabs import TabsFolder

Body = dict[str, Any]
Handler = Callable[[Body], Awaitable[Any]]


@dataclass
class Api:
    connection: Connection
    tabs: TabsFolder
    chat: Chat
    journal: Journal
    _tabs_lock: anyio.Lock = field(default_factory=anyio.Lock)

    def routes(self) -> list[Route]:
        handlers: dict[str, Handler] = {
            "state": self._state,
            "reconnect": self._reconnect,
            "answer": self._answer,
            "catalog": lambda _: calls.catalog(self.connection.client),
            "call": self._call,
            "complete": lambda body: calls.complete(self.connection.client, calls.Completion(**body)),
            "validate": lambda body: run_sync(validation.problems, body["schema"], body["value"]),
            "tabs/load": self._load_tabs,
            "tabs/save": self._save_tabs,
            "chat/configure": self._configure_chat,
            "chat/stream": self._stream_chat,
            "journal/list": lambda _: run_sync(self.journal.recent),
            "journal/get": lambda body: run_sync(self.journal.get, body["id"]),
            "journal/clear": lambda _: run_sync(self.journal.clear),
        }
        return [
            Route(f"/{path}", partial(_respond, each), methods=["POST"]) for path, each in handlers.items()
        ]

    async def _state(self, body: Body) -> Body:
        return self.connection.state() | {
            "log": self.connection.log.after(body.get("logAfter", 0)),
            "questions": self.connection.questions.open(),
            "endpoint": self.chat.describe(),
        }

    async def _reconnect(self, _: Body) -> None:
        self.connection.reconnect()

    async def _answer(self, body: Body) -> None:
        self.connection.questions.answer(body["id"], ElicitResult.model_validate(body["answer"]))

    async def _call(self, body: Body) -> Response:
        return Events(partial(calls.perform, self.connection, calls.Call(**body)))

    async def _load_tabs(self, body: Body) -> Body:
        async with self._tabs_lock:
            return await run_sync(self.tabs.load, body["server"])

    async def _save_tabs(self, body: Body) -> str:
        async with self._tabs_lock:
            return await run_sync(
                self.tabs.save, body["server"], body["document"], body["revision"], self.chat.secret
            )

    async def _configure_chat(self, body: Body) -> Body:
        self.chat.configure(Endpoint(**body))
        return self.chat.describe()

    async def _stream_chat(self, body: Body) -> Response:
        return Events(partial(self.chat.stream, body))


async def _respond(handler: Handler, request: Request) -> Response:
    try:
        body = await request.json()
    except ValueError as error:
        raise RequestError("invalid_request", f"The request is not JSON: {error}") from error
    answer = await handler(body)
    return (
        answer
        if isinstance(answer, Response)
        else Response(json.dumps(answer), media_type="application/json")
    )

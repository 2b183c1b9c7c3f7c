"""The server's process and the client's session with it, from start to restart."""

import os
from collections.abc import Sequence
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import ElicitationCapability, Implementation

from dumpcore.errors import RequestError
from dumpcore.workbench.chat import KEY_VARIABLE
from dumpcore.workbench.log import Log
from dumpcore.workbench.questions import Questions
from dumpcore.workbench.wire import Wire


class Connection:
    """`server` outlasts a failure, so that the tabs stay. `epoch` grows when the lists may differ."""

    def __init__(self, command: Sequence[str], patience: float) -> None:
        self._command = command
        self._patience = patience
        self._client: Client | None = None
        self._restart = anyio.Event()
        self.log = Log()
        self.questions = Questions()
        self.wire = Wire(self.log, self._lists_changed)
        self.server: dict[str, Any] | None = None
        self.epoch = 0

    @property
    def client(self) -> Client:
        if not self._client or self.wire.failure:
            raise RequestError("not_connected", "The server is not connected.")
        return self._client

    async def run(self) -> None:
        while True:
            await self._live(self.wire)
            await self._restart.wait()
            self._restart = anyio.Event()
            self.wire = Wire(self.log, self._lists_changed)

    def reconnect(self) -> None:
        self.wire.end("The server was restarted.")
        self._restart.set()

    def state(self) -> dict[str, Any]:
        status, problem = "connected" if self._client else "connecting", None
        silence, request = self.wire.longest_silence()
        if self._restart.is_set():
            status = "connecting"
        elif self.wire.failure:
            status, problem = "stopped", self.wire.failure
        elif silence > self._patience and not self.questions.open():
            problem = f"The server has been silent on {request} for {silence:.0f} s. It may be hung."
        elif self.wire.junk is not None:
            problem = f"The server printed a line that is not an MCP message: {self.wire.junk or '(blank)'}"
        return {"status": status, "problem": problem, "server": self.server, "epoch": self.epoch}

    async def _live(self, wire: Wire) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._converse, wire)
                await wire.ended.wait()
                tasks.cancel_scope.cancel()
        except* Exception as errors:
            wire.end(f"Cannot use {self._command[0]} as an MCP server: {_first(errors)}")
        finally:
            self._client = None

    async def _converse(self, wire: Wire) -> None:
        environment = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
        server = StdioServerParameters(
            command=self._command[0], args=list(self._command[1:]), env=environment
        )
        async with Client(
            wire.transport(server),
            client_info=Implementation(name="dumpcore-workbench", version="1"),
            elicitation_callback=self.questions.ask,
            elicitation_capabilities=ElicitationCapability(),
            cache=None,
        ) as client:
            info = client.server_info
            self.server = {
                "name": info.name if info else "",
                "version": info.version if info else "",
                "protocol": client.protocol_version,
                "instructions": client.instructions,
            }
            self._client = client
            self._lists_changed()
            await anyio.sleep_forever()

    def _lists_changed(self) -> None:
        self.epoch += 1


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error

"""Starts the workbench and runs it until it is interrupted."""

import logging
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn

from dumpcore.errors import RequestError
from dumpcore.store import check_workspace, workspace_store
from dumpcore.store.journal import Journal
from dumpcore.workbench.api import Api
from dumpcore.workbench.app import create_app
from dumpcore.workbench.chat import Chat
from dumpcore.workbench.connection import Connection
from dumpcore.workbench.tabs import TabsFolder, server_identity

_HOST = "127.0.0.1"
# -P keeps the project's own modules from shadowing dumpcore's imports.
_OWN_SERVER = (sys.executable, "-P", "-m", "dumpcore", "serve")


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Hanging up cancels the running calls, which uvicorn would otherwise wait for.
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


def launch(
    command: Sequence[str], *, workspace: Path | None, port: int, patience: float, browser: bool
) -> None:
    """Serve the page for the stdio server that `command` starts, or for dumpcore's own if it is empty."""
    check_workspace(workspace)
    # The page shows what the server does wrong. The SDK would print a trace for each junk line.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    own_server = [*_OWN_SERVER, f"--workspace={workspace}"] if workspace else _OWN_SERVER
    api = Api(
        Connection(command or own_server, patience),
        TabsFolder(Path.cwd() / ".openmcp", server_identity(command or ["dumpcore", "serve"])),
        Chat(),
        Journal(workspace_store(workspace)),
    )
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise RequestError("port_unavailable", f"Cannot listen on port {port}: {error.strerror}") from error
    with listener, suppress(KeyboardInterrupt):
        # Otherwise each small answer waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        token = secrets.token_urlsafe(24)
        address = f"http://{_HOST}:{listener.getsockname()[1]}/?token={token}"
        print(address, flush=True)
        print("The workbench is at that address. Ctrl+C stops it.", file=sys.stderr)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            create_app(api, token),
            log_level="error",
            ws="none",
            proxy_headers=False,
        )
        _Server(config).run([listener])

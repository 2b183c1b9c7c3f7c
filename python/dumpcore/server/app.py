"""Puts the server together."""

from collections.abc import Callable
from pathlib import Path

from dumpcore.graph import Graph
from dumpcore.server import prompts, resources
from dumpcore.server.core import Server
from dumpcore.server.registry import Options
from dumpcore.server.tools import (
    analysis,
    building,
    inspecting,
    logs,
    patching,
    reading,
    source,
    thinking,
    triage,
    waits,
)
from dumpcore.settings import load_settings
from dumpcore.store import workspace_store

# Clients list the tools in this order.
GROUPS: list[Callable[[Server], None]] = [
    analysis.register,
    reading.register,
    inspecting.register,
    waits.register,
    source.register,
    logs.register,
    triage.register,
    patching.register,
    building.register,
    thinking.register,
    resources.register,
    prompts.register,
]


def create_server(workspace: Path | None = None, defaults: Options | None = None) -> Server:
    """The server for one workspace, by default the working folder. `defaults` apply to every dump."""
    server = Server(load_settings(), workspace_store(workspace), defaults or Options(), Graph(workspace))
    for register in GROUPS:
        register(server)
    return server

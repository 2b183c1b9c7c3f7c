"""Reads Windows crash dumps anywhere, with no debugger, and says why each crashed."""

from importlib import import_module
from typing import TYPE_CHECKING

from dumpcore.errors import (
    DumpcoreError,
    DumpError,
    RequestError,
    SourceError,
    StoreError,
    SymbolError,
    WorkspaceError,
)

if TYPE_CHECKING:
    from dumpcore.analyzer import Analyzer, analyze
    from dumpcore.dump import Dump
    from dumpcore.report import Frame, Report, Thread, TriageRow

# These load on first use, so that a command which needs none of them does not wait for pydantic.
_HOMES = {
    "Analyzer": "analyzer",
    "analyze": "analyzer",
    "Dump": "dump",
    "Frame": "report",
    "Report": "report",
    "Thread": "report",
    "TriageRow": "report",
}

__all__ = [
    "Analyzer",
    "Dump",
    "DumpError",
    "DumpcoreError",
    "Frame",
    "Report",
    "RequestError",
    "SourceError",
    "StoreError",
    "SymbolError",
    "Thread",
    "TriageRow",
    "WorkspaceError",
    "analyze",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'dumpcore' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"dumpcore.{_HOMES[name]}"), name)
        return globals()[name]

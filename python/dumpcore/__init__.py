"""Reads Windows crash dumps anywhere, with no debugger, and says why each crashed."""

from dumpcore.errors import (
    DumpcoreError,
    DumpError,
    RequestError,
    SourceError,
    StoreError,
    SymbolError,
    WorkspaceError,
)
lazy from dumpcore.analyzer import Analyzer, analyze
lazy from dumpcore.dump import Dump
lazy from dumpcore.report import Frame, Report, Thread, TriageRow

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

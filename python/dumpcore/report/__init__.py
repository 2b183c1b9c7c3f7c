"""The models that the library, the command line, MCP and the HTML pages all show."""

from dumpcore.report.crash import CrashException, Finding, Kind, Report, System, Unreal
from dumpcore.report.modules import (
    Module,
    SymbolProblem,
    SymbolQuality,
    SymbolStatus,
    UnloadedModule,
    WantedFile,
)
from dumpcore.report.row import RowError, TriageRow
from dumpcore.report.stack import Fold, Frame, Thread, Trust, Variable, WalkEnd

__all__ = [
    "CrashException",
    "Finding",
    "Fold",
    "Frame",
    "Kind",
    "Module",
    "Report",
    "RowError",
    "SymbolProblem",
    "SymbolQuality",
    "SymbolStatus",
    "System",
    "Thread",
    "TriageRow",
    "Trust",
    "UnloadedModule",
    "Unreal",
    "Variable",
    "WalkEnd",
    "WantedFile",
]

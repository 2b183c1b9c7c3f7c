"""The models that the library, the command line, MCP and the HTML pages all show."""

from dumpcore.report.crash import Confidence, CrashException, Finding, Kind, LogExcerpt, Report, System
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
from dumpcore.report.unreal import Unreal

__all__ = [
    "Confidence",
    "CrashException",
    "Finding",
    "Fold",
    "Frame",
    "Kind",
    "LogExcerpt",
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

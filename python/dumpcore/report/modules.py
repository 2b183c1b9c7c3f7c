"""Modules, and the state of their symbols."""

from typing import Literal

from dumpcore.report.base import Model

SymbolStatus = Literal["good", "partial", "missing", "unknown"]
SymbolQuality = Literal["good", "partial", "poor", "missing"]


class SymbolProblem(Model):
    """Why a module's symbols are not good, and where dumpcore looked."""

    reason: Literal[
        "not_found", "other_build", "stale_age", "stripped", "fastlink", "unreadable", "no_debug_id"
    ]
    message: str
    searched: list[str]


class Module(Model):
    """A loaded module. When no frame needed it, `symbol_status` is `unknown` and `is_system` is not set.

    `is_system` says that it is part of Windows or of the C++ runtime.
    """

    module: str
    path: str
    base: str
    size: int
    version: str | None = None
    code_id: str
    debug_file: str | None = None
    debug_id: str | None = None
    is_system: bool | None = None
    symbol_status: SymbolStatus = "unknown"
    symbol_problem: SymbolProblem | None = None
    symbol_file: str | None = None
    binary_file: str | None = None


class UnloadedModule(Model):
    """A module that the process had unloaded before the dump was written."""

    module: str
    base: str
    size: int


class WantedFile(Model):
    """A file that would improve the relevant stack, and how to get it."""

    file: str
    id: str
    frames: int
    advice: str

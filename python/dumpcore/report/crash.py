"""The report on one dump."""

from typing import Literal

from dumpcore.report.base import Model
from dumpcore.report.modules import Module, SymbolQuality, UnloadedModule, WantedFile
from dumpcore.report.stack import Frame, Thread
from dumpcore.report.unreal import Unreal

Kind = Literal["crash", "assert", "ensure", "hang", "gpu_crash", "out_of_memory", "snapshot"]
Confidence = Literal["proven", "likely", "possible"]


class System(Model):
    """The machine. `arch` is `x64`, `x86`, `arm64`, or the name of a CPU whose stacks are not walked."""

    arch: str | None = None
    wow64: bool = False
    os: str | None = None
    cpu_count: int | None = None


class CrashException(Model):
    """The exception. `fault_address` is what was accessed; `instruction_address` is where the code was.

    `thrown_type` is that of a C++ exception, where the program's PDBs name it. `merged_calls` are inlined
    functions, innermost first, whose faulting read the compiler merged into an instruction of their caller.
    """

    code: str
    name: str | None = None
    fault_type: str
    access: Literal["read", "write", "execute"] | None = None
    fault_address: str | None = None
    instruction_address: str
    parameters: list[str]
    thrown_type: str | None = None
    merged_calls: list[str] | None = None


class Finding(Model):
    """One thing that the evidence shows. `thread_id` and `frame_index` are the frame to blame."""

    kind: str
    summary: str
    confidence: Confidence
    evidence: list[str]
    thread_id: int | None = None
    frame_index: int | None = None


class LogExcerpt(Model):
    """The last different errors of one log, in its order."""

    name: str
    last_errors: list[str]


class Report(Model):
    """Why a program crashed. `crashing_thread` is the index of the thread that matters."""

    dump_id: str
    kind: Kind
    findings: list[Finding] = []
    signature: str = ""
    dump_type: Literal["minidump", "full"]
    captured_at: str | None = None
    process_id: int | None = None
    build: str | None = None
    system: System
    exception: CrashException | None = None
    crashing_thread: int | None = None
    registers: dict[str, str] = {}
    thread_registers: dict[str, str] = {}
    threads: list[Thread]
    modules: list[Module]
    unloaded_modules: list[UnloadedModule] = []
    symbol_quality: SymbolQuality = "missing"
    wanted_files: list[WantedFile] = []
    annotations: dict[str, str] = {}
    unreal: Unreal | None = None
    logs: list[LogExcerpt] = []
    warnings: list[str] = []

    @property
    def stack_frames(self) -> list[Frame]:
        """The stack of the thread that matters."""
        return [] if self.crashing_thread is None else self.threads[self.crashing_thread].stack_frames

    @property
    def system_modules(self) -> set[str]:
        """The names of the modules of Windows and the runtime that frames land in."""
        return {module.module for module in self.modules if module.is_system}

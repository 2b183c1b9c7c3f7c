"""Completes a report's `unreal` with what follows from its fields, its modules and its logs."""

import re

from dumpcore import _native
from dumpcore.report import Report, Unreal
from dumpcore.unreal.project import EDITORS, first_project_frame
from dumpcore.unreal.roles import assign_roles

_CRASH_TYPES = {
    "crash": "Crash",
    "assert": "Assert",
    "ensure": "Ensure",
    "hang": "Hang",
    "gpu_crash": "GPUCrash",
    "out_of_memory": "OutOfMemory",
}
_STALL = "0x00000103"
_NO_CONTEXT = (
    "This Unreal dump came without its CrashContext.runtime-xml, which has the engine's own stack. "
    "Give the whole crash folder."
)
_NO_DUMP = (
    "There is no usable dump, only Unreal's crash context: there are no registers, variables or module ids, "
    "so no PDB can be matched."
)


def complete(report: Report, unreal: Unreal) -> None:
    assign_roles(report)
    if frame := first_project_frame(report):
        unreal.project_frame = frame.index
    is_stall = report.exception and report.exception.code == _STALL
    unreal.crash_type = unreal.crash_type or ("Stall" if is_stall else _CRASH_TYPES.get(report.kind))
    # As in `5.6.1-44394996+++UE5+Release-5.6` and `++UE5+Release-5.6-CL-44394996`.
    if found := re.search(
        r"(?:^[\d.]+|CL)-([1-9]\d{0,11})", f"{unreal.engine_version} {unreal.build_version}"
    ):
        unreal.changelist = int(found[1])
    program = report.modules[0] if report.modules else None
    if (
        not unreal.engine_version
        and program
        and program.version
        and program.module.lower().startswith(EDITORS)
    ):
        unreal.engine_version = program.version.rpartition(".")[0]
    if not unreal.error_message and report.kind in ("assert", "gpu_crash", "out_of_memory"):
        _take_message_from_logs(report, unreal)
    if not unreal.has_context:
        report.warnings.append(_NO_CONTEXT)


def forget_stand_in(report: Report) -> None:
    """What the engine says of the dump that stood in for a missing one does not hold."""
    report.warnings, report.wanted_files = [_NO_DUMP], []
    for module in report.modules:
        module.size, module.code_id = 0, ""


def _take_message_from_logs(report: Report, unreal: Unreal) -> None:
    for line in (line for log in report.logs for line in reversed(log.last_errors)):
        if "Ensure condition failed" not in line and (parts := _native.parse_failure(line)):
            unreal.expression, unreal.file, unreal.line, unreal.description = parts
            unreal.error_message = line.partition("Error: ")[2].removeprefix("appError called: ") or line
            unreal.message_source = "log"
            return

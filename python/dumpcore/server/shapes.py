"""The `Report` in DumpAnalysisMCP's flat shapes, with its stand-ins for unknown values."""

from collections import defaultdict
from typing import Any

from dumpcore.blame.frames import main_frame, main_thread
from dumpcore.blame.rules import blamed_frame
from dumpcore.report import Frame, Module, Report, Thread
from dumpcore.server.budget import Answer, clip

UNKNOWN = "unknown"


def present(**fields: Any) -> Answer:
    """The fields that say something. Fields beyond DumpAnalysisMCP's are left out when they do not."""
    return {name: value for name, value in fields.items() if value}


def frame(frame: Frame) -> Answer:
    return {
        "index": frame.index,
        "module": clip(frame.module or UNKNOWN, 100),
        "function": clip(frame.function or UNKNOWN, 200),
        "file": clip(frame.file or "", 260),
        "line": frame.line or 0,
        "address": frame.address,
        "trust": frame.trust,
        **present(
            module_offset=not frame.function and frame.module_offset, inlined=frame.inlined, role=frame.role
        ),
    }


def frame_name(frame: Frame) -> str:
    return clip(frame.function or frame.location, 100)


def cpu_time(thread: Thread) -> Answer:
    seconds, text = thread.cpu_user_time_seconds, None
    if seconds is not None:
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        hours, minutes = divmod(minutes, 60)
        text = f"{hours // 24} days {hours % 24:02}:{minutes:02}:{milliseconds / 1000:06.3f}"
    return {"cpu_user_time_seconds": seconds, "cpu_user_time_text": text}


def thread_row(report: Report, thread: Thread) -> Answer:
    """A waiting thread's top frame is in Windows, so `own_frame` names its first in the program."""
    own = blamed_frame(thread.stack_frames, system=report.system_modules)
    return {
        "thread_id": thread.thread_id,
        "os_thread_id": thread.os_thread_id,
        "os_thread_id_hex": f"0x{thread.os_thread_id:X}",
        **present(name=clip(thread.name or "", 100), role=thread.role),
        "is_faulting": thread.thread_id == report.crashing_thread,
        "state_hint": UNKNOWN,
        "top_frame": frame(thread.stack_frames[0]) if thread.stack_frames else None,
        **present(own_frame=own and own.index and frame_name(own)),
        "frame_count": len(thread.stack_frames),
        **cpu_time(thread),
    }


def stack_groups(report: Report) -> list[list[Thread]]:
    """Threads with identical stacks. The thread that matters comes first, alone; then the rarest stacks."""
    groups: dict[tuple[object, ...], list[Thread]] = defaultdict(list)
    for thread in report.threads:
        matters = thread.thread_id == report.crashing_thread
        groups[matters, *[frame.address for frame in thread.stack_frames]].append(thread)
    return sorted(
        groups.values(), key=lambda group: (group[0].thread_id != report.crashing_thread, len(group))
    )


def threads_summary(report: Report) -> Answer:
    if report.crashing_thread is None or report.kind == "snapshot":
        confidence = "low"
    else:
        confidence = "high" if report.exception and report.kind != "hang" else "medium"
    return {
        "crashing_thread": report.crashing_thread or 0,
        "faulting_thread_confidence": confidence,
        "thread_count": len(report.threads),
    }


def module(module: Module) -> Answer:
    row = {"module": clip(module.module, 100), "symbol_status": module.symbol_status}
    problem = module.symbol_problem
    return row | present(
        base=module.base,
        size=module.size,
        version=module.version,
        debug_id=module.debug_id,
        symbol_file=module.symbol_file,
        symbol_problem=problem and {"reason": problem.reason, "message": clip(problem.message)},
    )


def modules_by_relevance(report: Report) -> list[Module]:
    """Those on the stack that matters, then those on any stack, then the rest, each in the dump's order."""
    on_stack = {frame.module for frame in report.stack_frames}
    return sorted(
        report.modules, key=lambda each: (each.module not in on_stack, each.symbol_status == UNKNOWN)
    )


def exception(report: Report) -> Answer:
    fault = report.exception
    return {
        "exception_code": fault.code if fault else "0x00000000",
        "exception_name": (fault and fault.name) or "UNKNOWN_EXCEPTION",
        "fault_type": fault.fault_type if fault else UNKNOWN,
        "fault_address": (fault and fault.fault_address) or UNKNOWN,
        "instruction_address": fault.instruction_address if fault else UNKNOWN,
        **present(access=fault and fault.access),
    }


def fault_place(report: Report) -> Answer:
    top = frame(report.stack_frames[0]) if report.stack_frames else {}
    return {"fault_module": top.get("module", UNKNOWN), "fault_function": top.get("function", UNKNOWN)}


def source_location(report: Report) -> Answer:
    if not (main := main_frame(report)) or not main.file:
        return {"file": UNKNOWN, "line": 0}
    location: Answer = {"file": clip(main.file, 260), "line": main.line or 0, "frame_index": main.index}
    if (thread := main_thread(report)) != report.crashing_thread:
        location["thread_id"] = thread
    return location | present(local_file=main.local_file)


def warning_codes(report: Report) -> list[str]:
    codes = {
        "symbol_loading_errors_detected": report.symbol_quality != "good",
        "source_line_unresolved": not source_location(report)["line"],
        "multi_thread_dump_detected": len(report.threads) > 1,
    }
    return list(present(**codes))


def suspected_patterns(report: Report) -> list[str]:
    return list(dict.fromkeys(finding.kind for finding in report.findings))

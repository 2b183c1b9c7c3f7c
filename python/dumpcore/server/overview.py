"""`analyze_dump`'s answer: the whole crash on one page."""

from functools import partial
from pathlib import PureWindowsPath
from typing import Any

from dumpcore.blame.frames import main_frame
from dumpcore.report import Finding, Module, Report, Thread, WantedFile
from dumpcore.server import shapes
from dumpcore.server.budget import DEFAULT_BUDGET, Answer, clip, fit, shorten, size
from dumpcore.server.registry import Options
from dumpcore.server.shapes import present
from dumpcore.sources.tree import SourceContext

_MORE = "get_stack_trace, get_thread_list, get_module_list and get_exception_info page what is omitted."
# For the `omitted` counts, the note on paging, and the names of the lists.
_RESERVE = 450


def overview(report: Report, options: Options, source: SourceContext | None, **extra: Any) -> Answer:
    """The lists take their turns in order of worth, each within a share of the room that is left."""
    answer = {
        "verdict": verdict(report),
        "findings": [],
        **present(source=source and _source(source), source_changed=source and source.checksum == "changed"),
        **extra,
        **summary(report, options),
        "kind": kind(report, options),
        "signature": clip(report.signature),
        **shapes.exception(report),
        **shapes.threads_summary(report),
        "suspected_patterns": shapes.suspected_patterns(report),
        **present(unreal=report.unreal and _brief(report.unreal.model_dump(mode="json"), 900)),
    }
    omitted = {}

    def room(share: float) -> int:
        return int((DEFAULT_BUDGET - _RESERVE - size(answer)) * share)

    def add(key: str, items: list[Any], share: float, show: Any) -> None:
        shown = fit(items, room(share), show)
        answer[key] = shown if size(shown) <= room(1) else []
        omitted[key] = len(items) - len(answer[key])

    add("findings", report.findings, 0.35, _finding)
    if errors := [line for log in report.logs for line in reversed(log.last_errors)]:
        add("last_log_errors", errors, 0.15, clip)
    add("stack_frames", report.stack_frames, 0.55, shapes.frame)
    add("wanted_files", report.wanted_files, 0.2, _wanted)
    answer["registers"] = _brief(report.registers, room(0.25))
    omitted["registers"] = len(report.registers) - len(answer["registers"])
    answer["threads"] = _threads(report, room(0.85))
    omitted["threads"] = len(report.threads) - len(answer["threads"])
    add("loaded_modules", shapes.modules_by_relevance(report), 1, _module)
    return answer | ({"omitted": present(**omitted), "more": _MORE} if any(omitted.values()) else {})


def summary(report: Report, options: Options) -> Answer:
    exception = shapes.exception(report)
    return {
        "dump_id": report.dump_id,
        "dump_type": report.dump_type,
        "project_type": options.project_type or ("unreal_engine" if report.unreal else "native_cpp"),
        "exception_code": exception["exception_code"],
        "exception_name": exception["exception_name"],
        **shapes.fault_place(report),
        "source_location": shapes.source_location(report),
        "symbol_quality": report.symbol_quality,
        "thread_count": len(report.threads),
        "crashing_thread": report.crashing_thread or 0,
        "warnings": warnings(report, options, 1000),
    }


def verdict(report: Report) -> str:
    """The first finding, else only what the dump itself records."""
    if report.findings:
        return clip(report.findings[0].summary, 600)
    if report.kind == "snapshot":
        return f"No crash is recorded: this is a snapshot of {len(report.threads)} threads."
    # The exception of an assert or a stall is only how it was reported.
    text = report.kind.replace("_", " ").capitalize()
    if report.kind == "crash" and (fault := report.exception):
        text = fault.name or f"Exception {fault.code}"
        if fault.access:
            text += f" ({fault.access} of {fault.fault_address})"
    if frame := main_frame(report):
        text += f" {'under' if frame.index else 'in'} {shapes.frame_name(frame)}"
        if frame.file:
            text += f" at {clip(PureWindowsPath(frame.file).name, 100)}:{frame.line}"
    return f"{text}."


def kind(report: Report, options: Options) -> str:
    """A dump with no exception cannot say why it was taken, so there the user's hint counts."""
    return "hang" if (report.kind, options.dump_type_hint) == ("snapshot", "hang") else report.kind


def warnings(report: Report, options: Options, room: int) -> list[str]:
    """DumpAnalysisMCP's codes, then sentences."""
    notes = []
    hint = options.dump_type_hint
    if hint in ("minidump", "full") and hint != report.dump_type:
        notes.append(f"dump_type_hint says {hint}, but the dump's type is {report.dump_type}.")
    if hint in ("crash", "hang") and (hint == "hang") != (report.kind in ("hang", "snapshot")):
        notes.append(f"dump_type_hint says {hint}, but the dump records a {report.kind}.")
    if options.project_type == "unreal_engine" and not report.unreal:
        notes.append("There is no Unreal crash context. Register the crash folder that holds the dump.")
    every = shapes.warning_codes(report) + notes + report.warnings
    shown = fit(every, room, lambda warning: clip(warning, 400))
    if more := len(every) - len(shown):
        shown.append(f"{more} more warnings: read crash://{report.dump_id}/warnings.")
    return shown


def _finding(finding: Finding) -> Answer:
    evidence = fit(finding.evidence, 700, clip)
    return {
        "kind": finding.kind,
        "confidence": finding.confidence,
        "summary": clip(finding.summary),
        "evidence": evidence,
        **finding.model_dump(include={"thread_id", "frame_index"}, exclude_none=True),
        **present(omitted_evidence=len(finding.evidence) - len(evidence)),
    }


def _source(source: SourceContext) -> list[str]:
    marks = {source.focus_line: ">"}
    return [f"{each.line}{marks.get(each.line, ':')} {clip(each.text.strip(), 140)}" for each in source.lines]


def _wanted(file: WantedFile) -> Answer:
    return _brief(file.model_dump() | {"advice": file.advice.replace("--symbols", "symbol_root")}, 600)


def _module(module: Module) -> Answer:
    return {"module": clip(module.module, 100), "symbol_status": module.symbol_status}


def _threads(report: Report, room: int) -> list[Answer]:
    """Every thread if all fit, with as many frames as can be; else one thread for each distinct stack."""

    def row(thread: Thread, frames: int | None, same: int = 0) -> Answer:
        fields = shapes.thread_row(report, thread)
        # The stack that matters is in the answer already.
        frames = 1 if fields["is_faulting"] and frames is not None else frames
        stack = list(map(shapes.frame, thread.stack_frames[:frames]))
        return (
            fields | {"is_current": fields["is_faulting"], "stack_frames": stack} | present(same_stack=same)
        )

    for frames in (None, 3, 1):
        rows = fit(report.threads, room, partial(row, frames=frames))
        if len(rows) == len(report.threads) and size(rows) <= room:
            return rows
    rows = fit(shapes.stack_groups(report), room, lambda group: row(group[0], 1, len(group) - 1))
    return rows if size(rows) <= room else []


def _brief(fields: dict[str, Any], room: int) -> Answer:
    """The leading fields that are set and fit."""
    brief: Answer = {}
    for name, value in fields.items():
        value = shorten(value)
        if value not in (None, [], {}) and (cost := size({name: value})) <= room:
            brief[name] = value
            room -= cost
    return brief

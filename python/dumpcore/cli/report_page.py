"""One report, as a page for a person."""

from collections import defaultdict
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from dumpcore.blame.frames import main_thread
from dumpcore.diagnosis.wording import place
from dumpcore.dump import Dump
from dumpcore.inspection.text import outline
from dumpcore.report import Frame, LogExcerpt, Report, Thread, Unreal
from dumpcore.sources.tree import SourceContext
from dumpcore.text import counted, cut, printable

_GUESSES = {"scan": "guessed", "cdb": "from cdb", "unreal": "from Unreal"}
_ENDS = {
    "no_caller_found": "No further caller was found.",
    "stack_not_in_dump": "The rest of the stack is not in the dump.",
    "no_context": "The dump has no registers for this thread.",
    "unsupported_cpu": "This CPU's stacks cannot be walked.",
    "frame_limit": "The stack is too deep to follow further.",
}
_LISTED_THREADS = 6
_LONGEST_LOG_LINE = 300
_LONGEST_SOURCE_LINE = 200


def show(dump: Dump, source: SourceContext | None, *, all_threads: bool) -> None:
    console = Console(soft_wrap=True)
    report = dump.report
    sections = [_verdict(report), _facts(report)]
    if source:
        sections.insert(1, _source(source))
    shown = report.crashing_thread if all_threads else main_thread(report)
    if shown is not None:
        sections.append(_stack([report.threads[shown]]))
    if all_threads:
        sections += map(_stack, _alike(report))
    sections += map(_log, report.logs)
    sections.append(_notes(report, all_threads))
    blocks = (Text("\n").join(section) for section in sections)
    console.print(Text("\n\n").join(block for block in blocks if block))


def _line(*parts: str | tuple[str, str]) -> Text:
    """Text from a dump stays text: it is no markup, and cannot steer the terminal."""
    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    return Text.assemble(*((printable(text), style) for text, style in styled))


def _verdict(report: Report) -> Iterator[Text]:
    if not report.findings:
        yield _line((report.signature, "bold"))
    for rank, finding in enumerate(report.findings):
        yield _line((finding.summary, "" if rank else "bold"), (f" ({finding.confidence})", "dim"))
        yield from (_line(f"  - {evidence}") for evidence in finding.evidence)


def _source(source: SourceContext) -> Iterator[Text]:
    changed = "  [changed since the build]" * (source.checksum == "changed")
    yield _line(f"{source.file}:{source.focus_line}", (changed, "yellow"))
    for each in source.lines:
        mark, style = (">", "bold") if each.line == source.focus_line else (" ", "dim")
        yield _line(
            (f"{mark}{each.line:>5}  {cut(each.text.expandtabs(4), _LONGEST_SOURCE_LINE)}".rstrip(), style)
        )
    for name, text in (source.origin or {}).items():
        yield _line((f"{name.capitalize():<11}", "dim"), text)


def _facts(report: Report) -> Iterator[Text]:
    system, main = report.system, report.modules[0] if report.modules else None
    facts = {
        "Exception": _exception(report),
        "Program": " ".join(filter(None, [main.module, main.version])) if main else None,
        **(_unreal_facts(report, report.unreal) if report.unreal else {}),
        "System": ", ".join(filter(None, [system.os, system.arch, "WOW64" * system.wow64])),
        "Dump": ", ".join(filter(None, [report.dump_id, report.dump_type, report.captured_at])),
        "Signature": report.signature if report.findings else None,
        "Symbols": report.symbol_quality,
    }
    return (_line((f"{name:<11}", "dim"), value) for name, value in facts.items() if value)


def _unreal_facts(report: Report, unreal: Unreal) -> dict[str, str | None]:
    version = unreal.engine_version and unreal.engine_version.partition("-")[0]
    changelist = f"changelist {unreal.changelist}" if unreal.changelist else None
    build = [version, changelist, unreal.build_configuration, unreal.engine_mode, unreal.game_name]
    driver = unreal.gpu_driver and f"driver {unreal.gpu_driver}"
    own = unreal.project_frame
    return {
        "Unreal": ", ".join(filter(None, [unreal.crash_type, *build])),
        "GPU": ", ".join(filter(None, [unreal.gpu, driver, unreal.rhi])),
        "Own code": None if own is None else f"frame {own}, {place(report.stack_frames[own])}",
    }


def _log(log: LogExcerpt) -> Iterator[Text]:
    if log.last_errors:
        yield _line((f"Last errors in {log.name}", "bold"))
    for line in log.last_errors:
        yield _line(f"  {cut(line, _LONGEST_LOG_LINE)}")


def _exception(report: Report) -> str | None:
    if (exception := report.exception) is None:
        return None
    name = f"{exception.name} ({exception.code})" if exception.name else exception.code
    return f"{name}, {exception.access} at {exception.fault_address}" if exception.access else name


def _alike(report: Report) -> list[list[Thread]]:
    """The other threads, grouped by stack."""
    groups = defaultdict(list)
    for thread in report.threads:
        if thread.thread_id != report.crashing_thread:
            groups[tuple(frame.address for frame in thread.stack_frames)].append(thread)
    return list(groups.values())


def _stack(threads: list[Thread]) -> Iterator[Text]:
    names = [
        f"{it.thread_id} {it.name or (f'({it.role})' if it.role else '')}".rstrip()
        for it in threads[:_LISTED_THREADS]
    ]
    more = f" and {len(threads) - len(names)} more" * (len(threads) > len(names))
    yield _line((f"Thread{'s' * (len(threads) > 1)} {', '.join(names)}{more}", "bold"))
    thread = threads[0]
    folds = {fold.before_index: fold for fold in thread.folds or ()}
    for frame in thread.stack_frames:
        if fold := folds.get(frame.index):
            cycle = f", in a cycle of {fold.cycle_length}" if fold.cycle_length else ""
            yield _line((f"     ... {fold.omitted:,} more frames{cycle}", "yellow"))
        yield _frame(frame)
        yield from _variables(frame)
    if end := _ENDS.get(thread.walk_end):
        yield _line((f"     {end}", "dim"))


def _frame(frame: Frame) -> Text:
    marks = ", ".join(filter(None, ["inlined" * frame.inlined, frame.role, _GUESSES.get(frame.trust)]))
    return _line(
        (f"{frame.index:>3}  ", "dim"),
        (f"{frame.module}!" if frame.function else frame.location, "dim" if frame.function else ""),
        (frame.function or "", "cyan"),
        f"  {frame.local_file or frame.file}:{frame.line}" if frame.file else "",
        (f"  [{marks}]" if marks else "", "dim"),
    )


def _variables(frame: Frame) -> Iterator[Text]:
    for variable in frame.variables or ():
        for depth, name, value, kind in outline(variable):
            yield _line(f"{'  ' * (depth + 4)}{name}", f" = {value}" if value else "", (f"  {kind}", "dim"))


def _notes(report: Report, all_threads: bool) -> Iterator[Text]:
    if not all_threads and (others := len(report.threads) - 1) > 0:
        yield _line((f"{counted(others, 'more thread')}: see --all-threads", "dim"))
    by_advice = defaultdict(list)
    for wanted in report.wanted_files:
        by_advice[wanted.advice].append(wanted.file)
    for advice, files in by_advice.items():
        yield _line(("Wanted: ", "yellow"), f"{', '.join(files)}. {advice}.")
    for warning in report.warnings:
        yield _line(("Warning: ", "yellow"), warning)

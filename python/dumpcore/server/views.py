"""The paged views of a report that tools and resources share."""

from functools import partial

from dumpcore.blame.rules import blamed_frame
from dumpcore.report import Frame, Report, Thread
from dumpcore.server import shapes
from dumpcore.server.budget import DEFAULT_BUDGET, LARGEST_BUDGET, Answer, clip, fit, page, size
from dumpcore.server.shapes import present
from dumpcore.sources.tree import SourceContext

DEFAULT_FRAMES = 30
DEFAULT_CONTEXT = 20
_GROUPS_BUDGET = 3500
_IDS_A_GROUP = 16


def stack(answer: Answer, thread: Thread, offset: int = 0, max_frames: int = DEFAULT_FRAMES) -> Answer:
    def show(frame: Frame) -> Answer:
        return shapes.frame(frame) | present(
            local_file=frame.local_file, aliases=fit(frame.aliases or [], 200, clip)
        )

    answer = answer | {"frame_count": len(thread.stack_frames), "walk_end": thread.walk_end}
    answer |= present(folds=[fold.model_dump() for fold in (thread.folds or [])[:8]])
    budget = LARGEST_BUDGET if max_frames > DEFAULT_FRAMES else DEFAULT_BUDGET
    return page(answer, "stack_frames", thread.stack_frames, offset, max_frames, show, budget)


def threads(report: Report, offset: int = 0, limit: int | None = None) -> Answer:
    """A row for each thread. The first page also sums them up by stack, if some share one."""
    answer = {"dump_id": report.dump_id, **shapes.threads_summary(report)}
    groups = shapes.stack_groups(report)
    if not offset and len(groups) < len(report.threads):
        # The largest groups account for the most threads, so they stay when not all fit.
        ranked = groups[:1] + sorted(groups[1:], key=len, reverse=True)
        answer["stack_groups"] = shown = fit(ranked, _GROUPS_BUDGET, partial(_group, report))
        answer |= present(omitted_stack_groups=len(groups) - len(shown))
    first = {thread.thread_id: group[0].thread_id for group in groups for thread in group[1:]}

    def show(thread: Thread) -> Answer:
        same = {"same_stack_as": first[thread.thread_id]} if thread.thread_id in first else {}
        return shapes.thread_row(report, thread) | same

    return page(answer, "threads", report.threads, offset, limit, show)


def _group(report: Report, group: list[Thread]) -> Answer:
    frames = group[0].stack_frames
    # A waiting thread's top frames are in Windows, and tell no group from another.
    start = own.index if (own := blamed_frame(frames, system=report.system_modules)) else 0
    return {
        "count": len(group),
        "thread_ids": [thread.thread_id for thread in group[:_IDS_A_GROUP]],
        **present(name=clip(group[0].name or "", 100)),
        "frames": list(map(shapes.frame_name, frames[start : start + 4])),
    }


def modules(report: Report, offset: int = 0, limit: int | None = None, name: str = "") -> Answer:
    chosen = [each for each in shapes.modules_by_relevance(report) if name.lower() in each.module.lower()]
    answer = {"dump_id": report.dump_id, "symbol_quality": report.symbol_quality, "module_count": len(chosen)}
    return page(answer, "loaded_modules", chosen, offset, limit, shapes.module)


def source(answer: Answer, context: SourceContext, budget: int = DEFAULT_BUDGET) -> Answer:
    """Where the lines do not all fit, those nearest to the focus stay."""
    answer = answer | context.model_dump(exclude={"lines", "origin"})
    answer |= present(origin={key: clip(text, 500) for key, text in (context.origin or {}).items()})
    nearest = sorted(context.lines, key=lambda each: abs(each.line - context.focus_line))
    lines = fit(
        nearest, budget - size(answer), lambda each: {"line": each.line, "text": clip(each.text, 1000)}
    )
    lines.sort(key=lambda each: each["line"])
    start, end = (lines[0]["line"], lines[-1]["line"]) if lines else (1, 0)
    omitted = present(omitted=len(context.lines) - len(lines))
    return {**answer, "start_line": start, "end_line": end, "lines": lines, **omitted}

"""The frame of a report that a reader is sent to."""

from dumpcore.blame.rules import blamed_frame
from dumpcore.blame.signature import was_raised
from dumpcore.report import Frame, Report


def main_thread(report: Report) -> int | None:
    """The thread that the verdict blames. In a snapshot it may be another than `crashing_thread`."""
    verdict = next(iter(report.findings), None)
    return verdict.thread_id if verdict and verdict.frame_index is not None else report.crashing_thread


def main_frame(report: Report) -> Frame | None:
    """The frame of `main_thread` that the verdict blames, else the first to blame, else the top one."""
    for verdict in report.findings[:1]:
        if verdict.thread_id is not None and verdict.frame_index is not None:
            return report.threads[verdict.thread_id].stack_frames[verdict.frame_index]
    blamed = blamed_frame(report.stack_frames, raised=was_raised(report.kind, report.exception))
    return blamed or next(iter(report.stack_frames), None)

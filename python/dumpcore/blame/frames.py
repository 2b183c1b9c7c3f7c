"""The frame of a report that a reader is sent to."""

from dumpcore.blame.rules import blamed_frame
from dumpcore.blame.signature import was_raised
from dumpcore.report import Frame, Report


def main_frame(report: Report) -> Frame | None:
    """The first frame past the runtime and the reporting code; the top one if there is none."""
    blamed = blamed_frame(report.stack_frames, raised=was_raised(report.kind, report.exception))
    return blamed or next(iter(report.stack_frames), None)

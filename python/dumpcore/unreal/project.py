"""Tells a project's own code from the engine's."""

from dumpcore.blame.rules import blamed_frame
from dumpcore.blame.signature import was_raised
from dumpcore.report import Frame, Report

# How the names of an editor and of its modules start.
EDITORS = ("unrealeditor", "ue4editor")


def first_project_frame(report: Report) -> Frame | None:
    """The innermost frame, from the one to blame on, that is known to be the project's."""
    frames = report.stack_frames
    if not (blamed := blamed_frame(frames, raised=was_raised(report.kind, report.exception))):
        return None
    names = {name for name in {frame.module for frame in frames} if name and name.lower().startswith(EDITORS)}
    own = {it.module for it in report.modules if it.module in names and _is_outside_engine(it.path)}
    for frame in frames[blamed.index :]:
        # A packaged game is one program, so only a frame's source file tells.
        is_own = _is_outside_engine(frame.file, "/source/") if frame.file else frame.module in own
        if is_own and blamed_frame([frame]) and frame.trust != "scan":
            return frame
    return None


def _is_outside_engine(path: str, mark: str = "/binaries/") -> bool:
    """Unreal keeps code under `Source` and `Binaries`, and its own under `Engine` too."""
    path = path.replace("\\", "/").lower()
    return mark in path and "/engine/" not in path[: path.index(mark) + 1]

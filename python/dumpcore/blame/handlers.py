"""Handlers of `abort` and `terminate`. They are the program's own code, and the same for every bug."""

from collections.abc import Sequence

from dumpcore.blame.known_frames import HANDLER_CALLERS, HANDLER_CODES
from dumpcore.blame.names import plain_name
from dumpcore.blame.rules import is_runtime_module
lazy from dumpcore.report import CrashException, Frame

_FRAMES_SEARCHED = 24
_DEEPEST_UNNAMED_HANDLER = 6
_THREAD_START = 4


def handler_depth(exception: CrashException | None, frames: Sequence[Frame]) -> int:
    """How many frames on top of a stack ran only because the runtime was stopping the program."""
    depth = 0
    for at, frame in enumerate(frames[:_FRAMES_SEARCHED]):
        if frame.function and plain_name(frame.function) in HANDLER_CALLERS:
            depth = at
    if depth or not exception or exception.code not in HANDLER_CODES:
        return depth
    # The runtime's DLL seldom has names. Where it raises such a code itself, its own frame is on top.
    in_runtime = [is_runtime_module(frame.module or "") for frame in frames[:_FRAMES_SEARCHED]]
    if True not in in_runtime[:_DEEPEST_UNNAMED_HANDLER]:
        return 0
    depth = in_runtime.index(True)
    # It also starts threads, and then only Windows' own frames follow.
    return depth if len(frames) - depth > _THREAD_START else 0

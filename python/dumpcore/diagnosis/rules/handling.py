"""A crash in a dump that records none: a thread is still in the handler, as behind an error dialog."""

from itertools import pairwise

from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.wording import place, status, thread_label
from dumpcore.report import Finding, Frame, Thread

# The dispatcher's frame holds a `CONTEXT` with its extended state, and the record.
_LONGEST_SEARCH = 0x8000
_RAISER_FRAME = 0x180
_ERROR = 0b11


def find(scene: Scene) -> Finding | None:
    for thread in scene.report.threads:
        for below, frame in pairwise(thread.stack_frames[1:-2]):
            modules = [(it.module or "").lower() for it in (below, frame)]
            if modules[0] == "ntdll.dll" != modules[1] and (code := _raised_at(scene, thread, below, frame)):
                blamed = scene.first_to_blame(thread.stack_frames[frame.index :]) or frame
                summary = (
                    f"{thread_label(thread)} is still handling {status(code)}, raised in {place(blamed)}"
                )
                evidence = ["The dump names no exception, but this one's record is on the thread's stack."]
                return scene.finding(
                    "exception", summary, "likely", evidence, blame=(thread.thread_id, blamed)
                )
    return None


def _raised_at(scene: Scene, thread: Thread, dispatcher: Frame, frame: Frame) -> int | None:
    """The code of an `EXCEPTION_RECORD` beside the dispatcher's frame that names `frame`."""
    # Only a caller of some handler is worth the search, and a wait's own frames come before any.
    if not any(map(scene.is_own, thread.stack_frames[: dispatcher.index])):
        return None
    sps = [sp for each, sp in scene.physical(thread) if each.index >= dispatcher.index][:2]
    if len(sps) < 2:
        return None
    stack = scene.read(sps[0], min(max(sps[1] - sps[0], 0) + _RAISER_FRAME, _LONGEST_SEARCH))
    # The code, flags and a null link precede the address.
    wanted = bytes(scene.word) + int(frame.address, 16).to_bytes(8, "little")[: scene.word]
    at = 7
    while (at := stack.find(wanted, at + 1)) >= 0:
        code, flags = (int.from_bytes(stack[start : start + 4], "little") for start in (at - 8, at - 4))
        if code >> 30 == _ERROR and flags < 0x100:
            return code
    return None

"""Choosing a frame of a report, and telling the engine which it is."""

from dumpcore.errors import RequestError
from dumpcore.report import Frame, Report, Thread

# The thread, the address, how many physical frames before have that address, and how deep it is inlined.
Place = tuple[int, int, int, int]


def thread_of(report: Report, thread: int | None) -> Thread:
    """The thread with that index, or the one that matters."""
    index = (report.crashing_thread or 0) if thread is None else thread
    if not 0 <= index < len(report.threads):
        message = f"there is no thread {index}: the dump has {len(report.threads)}, counted from 0"
        raise RequestError("invalid_request", message)
    return report.threads[index]


def frame_of(thread: Thread, frame: int) -> Frame:
    count = len(thread.stack_frames)
    if not 0 <= frame < count:
        message = f"there is no frame {frame}: thread {thread.thread_id} has {count}, counted from 0"
        raise RequestError("invalid_request", message)
    return thread.stack_frames[frame]


def place_of(thread: Thread, frame: int) -> Place:
    address, frames = frame_of(thread, frame).address, thread.stack_frames
    repeat = sum(it.address == address and not it.inlined for it in frames[:frame])
    level = next((level for level, it in enumerate(frames[frame:]) if not it.inlined), 0)
    return thread.thread_id, int(address, 16), repeat, level

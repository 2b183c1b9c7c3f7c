"""Finds the thread or frame that a call names."""

from dumpcore.errors import RequestError
from dumpcore.report import Frame, Report, Thread


def select_thread(report: Report, thread_id: int | None) -> Thread:
    """The thread with this index, else with this OS id. None means the thread that matters."""
    wanted = (report.crashing_thread or 0) if thread_id is None else thread_id
    if 0 <= wanted < len(report.threads):
        return report.threads[wanted]
    for thread in report.threads:
        if thread.os_thread_id == wanted:
            return thread
    raise RequestError(
        "invalid_request",
        f"The dump has no thread {wanted}. get_thread_list gives the thread ids.",
        {"thread_id": thread_id, "thread_count": len(report.threads)},
    )


def select_frame(thread: Thread, frame_index: int) -> Frame:
    if frame_index < len(thread.stack_frames):
        return thread.stack_frames[frame_index]
    raise RequestError(
        "invalid_request",
        f"Thread {thread.thread_id} has no frame {frame_index}. get_stack_trace gives its frames.",
        {"frame_index": frame_index, "stack_size": len(thread.stack_frames)},
    )

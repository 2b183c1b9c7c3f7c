"""The tools that read one part of a report."""

from typing import Annotated

from pydantic import Field

from dumpcore.server import shapes, views
from dumpcore.server.arguments import DumpId, Limit, Offset, ThreadId
from dumpcore.server.budget import Answer
from dumpcore.server.core import READS, Server
from dumpcore.server.selection import select_thread

MaxFrames = Annotated[int, Field(gt=0, description="Most frames.")]


def register(server: Server) -> None:
    @server.answers(READS)
    def get_exception_info(dump_id: DumpId) -> Answer:
        """The exception, its parameters and the registers. fault_address is the address that was accessed."""
        report = server.dumps.report(dump_id)
        parameters = report.exception.parameters if report.exception else []
        answer = {"dump_id": report.dump_id, **shapes.exception(report)}
        return {**answer, "parameters": parameters, "registers": report.registers}

    @server.answers(READS)
    def get_stack_trace(
        dump_id: DumpId,
        max_frames: MaxFrames = views.DEFAULT_FRAMES,
        thread_id: ThreadId = None,
        offset: Offset = 0,
    ) -> Answer:
        """A stack with functions, files and lines. A frame whose trust is "scan" is a guess."""
        report = server.dumps.report(dump_id)
        thread = select_thread(report, thread_id)
        answer = {
            "dump_id": report.dump_id,
            "thread_id": thread.thread_id,
            "os_thread_id": thread.os_thread_id,
            "is_faulting": thread.thread_id == report.crashing_thread,
            **shapes.cpu_time(thread),
        }
        return views.stack(answer, thread, offset, max_frames)

    @server.answers(READS)
    def get_thread_list(dump_id: DumpId, offset: Offset = 0, limit: Limit = None) -> Answer:
        """The threads with their top frames, and the groups of threads that share a stack."""
        return views.threads(server.dumps.report(dump_id), offset, limit)

    @server.answers(READS)
    def get_thread_stack_trace(
        dump_id: DumpId,
        thread_id: Annotated[int, Field(description="Thread index or OS id.")],
        max_frames: MaxFrames = views.DEFAULT_FRAMES,
        offset: Offset = 0,
    ) -> Answer:
        """One thread's stack, as get_stack_trace gives it."""
        return get_stack_trace(dump_id, max_frames, thread_id, offset)

    @server.answers(READS)
    def get_module_list(
        dump_id: DumpId,
        name: Annotated[str | None, Field(description="Only modules whose name holds this.")] = None,
        offset: Offset = 0,
        limit: Limit = None,
    ) -> Answer:
        """The loaded modules, those on stacks first, with versions and why any symbols are missing."""
        return views.modules(server.dumps.report(dump_id), offset, limit, name or "")

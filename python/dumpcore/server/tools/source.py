"""The tools that read source files."""

from dataclasses import asdict
from typing import Annotated

from pydantic import Field

from dumpcore.errors import SourceError
from dumpcore.server import views
from dumpcore.server.arguments import DumpId, FrameIndex, Offset, RootDumpId, SourceRoot, ThreadId
from dumpcore.server.budget import DEFAULT_BUDGET, LARGEST_BUDGET, Answer, fit, rest, size
from dumpcore.server.core import READS, Server
from dumpcore.server.paths import given_root, require_root
from dumpcore.server.remotes import remotes_in
from dumpcore.server.selection import select_frame, select_thread
from dumpcore.server.shapes import present
from dumpcore.sources.search import search

_DEFAULT_RESULTS = 50
# More than the largest budget holds.
_MOST_RESULTS = 1000
_SUGGESTED_FRAMES = 10


def register(server: Server) -> None:
    @server.answers(READS)
    def get_source_context(
        dump_id: DumpId,
        frame_index: FrameIndex = 0,
        context_before: Annotated[int, Field(ge=0, description="Lines before.")] = views.DEFAULT_CONTEXT,
        context_after: Annotated[int, Field(ge=0, description="Lines after.")] = views.DEFAULT_CONTEXT,
        thread_id: ThreadId = None,
    ) -> Answer:
        """The source around a frame, and whether the file has changed since the build."""
        analysis = server.dumps.analysis(dump_id)
        report = analysis.report
        thread = select_thread(report, thread_id)
        sources = server.dumps.sources(analysis.registration.options)
        frame = select_frame(thread, frame_index)
        try:
            context = sources.context(report, frame, context_before, context_after)
        except SourceError as error:
            found = [each.index for each in thread.stack_frames if each.local_file]
            error.details |= present(frames_with_source=found[:_SUGGESTED_FRAMES])
            raise
        answer = {"dump_id": report.dump_id, "thread_id": thread.thread_id, "frame_index": frame_index}
        asked_for_more = max(context_before, context_after) > views.DEFAULT_CONTEXT
        return views.source(answer, context, LARGEST_BUDGET if asked_for_more else DEFAULT_BUDGET)

    @server.answers(READS)
    def search_code_references(
        query: Annotated[str, Field(description="Literal text, within one line.")],
        dump_id: RootDumpId = None,
        source_root: SourceRoot = None,
        max_results: Annotated[int, Field(gt=0, description="Most matches.")] = _DEFAULT_RESULTS,
        ignore_case: Annotated[bool, Field(description="Match either letter case.")] = False,
        offset: Offset = 0,
    ) -> Answer:
        """Find text in the project's sources. Skips ignored and generated folders."""
        server.remotes.require(remotes_in([source_root]))
        root = given_root(source_root) if source_root else require_root(server.registry, dump_id, None)
        found = search(
            root, query, ignore_case=ignore_case, offset=offset, limit=min(max_results, _MOST_RESULTS)
        )
        answer = {"dump_id": dump_id, "source_root": str(root), "query": query, "total": found.total}
        answer |= present(unreadable_files=found.unreadable)
        budget = LARGEST_BUDGET if max_results > _DEFAULT_RESULTS else DEFAULT_BUDGET
        results = fit(found.matches, budget - size(answer), asdict)
        more = rest(offset + len(results), found.total)
        return {**answer, "count": len(results), "results": results, "truncated": bool(more), **more}

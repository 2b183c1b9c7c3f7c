"""The resources. Each is JSON, wrapped as `{uri, contents}`."""

import functools
from collections.abc import Callable

from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError
from pydantic_core import to_json

from dumpcore.blame.frames import main_frame, main_thread
from dumpcore.errors import DumpcoreError, RequestError, SourceError
from dumpcore.server import overview, shapes, views
from dumpcore.server.budget import DEFAULT_BUDGET, Answer, fit
from dumpcore.server.core import Server
from dumpcore.server.registry import Registration
from dumpcore.server.selection import select_thread

_LISTED_DUMPS = 100
_LIST_BUDGET = DEFAULT_BUDGET - 300


def publish(server: Server, uri: str) -> Callable[[Callable[..., Answer]], None]:
    """Make a resource of a blocking function whose parameters are the URI's."""

    def add(function: Callable[..., Answer]) -> None:
        @functools.wraps(function)
        async def read(**parameters: str) -> str:
            try:
                contents = await server.blocking(functools.partial(function, **parameters))
            except DumpcoreError as error:
                kind = ResourceNotFoundError if isinstance(error, RequestError) else ResourceError
                raise kind(f"{error.code}: {error.message}") from error
            return to_json({"uri": uri.format(**parameters), "contents": contents}).decode()

        server.resource(uri, mime_type="application/json")(read)

    return add


def register(server: Server) -> None:
    def sessions(show: Callable[[Registration], Answer]) -> Answer:
        shown = fit(server.registry.recent(_LISTED_DUMPS), _LIST_BUDGET, show)
        return {"sessions": shown, **shapes.present(omitted=server.registry.count() - len(shown))}

    @publish(server, "project://source/root")
    def source_roots() -> Answer:
        """The registered dumps and their source roots, newest first."""
        return sessions(lambda each: {"dump_id": each.dump_id, "source_root": each.options.source_root})

    @publish(server, "project://symbols/status")
    def symbol_status() -> Answer:
        """The symbol quality of the registered dumps, newest first."""

        def show(each: Registration) -> Answer:
            try:
                return {
                    "dump_id": each.dump_id,
                    "symbol_quality": server.dumps.report(each.dump_id).symbol_quality,
                }
            except DumpcoreError as error:
                failure = {"code": error.code, "message": error.message}
                return {"dump_id": each.dump_id, "symbol_quality": shapes.UNKNOWN, "error": failure}

        return sessions(show)

    @publish(server, "crash://{dump_id}/summary")
    def summary(dump_id: str) -> Answer:
        """The verdict and the main facts."""
        analysis = server.dumps.analysis(dump_id)
        facts = overview.summary(analysis.report, analysis.registration.options)
        return {"verdict": overview.verdict(analysis.report), **facts}

    @publish(server, "crash://{dump_id}/exception")
    def exception(dump_id: str) -> Answer:
        """The exception and where it happened."""
        report = server.dumps.report(dump_id)
        return {"dump_id": report.dump_id, **shapes.exception(report), **shapes.fault_place(report)}

    @publish(server, "crash://{dump_id}/stack")
    def stack(dump_id: str) -> Answer:
        """The stack of the thread that matters."""
        report = server.dumps.report(dump_id)
        thread = select_thread(report, None)
        return views.stack({"dump_id": report.dump_id, "crashing_thread": thread.thread_id}, thread)

    @publish(server, "crash://{dump_id}/threads")
    def threads(dump_id: str) -> Answer:
        """The first page of get_thread_list."""
        return views.threads(server.dumps.report(dump_id))

    @publish(server, "crash://{dump_id}/modules")
    def modules(dump_id: str) -> Answer:
        """The first page of get_module_list."""
        return views.modules(server.dumps.report(dump_id))

    @publish(server, "crash://{dump_id}/warnings")
    def warnings(dump_id: str) -> Answer:
        """The warnings, and the kinds of the findings."""
        analysis = server.dumps.analysis(dump_id)
        return {
            "dump_id": analysis.report.dump_id,
            "warnings": overview.warnings(analysis.report, analysis.registration.options, _LIST_BUDGET - 300),
            "suspected_patterns": shapes.suspected_patterns(analysis.report),
        }

    @publish(server, "crash://{dump_id}/source/main-frame")
    def main_frame_source(dump_id: str) -> Answer:
        """The source around the frame to blame."""
        analysis = server.dumps.analysis(dump_id)
        if not (frame := main_frame(analysis.report)):
            raise SourceError("source_mapping_failed", "The dump has no stack for the thread that matters.")
        sources = server.dumps.sources(analysis.registration.options)
        answer = {"thread_id": main_thread(analysis.report), "frame_index": frame.index}
        return views.source(answer, sources.context(analysis.report, frame))

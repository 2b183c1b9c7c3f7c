"""The tools that register a dump and say why it crashed."""

from pathlib import Path
from typing import Annotated, Any

from mcp.server.elicitation import ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from pydantic import Field

from dumpcore.errors import RequestError
from dumpcore.server.arguments import SourceRoot, SymbolRoot
from dumpcore.server.budget import Answer, fit, shorten
from dumpcore.server.consent import Approval
from dumpcore.server.core import READS, RECORDS, Server
from dumpcore.server.overview import overview
from dumpcore.server.paths import existing, given_root, given_symbols
from dumpcore.server.progress import reporting
from dumpcore.server.registry import Options, ProjectType
from dumpcore.server.remotes import remotes_in
from dumpcore.server.shapes import present

_EARLIER_BUDGET = 1500

DumpPath = Annotated[str, Field(description="Absolute path of a dump or an Unreal crash folder.")]


async def _to_analyze(dump_path: str | None, symbol_root: str | None, source_root: str | None) -> set[str]:
    return remotes_in([dump_path, source_root], [symbol_root])


async def _to_register(
    remotes: Annotated[set[str], Resolve(_to_analyze)],
    binary_root: str | None,
    log_paths: list[str] | None,
    source_path_map: dict[str, str] | None,
) -> set[str]:
    return remotes | remotes_in([binary_root, *(log_paths or []), *(source_path_map or {}).values()])


def register(server: Server) -> None:
    async def ask_to_analyze(
        ctx: Context[Any, Any], remotes: Annotated[set[str], Resolve(_to_analyze)]
    ) -> Elicit[Approval] | Approval:
        return server.remotes.ask(ctx, remotes)

    async def ask_to_register(
        ctx: Context[Any, Any], remotes: Annotated[set[str], Resolve(_to_register)]
    ) -> Elicit[Approval] | Approval:
        return server.remotes.ask(ctx, remotes)

    @server.answers(READS)
    async def analyze_dump(
        *,
        dump_id: Annotated[str | None, Field(description="A registered dump. Or give dump_path.")] = None,
        dump_path: DumpPath | None = None,
        symbol_root: SymbolRoot = None,
        source_root: SourceRoot = None,
        ctx: Context[Any, Any],
        remotes: Annotated[set[str], Resolve(_to_analyze)],
        approval: Annotated[ElicitationResult[Approval], Resolve(ask_to_analyze)],
    ) -> Answer:
        """Start here. Says why a Windows program crashed or hung: findings, source line, stack, threads and
        missing symbols. Registers dump_path, and gives the dump_id that the other tools take."""
        server.remotes.admit(approval, remotes)

        def analyze() -> Answer:
            path = _dump_path(dump_path) if dump_path else None
            options = _options(symbol_root, source_root)
            if not path and dump_id and options != Options():
                path = server.registry.get(dump_id).path
            if not (known := server.dumps.register(path, options) if path else dump_id):
                raise RequestError(
                    "invalid_request", "Give dump_path or dump_id.", {"missing_fields": ["dump_id"]}
                )
            analysis = server.dumps.analysis(known)
            earlier = [each.as_json() for each in server.graph.earlier_problems(analysis.report)]
            extra = present(earlier_problems=fit(earlier, _EARLIER_BUDGET, shorten))
            options = analysis.registration.options
            source = server.dumps.sources(options).excerpt(analysis.report)
            last = analysis.overview
            if last is None or last[0] != (source, extra):
                last = analysis.overview = (
                    (source, extra),
                    overview(analysis.report, options, source, **extra),
                )
            return last[1]

        def status() -> str:
            if download := server.dumps.download:
                return f"Downloading {download.file}: {download.received >> 20} MiB"
            return "Reading the dump"

        async with reporting(ctx, status):
            return await server.blocking(analyze)

    @server.answers(RECORDS)
    def register_dump(
        dump_path: DumpPath,
        symbol_root: SymbolRoot = None,
        source_root: SourceRoot = None,
        project_type: Annotated[ProjectType | None, Field(description="Default: detected.")] = None,
        binary_root: Annotated[str | None, Field(description="Absolute folder of the EXEs and DLLs.")] = None,
        dump_type_hint: Annotated[str, Field(description="auto, crash, hang, minidump or full.")] = "auto",
        log_paths: Annotated[list[str] | None, Field(description="Absolute paths of the run's logs.")] = None,
        source_path_map: Annotated[
            dict[str, str] | None, Field(description="Build-machine path prefix to folder in source_root.")
        ] = None,
        *,
        remotes: Annotated[set[str], Resolve(_to_register)],
        approval: Annotated[ElicitationResult[Approval], Resolve(ask_to_register)],
    ) -> Answer:
        """Remember a dump and where its symbols, sources and logs are, across restarts. Registering it
        again replaces these options and keeps its dump_id."""
        server.remotes.admit(approval, remotes)
        path = _dump_path(dump_path)
        options = _options(
            symbol_root,
            source_root,
            project_type=project_type,
            binary_root=existing("binary_root", binary_root, "invalid_path", "folder")
            if binary_root
            else None,
            dump_type_hint=dump_type_hint.strip().lower(),
            log_paths=[existing("log_paths", log, "invalid_path", "file") for log in log_paths or []],
            source_path_map=source_path_map or {},
        )
        if not server.registry.with_defaults(options).source_root:
            for folder in options.source_path_map.values():
                existing("source_path_map", folder, "invalid_request", "folder")
        return {"dump_id": server.dumps.register(path, options, replace=True), "status": "registered"}


def _dump_path(path: str) -> str:
    return str(Path(existing("dump_path", path, "dump_file_not_found", "file or folder")))


def _options(symbol_root: str | None, source_root: str | None, **others: Any) -> Options:
    root = str(given_root(source_root)) if source_root else None
    return Options(symbols=given_symbols(symbol_root), source_root=root, **others)

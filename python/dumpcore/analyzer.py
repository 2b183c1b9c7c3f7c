"""The library's front door."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack

from dumpcore import _native
from dumpcore.blame.signature import signature
from dumpcore.cdb import CdbMode, Fallback
from dumpcore.diagnosis import diagnose
from dumpcore.dump import Dump
from dumpcore.errors import DumpError
from dumpcore.intake import Loaded, load_bytes, open_crash
from dumpcore.logs import Logs, gather
from dumpcore.report import Report, TriageRow
from dumpcore.report.building import report_of
from dumpcore.symbols import SymbolFinder
from dumpcore.urls import path_without_credentials
lazy from dumpcore.sources.tree import SourceTree
lazy from dumpcore.surroundings import describe
lazy from dumpcore.triage.rows import stream

AnyPath = str | os.PathLike[str]
DumpSource = AnyPath | bytes | bytearray | memoryview


class Analyzer:
    """Analyses dumps, from any number of threads, and keeps symbols loaded between them.

    `symbols` are build folders, symbol stores, URLs, `srv*` paths or `microsoft`. `_NT_SYMBOL_PATH` and the
    files directly beside a dump are always searched. Sources are sought only in `source_root`, or in the
    folders of `source_path_map`.
    """

    def __init__(
        self,
        symbols: AnyPath | Iterable[AnyPath] = (),
        *,
        source_root: AnyPath | None = None,
        source_path_map: Mapping[str, str] | None = None,
        cdb: CdbMode = "auto",
    ) -> None:
        self.finder = SymbolFinder(symbols)
        self.fallback = Fallback(cdb)
        self.sources: SourceTree | None = None
        if source_root or source_path_map:
            self.sources = SourceTree(source_root, source_path_map)

    def analyze(
        self,
        source: DumpSource,
        *,
        variables: bool = False,
        cdb: CdbMode | None = None,
        log_paths: Iterable[AnyPath] = (),
        personal_data: bool = False,
    ) -> Report:
        """The report on every thread of a dump, given as a path or as bytes.

        With `variables`, each frame has its arguments and locals. `cdb` holds for this call only.
        `log_paths` are read as well as the logs beside the dump. With `personal_data`, user names, ids and
        secrets are not hidden.
        """
        with self.open(source, cdb=cdb, log_paths=log_paths, personal_data=personal_data) as dump:
            if variables:
                dump.add_variables()
            return dump.report

    def open(
        self,
        source: DumpSource,
        *,
        cdb: CdbMode | None = None,
        log_paths: Iterable[AnyPath] = (),
        personal_data: bool = False,
    ) -> Dump:
        """The report on a dump, and the dump itself, kept open for further questions."""
        with ExitStack() as on_failure:
            resources = on_failure.enter_context(ExitStack())
            loaded, native = _open(source, resources, personal_data)
            scope = self.finder.scope(loaded.folder)
            resources.callback(scope.catalog.release)
            scope.refresh()
            while needs := native.walk(scope.catalog):
                scope.provide(needs)
            report = report_of(native)
            used = native.used_modules()
            keys = [key for _, key in used]
            report.signature = signature(
                report.kind, report.exception, report.stack_frames, keys, native.detail
            )
            scope.describe(report, used)
            logs = Logs(gather(log_paths, loaded.logs))
            if report.unreal or report.annotations or logs.files:
                logs = describe(report, logs.files, personal_data=personal_data)
            if not report.unreal or report.unreal.has_dump:
                (Fallback(cdb) if cdb else self.fallback).complete(report, loaded.dump, scope)
            if self.sources:
                self.sources.attach(report)
            dump = Dump(native, report, scope, resources, logs)
            report.findings = diagnose(dump)
            on_failure.pop_all()
            return dump

    def triage(self, paths: AnyPath | Iterable[AnyPath], *, jobs: int | None = None) -> Iterator[TriageRow]:
        """One row for each dump under `paths`, in order, while `jobs` threads read ahead."""
        return stream(self.finder, paths, jobs)


def analyze(
    source: DumpSource,
    symbols: AnyPath | Iterable[AnyPath] = (),
    *,
    source_root: AnyPath | None = None,
    source_path_map: Mapping[str, str] | None = None,
    cdb: CdbMode = "auto",
    variables: bool = False,
    log_paths: Iterable[AnyPath] = (),
    personal_data: bool = False,
) -> Report:
    """The report on one dump. For many, an `Analyzer` is faster."""
    analyzer = Analyzer(symbols, source_root=source_root, source_path_map=source_path_map, cdb=cdb)
    return analyzer.analyze(source, variables=variables, log_paths=log_paths, personal_data=personal_data)


def _open(source: DumpSource, resources: ExitStack, personal_data: bool) -> tuple[Loaded, _native.Dump]:
    if isinstance(source, bytes | bytearray | memoryview):
        loaded, name = load_bytes(bytes(source)), ""
    else:
        loaded, name = (
            resources.enter_context(open_crash(source)),
            f"{path_without_credentials(os.fspath(source))}: ",
        )
    try:
        native = _native.Dump(loaded.source, personal_data)
    except DumpError as error:
        raise DumpError(error.code, name + error.message) from None
    resources.callback(native.close)
    return loaded, native

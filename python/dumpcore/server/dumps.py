"""From a dump id to its report or its open dump."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from dumpcore import Analyzer, Dump, _native
from dumpcore.cdb import CdbMode
from dumpcore.errors import DumpError
from dumpcore.intake import locate, open_crash
from dumpcore.report import Report
from dumpcore.server.budget import Answer
from dumpcore.server.registry import Options, Registration, Registry
from dumpcore.sources.tree import SourceTree
from dumpcore.symbols.disk import Stamp, stamp_of
from dumpcore.symbols.wanted import Download

_KEPT_ANALYZERS = 8
_KEPT_REPORTS = 16
_KEPT = (
    "A PDB of this dump has been rebuilt or removed, so this report is from before. Variables need that PDB."
)


@dataclass
class Analysis:
    """A report, and the state of everything that it was made from."""

    registration: Registration
    report: Report
    generation: int
    stamps: dict[str, Stamp | None]
    # analyze_dump's last answer, after what else it was made from.
    overview: tuple[object, Answer] | None = None


class Dumps:
    """Every method blocks, and may be called from several threads. No file stays open between calls."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._analyzer = functools.lru_cache(_KEPT_ANALYZERS)(self._create_analyzer)
        self._analyses: OrderedDict[str, Analysis] = OrderedDict()
        self._lock = threading.Lock()
        self.download: Download | None = None

    def analyzer(self, options: Options) -> Analyzer:
        """The analyzer for these options, with its symbols still loaded if it was used lately."""
        return self._analyzer(
            options.locations(), options.source_root, tuple(options.source_path_map.items()), options.cdb
        )

    def sources(self, options: Options) -> SourceTree:
        return self.analyzer(options).sources or SourceTree()

    def register(self, path: str, options: Options, *, replace: bool = False) -> str:
        """Check and remember the dump and its options. Unless `replace`, they add to earlier ones."""
        self.analyzer(self._registry.with_defaults(options))
        dump_id = _identify(path)
        if options.symbols and not replace:
            symbols = dict.fromkeys(options.symbols + self._registry.symbols_of(dump_id))
            options = options.model_copy(update={"symbols": tuple(symbols)})
        self._registry.add([(dump_id, path)], options, replace=replace)
        return dump_id

    def report(self, dump_id: str) -> Report:
        """A registered dump's report. It is shared: do not change it."""
        return self.analysis(dump_id).report

    def analysis(self, dump_id: str) -> Analysis:
        """The last analysis, unless the dump, its options, its symbols or its sources have changed."""
        registration = self._registry.get(dump_id)
        with _still_there(registration):
            scope = self.analyzer(registration.options).finder.scope(locate(registration.path).folder)
        scope.refresh()
        generation = scope.generation
        analysis = self._analyses.get(registration.dump_id)
        if (
            analysis is None
            or (analysis.registration, analysis.generation) != (registration, generation)
            or analysis.stamps != _stamps(registration, analysis.report)
        ):
            with self._open(registration) as dump:
                report = dump.report
            if analysis and analysis.registration == registration:
                report = _unless_poorer(report, analysis.report)
            analysis = Analysis(registration, report, generation, _stamps(registration, report))
        with self._lock:
            self._analyses[registration.dump_id] = analysis
            self._analyses.move_to_end(registration.dump_id)
            if len(self._analyses) > _KEPT_REPORTS:
                self._analyses.popitem(last=False)
        return analysis

    @contextmanager
    def open(self, dump_id: str, *, personal_data: bool = False) -> Iterator[Dump]:
        """A registered dump, open for variables and memory until the block ends."""
        with self._open(self._registry.get(dump_id), personal_data=personal_data) as dump:
            yield dump

    @contextmanager
    def _open(self, registration: Registration, *, personal_data: bool = False) -> Iterator[Dump]:
        analyzer, logs = self.analyzer(registration.options), registration.options.log_paths
        with (
            _still_there(registration),
            analyzer.open(registration.path, log_paths=logs, personal_data=personal_data) as dump,
        ):
            if dump.report.dump_id != registration.dump_id:
                message = (
                    f"{registration.path} now holds another dump. Call analyze_dump with that dump_path."
                )
                raise DumpError("dump_file_not_found", message, {"path": registration.path})
            yield dump

    def _create_analyzer(
        self,
        symbols: tuple[str, ...],
        source_root: str | None,
        path_map: tuple[tuple[str, str], ...],
        cdb: CdbMode,
    ) -> Analyzer:
        analyzer = Analyzer(symbols, source_root=source_root, source_path_map=dict(path_map), cdb=cdb)
        analyzer.finder.on_download = self._note_download
        return analyzer

    def _note_download(self, download: Download) -> None:
        self.download = None if download.done else download


@contextmanager
def _still_there(registration: Registration) -> Iterator[None]:
    try:
        yield
    except DumpError as error:
        if error.code != "file_not_found":
            raise
        message = f"{registration.path} is gone. If it has moved, call analyze_dump with its new dump_path."
        raise DumpError("dump_file_not_found", message, {"path": registration.path}) from error


def _unless_poorer(new: Report, old: Report) -> Report:
    """Building the fix overwrites the crashed build's PDB, and the crash must keep its names."""
    before, now = ({each.base for each in report.modules if each.symbol_file} for report in (old, new))
    if not now < before:
        return new
    return old if _KEPT in old.warnings else old.model_copy(update={"warnings": [_KEPT, *old.warnings]})


def _identify(path: str) -> str:
    with open_crash(path) as crash, closing(_native.Dump(crash.source)) as dump:
        return dump.dump_id


def _stamps(registration: Registration, report: Report) -> dict[str, Stamp | None]:
    sources = {frame.local_file for frame in report.stack_frames if frame.local_file}
    return {path: stamp_of(path) for path in (registration.path, *registration.options.log_paths, *sources)}

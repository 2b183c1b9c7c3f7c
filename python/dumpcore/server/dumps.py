"""From a dump id to its report or its open dump."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import dumpcore
from dumpcore.report import Report
from dumpcore.server.registry import Options, Registry

if TYPE_CHECKING:
    from dumpcore import Analyzer, Dump


class Dumps:
    """Every method blocks, and may be called from several threads."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._analyzer = functools.lru_cache(8)(_create_analyzer)

    def analyzer(self, options: Options) -> "Analyzer":
        """The analyzer for these options, with its symbols still loaded if it was used lately."""
        symbols = (*options.symbols, *filter(None, [options.binary_root]))
        return self._analyzer(symbols, options.source_root, tuple(options.source_path_map.items()))

    def report(self, dump_id: str) -> Report:
        """A registered dump's report. It is shared: do not change it."""
        with self.open(dump_id) as dump:
            return dump.report

    @contextmanager
    def open(self, dump_id: str) -> Iterator["Dump"]:
        """A registered dump, open for variables and memory until the block ends."""
        registration = self._registry.get(dump_id)
        with self.analyzer(registration.options).open(registration.path) as dump:
            yield dump


def _create_analyzer(
    symbols: tuple[str, ...], source_root: str | None, source_path_map: tuple[tuple[str, str], ...]
) -> "Analyzer":
    return dumpcore.Analyzer(symbols, source_root=source_root, source_path_map=dict(source_path_map))

"""The options that `analyze` and `triage` share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dumpcore.analyzer import Analyzer
from dumpcore.cdb import CdbMode


def _check_pairs(_: object, entries: list[str]) -> None:
    for entry in entries:
        if not all(entry.partition("=")):
            raise ValueError(f"{entry!r} is not FROM=TO")


@Parameter(name="*", negative=())
@dataclass
class Common:
    """Where symbols and sources are.

    Parameters
    ----------
    symbols
        A build folder, a symbol store, a URL, a srv* path, or "microsoft". Repeat it for more.
    source_root
        The folder of the program's source on this machine.
    source_map
        FROM=TO: a folder on the build machine, and where it is here. Repeat it for more.
    cdb
        When to ask cdb.exe about frames that have no name.
    """

    symbols: list[str] = field(default_factory=list)
    source_root: Path | None = None
    source_map: Annotated[list[str], Parameter(validator=_check_pairs)] = field(default_factory=list)
    cdb: CdbMode = "auto"

    def path_map(self) -> dict[str, str]:
        return dict(entry.split("=", 1) for entry in self.source_map)

    def analyzer(self) -> Analyzer:
        mapping = self.path_map()
        return Analyzer(self.symbols, source_root=self.source_root, source_path_map=mapping, cdb=self.cdb)

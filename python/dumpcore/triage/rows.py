"""A triage as a stream of rows."""

import io
import os
from collections.abc import Iterable, Iterator

from dumpcore.blame.rules import active_rules
from dumpcore.errors import RequestError
from dumpcore.intake import discover
from dumpcore.report import TriageRow
from dumpcore.symbols import SymbolFinder
from dumpcore.triage.entries import json_lines
from dumpcore.triage.reading import Reader, batches

_Path = str | os.PathLike[str]


def stream(
    finder: SymbolFinder, paths: _Path | Iterable[_Path], jobs: int | None = None
) -> Iterator[TriageRow]:
    """One row for each input under `paths`, in order, while `jobs` threads read ahead."""
    if jobs is not None and jobs < 1:
        raise RequestError("invalid_request", f"jobs must be at least 1, not {jobs}")
    crashes = discover([paths] if isinstance(paths, str | os.PathLike) else paths)
    outcomes = Reader(finder, active_rules(), traits=False).read_all(batches(crashes), jobs)
    return (
        TriageRow.model_validate_json(line) for batch in outcomes for line in io.BytesIO(json_lines(batch))
    )

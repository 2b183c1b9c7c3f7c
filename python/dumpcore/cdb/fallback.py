"""When cdb runs, and what becomes of its failures."""

from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from dumpcore.cdb.settings import find_cdb, timeout_seconds
from dumpcore.errors import DumpcoreError, RequestError
from dumpcore.report import Report
from dumpcore.symbols import Scope
lazy from dumpcore.cdb.merge import merge
lazy from dumpcore.cdb.session import run_cdb
lazy from dumpcore.cdb.transcript import parse

CdbMode = Literal["auto", "always", "never"]

# cdb is given a copy of the dump.
_LARGEST_AUTOMATIC = 1 << 30


class Fallback:
    def __init__(self, mode: CdbMode = "auto") -> None:
        if mode not in get_args(CdbMode):
            raise RequestError("invalid_request", f"cdb must be auto, always or never, not {mode!r}")
        self.mode = mode

    @cached_property
    def _cdb(self) -> Path | None:
        return find_cdb()

    def complete(self, report: Report, source: str | bytes, scope: Scope) -> None:
        """Add what cdb knows to the relevant stack, if the mode calls for it. A failure is a warning."""
        if self.mode == "never" or report.crashing_thread is None:
            return
        try:
            if self.mode == "always" or (self._cdb and _has_own_unnamed_frames(report)):
                report.warnings += self._consult(report, source, scope)
        except (DumpcoreError, OSError) as error:
            report.warnings.append(f"cdb was not run: {error}")

    def _consult(self, report: Report, source: str | bytes, scope: Scope) -> list[str]:
        if self._cdb is None:
            return ["cdb was not found: install Debugging Tools for Windows, or set DUMP_MCP_CDB_PATH"]
        size = len(source) if isinstance(source, bytes) else Path(source).stat().st_size
        if self.mode == "auto" and size > _LARGEST_AUTOMATIC:
            return ["cdb was not run: it needs a copy of the dump, which is over 1 GiB; --cdb always runs it"]
        timeout = timeout_seconds()
        outcome, output = run_cdb(self._cdb, source, report, scope.places, timeout)
        frames = parse(output)
        notes = []
        if outcome.timed_out:
            notes.append(f"cdb was stopped after {timeout} s (DUMP_MCP_ANALYZE_TIMEOUT_SECONDS)")
        elif not frames:
            said = " ".join(f"{output[-1000:]} {outcome.stderr}".split())[-200:]
            notes.append(f"cdb gave no stack (exit status {outcome.exit_code}): {said or 'it wrote nothing'}")
        if count := merge(report.threads[report.crashing_thread or 0], frames, report.modules):
            notes.append(f"cdb named or added {count} of the stack's frames")
        return notes


def _has_own_unnamed_frames(report: Report) -> bool:
    own = {module.module for module in report.modules if module.is_system is False}
    return any(frame.function is None and frame.module in own for frame in report.stack_frames)

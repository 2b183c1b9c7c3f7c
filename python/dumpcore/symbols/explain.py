"""Telling the user what was found, what was not and why, and which files would help most."""

from collections.abc import Sequence
from functools import cached_property

from dumpcore.report import Module, Report, SymbolProblem, SymbolQuality, SymbolStatus, WantedFile
from dumpcore.symbols.locations import MICROSOFT
from dumpcore.symbols.search import Reject, Search

_WANTED_FILES = 8

_PARTIAL = {
    "stripped": "{path} is stripped: it names public functions only, with no lines or variables",
    "fastlink": "{path} was linked with /DEBUG:FASTLINK, so most of it stayed in the object files",
}
_PARTIAL_ADVICE = {
    "stripped": "Pass the folder of the full PDB, not the /PDBSTRIPPED copy, with --symbols",
    "fastlink": "Link with /DEBUG:FULL, or convert the PDB with mspdbcmf on the machine that built it",
}
# The most telling first.
_REJECTED = {
    "stale_age": "{path} is from another incremental link and is not used: {detail}",
    "unreadable": "{path} cannot be read: {detail}",
    "other_build": "{path} is from another build and is not used: {detail}",
}
_SYSTEM_ADVICE = "Add --symbols microsoft to fetch it from Microsoft's symbol server"
_OWN_ADVICE = "Put it beside the dump, or name its build folder, store or server with --symbols"


class Outcome:
    """A finished search in words, worked out once for all the reports that use the module."""

    def __init__(self, search: Search, request: int) -> None:
        self.search = search
        self.request = request
        symbols = search.symbols
        self.status: SymbolStatus = "missing"
        if symbols:
            self.status = "good" if symbols.native.coverage == "full" else "partial"
        self.is_best = self.status == "good" or (self.status == "partial" and search.is_system)

    @cached_property
    def problem(self) -> SymbolProblem | None:
        search = self.search
        searched = list(dict.fromkeys(place.label for place in search.places))
        if search.symbols:
            coverage = search.symbols.native.coverage
            if coverage == "full":
                return None
            message = _PARTIAL[coverage].format(path=search.symbols.path)
            return SymbolProblem(reason=coverage, message=message, searched=searched)
        if not search.debug_id:
            message = (
                f"the dump records no debug id for {search.ids.code_file}, so no PDB can be matched to it"
            )
            return SymbolProblem(reason="no_debug_id", message=message, searched=[])
        if search.symbol_rejects:
            reject, message = _most_telling(search.symbol_rejects)
            return SymbolProblem(reason=reject.reason, message=message, searched=searched)
        message = "; ".join([f"{search.debug_file} ({search.debug_id}) was not found", *self._failures])
        return SymbolProblem(reason="not_found", message=message, searched=searched)

    @cached_property
    def warnings(self) -> list[str]:
        search = self.search
        warnings = self._failures
        if self.problem and (search.symbol_rejects or self.problem.reason == "fastlink"):
            warnings.append(self.problem.message)
        if search.binary_rejects:
            warnings.append(_most_telling(search.binary_rejects)[1])
        return warnings

    @cached_property
    def advice(self) -> str:
        search = self.search
        if not search.is_system:
            return _OWN_ADVICE
        asked = any(MICROSOFT.partition(":")[2] in place.label for place in search.places)
        return "Microsoft's symbol server did not supply it" if asked else _SYSTEM_ADVICE

    @property
    def _failures(self) -> list[str]:
        return list(dict.fromkeys(self.search.trail.failures))


def _most_telling(rejects: Sequence[Reject]) -> tuple[Reject, str]:
    reject = min(rejects, key=lambda reject: list(_REJECTED).index(reject.reason))
    message = _REJECTED[reject.reason].format(path=reject.path, detail=reject.detail)
    if len(rejects) > 1:
        message += f" (none of the {len(rejects)} files of that name matches)"
    return reject, message


class _Share:
    """A module's part in the relevant stack."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.frames = 0
        self.guessed_callers = 0


def describe(report: Report, outcomes: Sequence[tuple[Module, Outcome]]) -> None:
    for module, outcome in outcomes:
        search = outcome.search
        module.is_system = search.is_system
        module.symbol_status = outcome.status
        module.symbol_problem = outcome.problem
        if search.symbols:
            module.symbol_file = search.symbols.path
        if search.binary:
            module.binary_file = search.binary.path
        report.warnings += [warning for warning in outcome.warnings if warning not in report.warnings]
    shares = _shares(report, {module.module: outcome for module, outcome in outcomes})
    report.symbol_quality = _quality(shares)
    report.wanted_files = _wanted_files(shares)


def _shares(report: Report, outcomes: dict[str | None, Outcome]) -> list[_Share]:
    """The modules of the relevant stack, from its top."""
    shares: dict[Outcome, _Share] = {}
    callee = None
    for frame in report.stack_frames:
        if frame.inlined:
            continue
        if callee and frame.trust in ("scan", "frame_size"):
            callee.guessed_callers += 1
        callee = None
        if outcome := outcomes.get(frame.module):
            callee = shares.get(outcome) or shares.setdefault(outcome, _Share(outcome))
            callee.frames += 1
    return list(shares.values())


def _quality(shares: list[_Share]) -> SymbolQuality:
    """Windows' own modules count only when the stack has no others: nearly every stack ends in them."""
    judged = [share for share in shares if not share.outcome.search.is_system] or shares
    missing = [share for share in judged if share.outcome.status == "missing"]
    if len(missing) == len(judged):
        return "missing"
    if all(share.outcome.is_best for share in judged):
        return "good"
    mostly_missing = 2 * sum(share.frames for share in missing) > sum(share.frames for share in judged)
    return "poor" if mostly_missing or judged[0] in missing else "partial"


def _wanted_files(shares: list[_Share]) -> list[WantedFile]:
    wanted = []
    for share in sorted(shares, key=lambda share: (share.outcome.search.is_system, -share.frames)):
        outcome, search = share.outcome, share.outcome.search
        if search.debug_id and not outcome.is_best:
            advice = _PARTIAL_ADVICE[search.symbols.native.coverage] if search.symbols else outcome.advice
            wanted.append(
                WantedFile(file=search.debug_file, id=search.debug_id, frames=share.frames, advice=advice)
            )
        # A binary makes the steps out of its frames exact, and may hold the debug id that the dump lacks.
        if not search.binary and (frames := share.guessed_callers if search.debug_id else share.frames):
            ids = search.ids
            wanted.append(
                WantedFile(file=ids.code_file, id=ids.code_id, frames=frames, advice=outcome.advice)
            )
    return wanted[:_WANTED_FILES]

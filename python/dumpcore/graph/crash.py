"""What a problem keeps of its crash, so that it outlives the dump."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime, ValidationError

from dumpcore.blame.frames import main_frame
from dumpcore.blame.rules import active_rules
from dumpcore.blame.signature import broad_signature, renewed
from dumpcore.blame.similarity import stack_names
from dumpcore.graph.models import GraphModel
from dumpcore.graph.rules import CRASH_KEY
from dumpcore.report import Frame
lazy from dumpcore.graph.records import Node
lazy from dumpcore.report import Module, Report

_KEPT_FRAMES = 24
_KEY_FRAMES = 4
# A reproducible build has a hash where the link time goes. One this near the crash is taken for a time.
_PLAUSIBLE_AGE = timedelta(days=5 * 365)


class Build(GraphModel):
    """One build of a module, and what can place it before or after another."""

    module: str
    id: str
    version: list[int] | None = None
    linked_at: AwareDatetime | None = None


class Crash(GraphModel):
    """`stack` is what similarity compares. `builds` are the program's, then the blamed module's."""

    dump_id: str | None = None
    signature: str
    broad_signature: str | None = None
    verdict: str | None = None
    exception: str | None = None
    frames: tuple[str, ...] = ()
    stack: tuple[str, ...] = ()
    builds: tuple[Build, ...] = ()
    captured_at: AwareDatetime | None = None

    @classmethod
    def of(cls, report: Report) -> Crash:
        captured = datetime.fromisoformat(report.captured_at) if report.captured_at else None
        exception = report.exception
        return cls(
            dump_id=report.dump_id,
            signature=report.signature,
            broad_signature=broad_signature(report.kind, exception, report.stack_frames),
            verdict=report.findings[0].summary if report.findings else None,
            exception=f"{exception.code} {exception.name or exception.fault_type}" if exception else None,
            frames=tuple(map(_frame_text, report.stack_frames[:_KEPT_FRAMES])),
            stack=stack_names(report.stack_frames),
            builds=tuple(_builds(report, captured)),
            captured_at=captured,
        )

    def text(self) -> str:
        """What a search can find it by."""
        return "\n".join([self.signature, self.verdict or "", self.exception or "", *self.stack])

    def signatures(self) -> set[str]:
        """Its signature as it was recorded, and as today's rules make it."""
        named = (re.fullmatch(r"(.*?)!(.*?)(?: \(.*:\w+\))?", text) for text in self.frames)
        calls = [Frame(index=0, address="", trust="scan", module=it[1], function=it[2]) for it in named if it]
        return {self.signature, renewed(self.signature, calls)}

    def lookup_keys(self) -> list[str]:
        """Crashes that are the same or alike share one of these."""
        keys = [self.signature, self.broad_signature, self.dump_id, *self.stack[:_KEY_FRAMES]]
        return list(dict.fromkeys(filter(None, keys)))


def crash_of(node: Node) -> Crash | None:
    if CRASH_KEY not in node.metadata:
        return None
    try:
        return Crash.model_validate(node.metadata[CRASH_KEY])
    except ValidationError:
        # Imported metadata may hold anything.
        return None


def _frame_text(frame: Frame) -> str:
    if frame.function:
        place = f" ({frame.file}:{frame.line})" if frame.file else ""
        return f"{frame.module}!{frame.function}{place}"
    return frame.location


def _builds(report: Report, captured: datetime | None) -> Iterator[Build]:
    """A game's DLL is rebuilt many times under one editor, so the program alone does not name a build."""
    frame = main_frame(report)
    is_own = frame and active_rules().ruling(frame).action == "blame"
    program = next((each for each in report.modules if each.debug_id == report.build), None)
    blamed = next((each for each in report.modules if frame and is_own and each.module == frame.module), None)
    for module in (program, None if blamed is program else blamed):
        if module and module.debug_id and report.build:
            yield Build(
                module=module.module,
                id=module.debug_id,
                version=[int(part) for part in (module.version or "").split(".") if part.isdecimal()] or None,
                linked_at=_linked_at(module, captured) if captured else None,
            )


def _linked_at(module: Module, captured: datetime) -> datetime | None:
    linked = datetime.fromtimestamp(int(module.code_id[:8], 16), UTC)
    return linked if -timedelta(days=1) < captured - linked < _PLAUSIBLE_AGE else None

"""Earlier problems with the same crash or a like one, and whether a solved one is back."""

from collections.abc import Callable, Iterable
from datetime import UTC
from itertools import product
from sqlite3 import Connection
from typing import Any

from dumpcore.blame.similarity import similarity
from dumpcore.graph.crash import Build, Crash, crash_of
from dumpcore.graph.models import EarlierProblem
from dumpcore.graph.records import Node, select_nodes
from dumpcore.graph.views import solution_nodes, step

MIN_SIMILARITY = 0.4
_PROBLEMS_PER_KEY = 25
_WITH_KEY = (
    "JOIN graph_documents d ON d.problem = n.id JOIN graph_crash_keys k ON k.document = d.key"
    " WHERE k.key = ? ORDER BY k.document DESC LIMIT ?"
)
# What can order two builds, the more trusted first.
_EVIDENCE = (("version", "has a higher version"), ("linked_at", "was linked later"))


def earlier_problems(
    db: Connection, crash: Crash, limit: int, sightings: Callable[[], Iterable[Crash]] | None = None
) -> list[EarlierProblem]:
    """Regressions first, then the closest. `sightings` gives the crash in each of several builds."""
    candidates = {
        node.id: node
        for key in crash.lookup_keys()
        for node in select_nodes(db, _WITH_KEY, key, _PROBLEMS_PER_KEY)
    }
    found = []
    for problem in candidates.values():
        if not (known := crash_of(problem)):
            continue
        same = _is_same(known, crash)
        score = 1 if same else round(similarity(known.stack, crash.stack), 3)
        if not same and not _is_similar(known, crash, score):
            continue
        note = None
        if same and problem.status == "solved":
            notes = (_return(problem, known, seen) for seen in (sightings() if sightings else [crash]))
            note = next(filter(None, notes), None)
        found.append(
            EarlierProblem(
                node_id=problem.id,
                content=problem.content,
                status=problem.status,
                match="same" if same else "similar",
                similarity=score,
                verified_solutions=[step(node) for node in solution_nodes(db, problem) if node.verified],
                regression=note is not None,
                note=note,
            )
        )
    found.sort(
        key=lambda p: (p.regression, p.match == "same", p.similarity, bool(p.verified_solutions)),
        reverse=True,
    )
    return found[:limit]


def _is_same(known: Crash, seen: Crash) -> bool:
    if known.dump_id and known.dump_id == seen.dump_id:
        return True
    # Without a stack, a signature says only what kind of fault it was.
    return bool(known.frames) and (
        known.broad_signature == seen.signature
        or bool(known.signatures() & {seen.signature, seen.broad_signature})
    )


def _is_similar(known: Crash, seen: Crash, score: float) -> bool:
    """Callers alone make no likeness: every bug of a game is reached from its main loop."""
    if not known.stack or not seen.stack:
        return False
    if known.stack[0] == seen.stack[0]:
        return True
    has_moved = known.stack[0] in seen.stack or seen.stack[0] in known.stack
    return has_moved and known.exception == seen.exception and score >= MIN_SIMILARITY


def _return(problem: Node, known: Crash, seen: Crash) -> str | None:
    """Why `seen` is the solved crash come back, unless its build is the same one or an earlier one."""
    # A program may be renamed. The blamed modules may be two different ones, which have no order.
    changed = [
        (old, new)
        for old, new in zip(known.builds, seen.builds, strict=False)
        if old.id != new.id and (old is known.builds[0] or old.module.casefold() == new.module.casefold())
    ]
    if not changed or not (claim := _why_later(changed, known, seen)):
        return None
    made = max((new.linked_at for _, new in changed if new.linked_at), default=seen.captured_at)
    if made and made.astimezone(UTC).isoformat() < str(problem.metadata.get("solvedAt", "")):
        claim += " That build is older than the record of the fix, so check that it holds the fix."
    return claim


def _why_later(changed: list[tuple[Build, Build]], known: Crash, seen: Crash) -> str | None:
    for (field, reason), (old, new) in product(_EVIDENCE, changed):
        before: Any = getattr(old, field)
        after: Any = getattr(new, field)
        if before and after and before != after:
            claim = f"Solved, but back in a later build: {new.module} {new.id} {reason}."
            return claim if after > before else None
    if known.captured_at and seen.captured_at and seen.captured_at > known.captured_at:
        new = changed[0][1]
        return (
            f"Solved, but back in another build: {new.module} {new.id} crashed later."
            " No version or link time says which build is newer."
        )
    return None

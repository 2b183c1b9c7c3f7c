"""Earlier problems with the same crash or a like one, and whether a solved one is back."""

from collections.abc import Callable, Iterable
from datetime import UTC
from sqlite3 import Connection
from typing import Any

from dumpcore.graph.crash import Crash, crash_of
from dumpcore.graph.models import EarlierProblem
from dumpcore.graph.records import Node, select_nodes
from dumpcore.graph.views import solution_nodes, step
from dumpcore.triage.similarity import similarity

MIN_SIMILARITY = 0.4
_PROBLEMS_PER_KEY = 25
_WITH_KEY = (
    "JOIN graph_documents d ON d.problem = n.id JOIN graph_crash_keys k ON k.document = d.key"
    " WHERE k.key = ? ORDER BY k.document DESC LIMIT ?"
)
# What can order two builds, the most trusted first.
_EVIDENCE = (
    ("version", "has a higher version"),
    ("linked_at", "was linked later"),
    ("captured_at", "differs, and crashed later"),
)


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
        if score < MIN_SIMILARITY:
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
    return bool(known.frames) and known.signature == seen.signature


def _return(problem: Node, known: Crash, seen: Crash) -> str | None:
    """Why `seen` is the solved crash come back, unless its build is the same one or no later."""
    if not known.build or not seen.build or known.build == seen.build:
        return None
    for field, reason in _EVIDENCE:
        before: Any = getattr(known, field)
        after: Any = getattr(seen, field)
        if before and after and before != after:
            if after < before:
                return None
            note = f"Solved, but back in a later build: {seen.build} {reason}."
            made = seen.linked_at or seen.captured_at
            if made and made.astimezone(UTC).isoformat() < str(problem.metadata.get("solvedAt", "")):
                note += " That build is older than the record of the fix, so check that it holds the fix."
            return note
    return None

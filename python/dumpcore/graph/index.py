"""Keeps the search tables in step with the graph."""

import zlib
from collections import Counter
from collections.abc import Iterable
from sqlite3 import Connection

from dumpcore.graph.crash import crash_of
from dumpcore.graph.records import Node, descend, owners
from dumpcore.graph.terms import terms, weight

EVERY_PROBLEM = ""
_SEARCHED_METADATA = ("tags", "errorMessage")


def checksum(own: Iterable[str]) -> int:
    return zlib.crc32(" ".join(sorted(own)).encode())


def reindex(db: Connection, problems: Iterable[Node]) -> None:
    """Index problems afresh, each with everything in its tree."""
    counts: Counter[str] = Counter()
    for problem in problems:
        learned = {
            term for _, node in descend(db, problem, subproblems=False) for term in _terms(node, problem)
        }
        crash = crash_of(problem)
        if crash:
            learned.update(terms(crash.text()))
        _remove(db, problem.id, counts)
        key = _add(db, problem.id, set(terms(problem.content)), learned, counts)
        if crash:
            db.executemany(
                "INSERT INTO graph_crash_keys VALUES (?, ?)", ((k, key) for k in crash.lookup_keys())
            )
    _count(db, counts)


def index_new_leaf(db: Connection, node: Node) -> None:
    """Add a new node's terms to its problems, without reading the rest of their trees."""
    counts: Counter[str] = Counter()
    for problem in owners(db, node):
        key, own, learned = db.execute(
            "SELECT key, own, learned FROM graph_documents WHERE problem = ?", (problem.id,)
        ).fetchone()
        if new := _terms(node, problem).difference(own.split(), learned.split()):
            extended = " ".join([learned, *new])
            db.execute(_FORGET, (key, own, learned))
            db.execute(_REMEMBER, (key, own, extended))
            db.execute("UPDATE graph_documents SET learned = ? WHERE key = ?", (extended, key))
            counts.update(new)
    _count(db, counts)


def unindex(db: Connection, node_ids: Iterable[str]) -> None:
    counts: Counter[str] = Counter()
    for node_id in node_ids:
        _remove(db, node_id, counts)
    _count(db, counts)


_REMEMBER = "INSERT INTO graph_search (rowid, own, learned) VALUES (?, ?, ?)"
_FORGET = "INSERT INTO graph_search (graph_search, rowid, own, learned) VALUES ('delete', ?, ?, ?)"


def _terms(node: Node, problem: Node) -> set[str]:
    texts = [] if node is problem else [node.content]
    for value in map(node.metadata.get, _SEARCHED_METADATA):
        texts += map(str, value if isinstance(value, list) else [value or ""])
    return set(terms("\n".join(texts)))


def _add(
    db: Connection, problem_id: str, own: set[str], learned: set[str], counts: Counter[str]
) -> int | None:
    columns = " ".join(own), " ".join(learned - own)
    key = db.execute(
        "INSERT INTO graph_documents VALUES (NULL, ?, ?, ?, ?, ?)",
        (problem_id, *columns, sum(map(weight, own)), checksum(own)),
    ).lastrowid
    db.execute(_REMEMBER, (key, *columns))
    counts.update(own | learned | {EVERY_PROBLEM})
    return key


def _remove(db: Connection, problem_id: str, counts: Counter[str]) -> None:
    row = db.execute(
        "SELECT key, own, learned FROM graph_documents WHERE problem = ?", (problem_id,)
    ).fetchone()
    if row:
        db.execute(_FORGET, tuple(row))
        db.execute("DELETE FROM graph_documents WHERE key = ?", (row["key"],))
        counts.subtract([*row["own"].split(), *row["learned"].split(), EVERY_PROBLEM])


def _count(db: Connection, changes: Counter[str]) -> None:
    db.executemany(
        "INSERT INTO graph_terms VALUES (?, ?)"
        " ON CONFLICT (term) DO UPDATE SET problems = problems + excluded.problems",
        (change for change in changes.items() if change[1]),
    )
    db.executemany(
        "DELETE FROM graph_terms WHERE term = ? AND problems = 0",
        ((term,) for term, change in changes.items() if change < 0),
    )

"""Nodes and edges as they are stored, and the walks between them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from sqlite3 import Connection, Row
from typing import Any

from dumpcore.errors import RequestError
from dumpcore.graph.rules import BRANCH_EDGES
from dumpcore.text import encodable

SHORT_ID = 8
_IS_BRANCH = f"e.type IN {BRANCH_EDGES}"


@dataclass
class Node:
    """`parent` is the node that it was created under, or the first that it was connected under."""

    id: str
    type: str
    content: str
    metadata: dict[str, Any]
    parent: str | None = None

    @property
    def created_at(self) -> str:
        return str(self.metadata.get("createdAt", ""))

    @property
    def status(self) -> str:
        return str(self.metadata.get("status", "open"))

    @property
    def verified(self) -> bool | None:
        verified = self.metadata.get("verified")
        return verified if isinstance(verified, bool) else None


@dataclass
class Edge:
    id: str
    type: str
    source: str
    target: str
    strength: float
    metadata: dict[str, Any]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def select_nodes(db: Connection, clause: str, *values: object) -> Iterator[Node]:
    return map(_node, db.execute(f"SELECT n.* FROM graph_nodes n {clause}", values))


def select_edges(db: Connection, condition: str, *values: object) -> list[Edge]:
    rows = db.execute(f"SELECT * FROM graph_edges WHERE {condition} ORDER BY rowid", values)
    return list(map(_edge, rows))


def _edge(row: Row) -> Edge:
    return Edge(*row[:5], json.loads(row["metadata"]))  # type: ignore[call-arg]


def _node(row: Row) -> Node:
    return Node(row["id"], row["type"], row["content"], json.loads(row["metadata"]), row["parent"])


def find_node(db: Connection, node_id: str | None) -> Node | None:
    return next(select_nodes(db, "WHERE id = ?", node_id), None)


def get_node(db: Connection, node_id: str) -> Node:
    return _node(_row(db, "node", node_id))


def get_edge(db: Connection, edge_id: str) -> Edge:
    return _edge(_row(db, "edge", edge_id))


def _row(db: Connection, kind: str, given: str) -> Row:
    """The node or edge with this id, or the only one whose id starts so."""
    given = encodable(str(given))
    last = given + "\uffff" if len(given) >= SHORT_ID else given
    found: list[Row] = db.execute(
        f"SELECT * FROM graph_{kind}s WHERE id BETWEEN ? AND ? ORDER BY id LIMIT 2", (given, last)
    ).fetchall()
    if not found:
        message = f"{kind.title()} {given!r:.80} not found in this workspace's graph."
        raise RequestError(f"{kind}_not_found", message)
    if len(found) > 1 and found[0]["id"] != given:
        raise RequestError(f"ambiguous_{kind}", f"Several ids start with {given!r}: give the whole id.")
    return found[0]


def save_nodes(db: Connection, nodes: Iterable[Node]) -> None:
    db.executemany(
        "INSERT INTO graph_nodes VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
        " SET content = excluded.content, metadata = excluded.metadata, parent = excluded.parent",
        ((n.id, n.type, n.content, json.dumps(n.metadata), n.parent, n.created_at) for n in nodes),
    )


def save_edges(db: Connection, edges: Iterable[Edge]) -> None:
    db.executemany(
        "INSERT INTO graph_edges VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
        " SET strength = excluded.strength, metadata = excluded.metadata",
        ((e.id, e.type, e.source, e.target, e.strength, json.dumps(e.metadata)) for e in edges),
    )


def lineage(db: Connection, node: Node) -> Iterator[Node]:
    """The node, its parent, and so on to the top. Parents never form a cycle."""
    current: Node | None = node
    while current:
        yield current
        current = find_node(db, current.parent)


def problem_of(db: Connection, node: Node) -> Node | None:
    """The nearest problem at or above a node."""
    return next((above for above in lineage(db, node) if above.type == "problem"), None)


def solvers(db: Connection, problem: Node) -> list[Node]:
    """The nodes with a `solves` edge to a problem."""
    clause = (
        "WHERE id IN (SELECT source FROM graph_edges WHERE target = ? AND type = 'solves') ORDER BY rowid"
    )
    return list(select_nodes(db, clause, problem.id))


def children(db: Connection, node: Node) -> list[Node]:
    """What was created or connected under a node."""
    clause = (
        "WHERE id IN (SELECT id FROM graph_nodes WHERE parent = ? UNION"
        f" SELECT target FROM graph_edges e WHERE source = ? AND {_IS_BRANCH}) ORDER BY rowid"
    )
    return list(select_nodes(db, clause, node.id, node.id))


def descend(db: Connection, top: Node, *, subproblems: bool) -> Iterator[tuple[int, Node]]:
    """Each node of a tree once, with its depth, in the order of an outline."""
    seen = set()
    # A solver that was only connected to its problem waits until the problem's branches are done,
    # so that one which lies on a branch is shown there.
    stack = [(0, top)]
    while stack:
        depth, node = stack.pop()
        if node.id in seen or (depth and node.type == "problem" and not subproblems):
            continue
        seen.add(node.id)
        yield depth, node
        below = children(db, node)
        if node.type == "problem":
            below += [solver for solver in solvers(db, node) if solver.id != node.parent]
        stack += [(depth + 1, child) for child in reversed(below)]


def owners(db: Connection, node: Node) -> list[Node]:
    """The problems from which `descend` reaches a node without passing another problem."""
    clause = (
        f"WHERE id = ? OR id IN (SELECT source FROM graph_edges e WHERE target = ? AND {_IS_BRANCH})"
        " OR (type = 'problem' AND parent IS NOT ?"
        " AND id IN (SELECT target FROM graph_edges WHERE source = ? AND type = 'solves'))"
    )
    seen, waiting = {node.id: node}, [node]
    while waiting:
        if (current := waiting.pop()).type != "problem":
            for above in select_nodes(db, clause, current.parent, *[current.id] * 3):
                if seen.setdefault(above.id, above) is above:
                    waiting.append(above)
    return [found for found in seen.values() if found.type == "problem"]

"""Changes the graph. Each function runs inside its caller's transaction, on checked input."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from sqlite3 import Connection
from typing import Any

from dumpcore.errors import RequestError
from dumpcore.graph import index
from dumpcore.graph.models import Changed, Conflicts
from dumpcore.graph.records import (
    Edge,
    Node,
    find_node,
    lineage,
    now,
    owners,
    problem_of,
    save_edges,
    save_nodes,
    select_edges,
    select_nodes,
)
from dumpcore.graph.rules import AUTOMATIC_EDGES, BRANCH_EDGES, DEFAULTS, OPPOSITE_EDGES, invalid
from dumpcore.graph.views import solution_nodes


def create(
    db: Connection, kind: str, content: str, parent: Node | None, metadata: dict[str, Any]
) -> tuple[Node, Changed]:
    """The new node, and its first edge and effects."""
    time = now()
    node = Node(str(uuid.uuid4()), kind, content, {"createdAt": time}, parent.id if parent else None)
    if kind == "problem":
        node.metadata["isRoot"] = parent is None
    _save(db, node, metadata, time)
    outcome = Changed(node_id=node.id, message=f"Created {kind} node")
    if parent and (edge_type := AUTOMATIC_EDGES.get((parent.type, kind))):
        outcome.edge_id = _link(db, edge_type, parent, node).id
    if kind == "solution" and (problem := problem_of(db, node)):
        with _following_solutions(db, [problem], outcome):
            solves = _link(db, "solves", node, problem)
        outcome.edge_id = outcome.edge_id or solves.id
    if kind == "problem":
        index.reindex(db, [node])
    else:
        index.index_new_leaf(db, node)
    return node, outcome


def connect(
    db: Connection, source: Node, target: Node, kind: str, strength: float, metadata: dict[str, Any]
) -> Changed:
    if source.id == target.id:
        raise invalid("from and to are the same node.")
    branches = kind in BRANCH_EDGES or (kind == "solves" and target.type == "solution")
    if branches and any(above.id == target.id for above in lineage(db, source)):
        raise invalid(f"{target.id} is above {source.id}, so a {kind} edge to it would make a cycle.")
    outcome = Changed(message=f"Connected {source.type} to {target.type} with {kind}")
    problems = [target] if target.type == "problem" else []
    adopts = branches and target.parent is None
    if adopts and target.type == "solution":
        problems += filter(None, [problem_of(db, source)])
    with _following_solutions(db, problems, outcome):
        outcome.edge_id = _link(db, kind, source, target, strength, metadata).id
        if adopts:
            target.parent = source.id
            _save(db, target, {"isRoot": False} if target.type == "problem" else {}, now())
        if adopts and target.type == "solution":
            for problem in problems:
                _link(db, "solves", target, problem)
    if kind not in OPPOSITE_EDGES:
        index.reindex(db, owners(db, source if branches else target))
    elif opposed := select_edges(db, _SAME_EDGE, source.id, target.id, OPPOSITE_EDGES[kind]):
        outcome.conflicts = Conflicts(
            conflicting_edges=[edge.id for edge in opposed],
            explanation=f"This {source.type} both supports and contradicts this {target.type}.",
        )
    return outcome


def update(db: Connection, node: Node, content: str | None, metadata: dict[str, Any]) -> Changed:
    outcome = Changed(node_id=node.id, message=f"Updated {node.type} node")
    with _following_solutions(db, _solved_by(db, [node]), outcome):
        node.content = content or node.content
        _save(db, node, metadata, now())
    index.reindex(db, owners(db, node))
    return outcome


def delete_node(db: Connection, node: Node, *, cascade: bool) -> Changed:
    doomed = [node]
    for each in doomed:
        doomed += select_nodes(db, "WHERE parent = ?", each.id)
    if len(doomed) > 1 and not cascade:
        raise RequestError(
            "has_children",
            f"This {node.type} has {len(doomed) - 1} nodes under it. Set cascade to delete them too.",
        )
    ids = {each.id for each in doomed}
    affected = {owner.id for each in doomed for owner in owners(db, each)} - ids
    outcome = Changed(node_id=node.id, message=f"Deleted {node.type} node")
    if len(doomed) > 1:
        outcome.message += f" and {len(doomed) - 1} under it"
    with _following_solutions(db, [each for each in _solved_by(db, doomed) if each.id not in ids], outcome):
        db.executemany("DELETE FROM graph_nodes WHERE id = ?", zip(ids))
        db.executemany("DELETE FROM graph_edges WHERE source = ? OR target = ?", zip(ids, ids, strict=True))
    index.unindex(db, ids)
    index.reindex(db, filter(None, (find_node(db, problem_id) for problem_id in affected)))
    return outcome


def delete_edge(db: Connection, edge: Edge) -> Changed:
    """Deleting the last edge from a node's parent to it detaches the node."""
    ends = list(select_nodes(db, "WHERE id IN (?, ?)", edge.source, edge.target))
    affected = {owner.id for end in ends for owner in owners(db, end)}
    outcome = Changed(edge_id=edge.id, message=f"Deleted {edge.type} edge")
    with _following_solutions(db, [end for end in ends if end.type == "problem"], outcome):
        db.execute("DELETE FROM graph_edges WHERE id = ?", (edge.id,))
        target = find_node(db, edge.target)
        left = {
            other.type for other in select_edges(db, "source = ? AND target = ?", edge.source, edge.target)
        }
        detaches = edge.type not in OPPOSITE_EDGES and left.issubset(OPPOSITE_EDGES)
        if target and target.parent == edge.source and detaches:
            target.parent = None
            _save(db, target, {"isRoot": True} if target.type == "problem" else {}, now())
    index.reindex(db, filter(None, (find_node(db, problem_id) for problem_id in affected)))
    return outcome


_SAME_EDGE = "source = ? AND target = ? AND type = ?"


def _save(db: Connection, node: Node, changes: dict[str, Any], time: str) -> None:
    """Null unsets a key, which brings back its default."""
    was_solved = node.status == "solved"
    merged = node.metadata | {"updatedAt": time} | changes
    kept = {key: value for key, value in merged.items() if key not in changes or value is not None}
    node.metadata = {"tags": [], **DEFAULTS.get(node.type, {}), **kept}
    if node.type == "problem" and node.status != "solved":
        node.metadata.pop("solvedAt", None)
    elif node.type == "problem" and not was_solved:
        node.metadata["solvedAt"] = time
    save_nodes(db, [node])


def _link(
    db: Connection,
    kind: str,
    source: Node,
    target: Node,
    strength: float = 1,
    metadata: dict[str, Any] | None = None,
) -> Edge:
    """Add an edge, or update the one that says the same."""
    new = Edge(str(uuid.uuid4()), kind, source.id, target.id, strength, {"createdAt": now()})
    edge = next(iter(select_edges(db, _SAME_EDGE, source.id, target.id, kind)), new)
    edge.strength = strength
    edge.metadata |= metadata or {}
    save_edges(db, [edge])
    return edge


def _solved_by(db: Connection, nodes: Iterable[Node]) -> list[Node]:
    clause = (
        "WHERE type = 'problem'"
        " AND id IN (SELECT target FROM graph_edges WHERE source = ? AND type = 'solves')"
    )
    return list({found.id: found for node in nodes for found in select_nodes(db, clause, node.id)}.values())


@contextmanager
def _following_solutions(db: Connection, problems: list[Node], outcome: Changed) -> Iterator[None]:
    """A problem that gains a verified solution in this block is solved; one that loses its last, reopened."""

    def verified(problem: Node) -> set[str]:
        return {node.id for node in solution_nodes(db, problem) if node.verified}

    before = [verified(problem) for problem in problems]
    yield
    for stale, had in zip(problems, before, strict=True):
        problem = find_node(db, stale.id) or stale
        has = verified(problem)
        if has - had and problem.status != "solved":
            _save(db, problem, {"status": "solved"}, now())
            outcome.solved = [*(outcome.solved or []), problem.id]
        elif had and not has and problem.status == "solved":
            _save(db, problem, {"status": "open"}, now())
            outcome.reopened = [*(outcome.reopened or []), problem.id]

"""Reads the graph into answers."""

import re
from collections.abc import Iterable
from itertools import islice
from sqlite3 import Connection

from dumpcore.errors import RequestError
from dumpcore.graph.crash import crash_of
from dumpcore.graph.models import Activity, Link, Match, NodeView, Solution, Step, Tree, TreeEdge, TreeNode
from dumpcore.graph.records import (
    Node,
    descend,
    find_node,
    lineage,
    owners,
    problem_of,
    select_edges,
    select_nodes,
    solvers,
)
from dumpcore.graph.rules import OPPOSITE_EDGES, STATUSES

_ERROR_TYPE = re.compile(r"\b(?:type|reference|syntax|range|eval|uri) ?error\b", re.IGNORECASE)
_STATE_BY_EVIDENCE = {
    frozenset(): "open",
    frozenset(["supports"]): "supported",
    frozenset(["contradicts"]): "refuted",
    frozenset(OPPOSITE_EDGES): "contested",
}
UNSETTLED = ("open", "contested")
_LONGEST_PATH = 100


def step(node: Node) -> Step:
    return Step(node_id=node.id, type=node.type, content=node.content)


def solution_nodes(db: Connection, problem: Node) -> list[Node]:
    """Verified ones first. A problem created under a solution came of it, and is not solved by it."""
    found = (node for node in solvers(db, problem) if node.type == "solution" and node.id != problem.parent)
    return sorted(found, key=lambda node: not node.verified)


def match(db: Connection, problem: Node, similarity: float | None) -> Match:
    error_type = _ERROR_TYPE.search(problem.content)
    return Match(
        node_id=problem.id,
        content=problem.content,
        similarity=similarity,
        error_type=error_type[0].lower() if error_type else None,
        status=problem.status,
        solutions=[
            Solution(
                node_id=node.id,
                content=node.content,
                verified=node.verified,
                debug_path=_path(db, problem, node),
            )
            for node in solution_nodes(db, problem)
        ],
    )


def _path(db: Connection, problem: Node, solution: Node) -> list[Step]:
    path = []
    for node in islice(lineage(db, solution), _LONGEST_PATH):
        if node.id == problem.id:
            break
        path.append(step(node))
    return [step(problem), *reversed(path)]


def node_view(db: Connection, node: Node, *, metadata: bool) -> NodeView:
    parent = find_node(db, node.parent)
    outgoing, incoming = select_edges(db, "source = ?", node.id), select_edges(db, "target = ?", node.id)
    return NodeView(
        node_id=node.id,
        type=node.type,
        content=node.content,
        created_at=node.created_at,
        parent=step(parent) if parent else None,
        edges=[
            *(Link(edge_id=e.id, type=e.type, target_node_id=e.target, direction="from") for e in outgoing),
            *(Link(edge_id=e.id, type=e.type, target_node_id=e.source, direction="to") for e in incoming),
        ],
        metadata=node.metadata if metadata else None,
    )


def recent(db: Connection, limit: int) -> Activity:
    nodes = select_nodes(db, "ORDER BY created_at DESC, rowid DESC LIMIT ?", limit)
    return Activity(
        nodes=[node_view(db, node, metadata=False) for node in nodes],
        total_nodes=db.execute("SELECT count(*) FROM graph_nodes").fetchone()[0],
    )


def newest_problems(db: Connection, limit: int, *, unsolved: bool) -> list[Match]:
    problems: Iterable[Node] = select_nodes(db, "WHERE type = 'problem' ORDER BY created_at DESC, rowid DESC")
    if unsolved:
        problems = (problem for problem in problems if problem.status not in ("solved", "abandoned"))
    return [match(db, problem, None if unsolved else 0) for problem in islice(problems, limit)]


def hypothesis_state(db: Connection, hypothesis: Node) -> str:
    """A status that was set wins. Otherwise a verified solution below it confirms it, or evidence decides."""
    if (status := hypothesis.metadata.get("status")) in STATUSES["hypothesis"]:
        return str(status)
    if any(
        node.type == "solution" and node.verified for _, node in descend(db, hypothesis, subproblems=False)
    ):
        return "confirmed"
    edges = select_edges(db, "target = ? AND strength > 0", hypothesis.id)
    return _STATE_BY_EVIDENCE[frozenset(edge.type for edge in edges if edge.type in OPPOSITE_EDGES)]


def tree(db: Connection, node: Node) -> Tree:
    """The tree of a problem, or of the problem that another node belongs to."""
    problem = problem_of(db, node) or next(iter(owners(db, node)), None)
    if not problem:
        raise RequestError("no_problem", f"The {node.type} {node.id} is not under any problem.")
    nodes = [_tree_node(db, each, depth) for depth, each in descend(db, problem, subproblems=True)]
    ids = {each.node_id for each in nodes}
    crash = crash_of(problem)
    return Tree(
        problem_id=problem.id,
        signature=crash.signature if crash else None,
        verdict=crash.verdict if crash else None,
        open_hypotheses=[
            Step(node_id=each.node_id, type=each.type, content=each.content)
            for each in sorted(nodes, key=lambda each: -(each.confidence or 0))
            if each.type == "hypothesis" and each.state in UNSETTLED
        ],
        nodes=nodes,
        edges=[
            TreeEdge(type=edge.type, source=edge.source, target=edge.target)
            for each in nodes
            for edge in select_edges(db, "source = ?", each.node_id)
            if edge.target in ids
        ],
    )


def _tree_node(db: Connection, node: Node, depth: int) -> TreeNode:
    if node.type == "hypothesis":
        state: str | None = hypothesis_state(db, node)
    elif node.type == "problem":
        state = node.status
    else:
        state = "verified" if node.verified else None
    confidence = node.metadata.get("confidence")
    return TreeNode(
        node_id=node.id,
        type=node.type,
        content=node.content,
        depth=depth,
        state=state,
        confidence=confidence if isinstance(confidence, int | float) else None,
    )

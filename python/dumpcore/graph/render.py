"""A problem's tree as text and as Mermaid."""

from collections.abc import Iterator

from dumpcore.graph.models import Tree, TreeNode
from dumpcore.graph.records import SHORT_ID
from dumpcore.graph.rules import EDGE_TYPES
from dumpcore.text import one_line

_DEEPEST_INDENT = 40


def outline(tree: Tree) -> str:
    """The tree with branch lines, then the open hypotheses."""
    lines = [
        f"{branch}{_label(node)} [{one_line(node.node_id[:SHORT_ID])}] {one_line(node.content)}"
        for branch, node in zip(_branches(tree.nodes), tree.nodes, strict=True)
    ]
    facts = {"Signature": tree.signature, "Verdict": tree.verdict}
    after = [f"{name}: {one_line(text, 400)}" for name, text in facts.items() if text]
    if tree.open_hypotheses:
        after.append("Open hypotheses:")
        after += [f"  [{one_line(h.node_id[:SHORT_ID])}] {one_line(h.content)}" for h in tree.open_hypotheses]
    return "\n".join([*lines, "", *after] if after else lines)


def mermaid(tree: Tree) -> str:
    """A flowchart with every edge. A dotted line joins a node to a parent that it has no edge with."""
    names = {node.node_id: f"n{number}" for number, node in enumerate(tree.nodes)}
    lines = ["flowchart TD"]
    for node in tree.nodes:
        lines.append(
            f'{names[node.node_id]}["{_escaped(_label(node))}<br/>{_escaped(one_line(node.content))}"]'
        )
    for edge in tree.edges:
        label = edge.type if edge.type in EDGE_TYPES else "other"
        lines.append(f"{names[edge.source]} -->|{label}| {names[edge.target]}")
    joined = {frozenset((edge.source, edge.target)) for edge in tree.edges}
    above: list[str] = []
    for node in tree.nodes:
        above[node.depth :] = [node.node_id]
        if node.depth and frozenset(above[-2:]) not in joined:
            lines.append(f"{names[above[-2]]} -.- {names[node.node_id]}")
    return "\n    ".join(lines)


def _label(node: TreeNode) -> str:
    details = [node.state, None if node.confidence is None else f"{node.confidence:g}%"]
    return one_line(f"{node.type} ({', '.join(filter(None, details))})" if any(details) else node.type)


def _escaped(text: str) -> str:
    return "".join(c if c.isalnum() or c in " ,.'()-" or not c.isascii() else f"#{ord(c)};" for c in text)


def _branches(nodes: list[TreeNode]) -> Iterator[str]:
    """Built from the end, where it is known which branches go on."""
    going_on: list[bool] = []
    branches = []
    for node in reversed(nodes):
        depth = min(node.depth, _DEEPEST_INDENT)
        going_on = (going_on + [False] * depth)[:depth]
        trunk = "".join("│  " if goes_on else "   " for goes_on in going_on[:-1])
        branches.append(trunk + ("├─ " if going_on[-1] else "└─ ") if depth else "")
        going_on[-1:] = [True]
    return reversed(branches)

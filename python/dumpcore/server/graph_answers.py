"""Fits the graph's answers into the budget: first by shortening texts and inner lists, then by paging."""

from collections import defaultdict
from typing import Any

from dumpcore.graph.models import NodeView, Transfer, Tree
from dumpcore.graph.rules import OPPOSITE_EDGES
from dumpcore.server.budget import DEFAULT_BUDGET, LARGEST_BUDGET, Answer, clip, fit, fit_text, rest, size

# The margin is for the wrapper and for the report of an import.
_MARGIN = 700
# The longest text and the longest inner list, from generous to bare.
_CUTS = ((2000, 50), (400, 12), (160, 6), (100, 3), (60, 2))


def fitted(
    answer: Answer, key: str | None = None, limit: int | None = None, room: int | None = None
) -> Answer:
    """`answer` within the budget. The list under `key` loses items only when nothing else is enough."""
    room = room or _room(limit)
    for length, items in _CUTS:
        cut = _shortened(answer, length, items)
        if key:
            cut[key] = [_shortened(item, length, items) for item in answer[key]]
        cut = answer if cut == answer else {**cut, "shortened": True}
        if size(cut) <= room:
            return dict(cut)
    if key:
        cut[key] = fit(cut[key], room - size({**cut, key: []}))
        cut["omitted"] = len(answer[key]) - len(cut[key])
    return dict(cut)


def tree(problem: Tree, offset: int, limit: int | None) -> Answer:
    """Depth gives the branches, so only the evidence is listed of the edges."""
    evidence: defaultdict[str, Answer] = defaultdict(dict)
    for edge in problem.edges:
        if edge.type in OPPOSITE_EDGES:
            evidence[edge.source].setdefault(edge.type, []).append(edge.target)
    room = _room(limit)
    head = problem.model_copy(update={"nodes": [], "edges": []}).as_json()
    del head["edges"]
    head = fitted(head, "openHypotheses", room=room // 2)
    head.pop("omitted", None)
    head |= {"openHypothesisCount": len(problem.open_hypotheses), "totalNodes": len(problem.nodes)}
    wanted = problem.nodes[offset : offset + limit if limit else None]
    nodes = fit(
        wanted, room - size(head), lambda each: _shortened(each.as_json() | evidence[each.node_id], 400, 12)
    )
    return {**head, "nodes": nodes, **rest(offset + len(nodes), len(problem.nodes))}


def node(view: NodeView, offset: int) -> Answer:
    """The content is never shortened: it is paged."""
    head = fitted(view.as_json() | {"content": ""}, room=_room(None) * 2 // 3)
    if size(head) > _room(None) * 2 // 3:
        head["metadata"] = clip(str(head["metadata"]), 2000)
    content = fit_text(view.content[offset:], _room(None) - size(head))
    return {**head, "content": content, **rest(offset + len(content), len(view.content))}


def imported(transfer: Transfer) -> Answer:
    shown = [clip(line, 90) for line in transfer.bad_lines[:4]]
    return transfer.as_json() | {"badLines": shown, "badLineCount": len(transfer.bad_lines)}


def _room(limit: int | None) -> int:
    return (LARGEST_BUDGET if limit else DEFAULT_BUDGET) - _MARGIN


def _shortened(value: Any, length: int, items: int) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(inner, length, items) for key, inner in value.items()}
    if isinstance(value, list):
        # The last item stays, because it is where a debug path leads.
        kept = value if len(value) <= items else [*value[: items - 1], value[-1]]
        return [_shortened(inner, length, items) for inner in kept]
    return clip(value, length) if isinstance(value, str) else value

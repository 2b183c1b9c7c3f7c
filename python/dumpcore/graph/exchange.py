"""Reads and writes debug-thinking's folder of JSON lines."""

import json
import math
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from dumpcore.errors import RequestError
from dumpcore.files import as_utf8, staged
from dumpcore.graph import index
from dumpcore.graph.models import Transfer
from dumpcore.graph.records import (
    Edge,
    Node,
    find_node,
    now,
    owners,
    save_edges,
    save_nodes,
    select_edges,
    select_nodes,
)
from dumpcore.graph.rules import BRANCH_EDGES, check_nesting
from dumpcore.text import encodable

FOLDER_NAME = ".debug-thinking-mcp"
NODES, EDGES, SUMMARY = "nodes.jsonl", "edges.jsonl", "graph-metadata.json"


def was_imported(db: sqlite3.Connection, folder: Path) -> bool:
    return bool(db.execute("SELECT 1 FROM facts WHERE name = ?", (_fact(folder),)).fetchone())


def mark_imported(db: sqlite3.Connection, folder: Path) -> None:
    db.execute("INSERT OR IGNORE INTO facts VALUES (?, ?)", (_fact(folder), now()))


def import_folder(db: sqlite3.Connection, folder: Path) -> Transfer:
    """Add a folder's nodes and edges. Ids that the graph has already are left as they are."""
    bad: list[str] = []
    nodes, edges = _read(folder / NODES, _node, bad), _read(folder / EDGES, _edge, bad)
    total = len(nodes) + len(edges)
    nodes = {key: node for key, node in nodes.items() if not find_node(db, key)}
    edges = {key: edge for key, edge in edges.items() if not select_edges(db, "id = ?", key)}
    _assign_parents(db, nodes, list(edges.values()))
    save_nodes(db, nodes.values())
    save_edges(db, edges.values())

    ends = {end for edge in edges.values() for end in (edge.source, edge.target)}
    ends.update(node.parent for node in nodes.values() if node.parent)
    older = filter(None, (find_node(db, end) for end in ends - nodes.keys()))
    problems = {owner.id: owner for node in older for owner in owners(db, node)}
    index.reindex(
        db, (problems | {key: node for key, node in nodes.items() if node.type == "problem"}).values()
    )
    mark_imported(db, folder)
    present = total - len(nodes) - len(edges)
    return Transfer(
        folder=str(folder), nodes=len(nodes), edges=len(edges), already_present=present, bad_lines=tuple(bad)
    )


def export_folder(db: sqlite3.Connection, folder: Path) -> Transfer:
    nodes, edges = list(select_nodes(db, "ORDER BY rowid")), select_edges(db, "1")
    implied = _implied_parents({node.id: node for node in nodes}, edges)
    node_lines = (
        {"id": node.id, "type": node.type, "content": node.content, "metadata": node.metadata}
        # debug-thinking ignores this key. It carries a parent that the edges do not tell.
        | ({} if node.parent == implied.get(node.id) else {"parentId": node.parent})
        for node in nodes
    )
    edge_lines = (
        {"id": e.id, "type": e.type, "from": e.source, "to": e.target, "strength": e.strength}
        | ({"metadata": e.metadata} if e.metadata else {})
        for e in edges
    )
    summary = {
        "createdAt": min(filter(None, (node.created_at for node in nodes)), default=now()),
        "lastModified": now(),
        "sessionCount": 0,
        "roots": [node.id for node in nodes if node.type == "problem" and node.metadata.get("isRoot")],
        "nodeCount": len(nodes),
        "edgeCount": len(edges),
    }
    _write(folder, {NODES: node_lines, EDGES: edge_lines, SUMMARY: [summary]})
    return Transfer(folder=str(folder), nodes=len(nodes), edges=len(edges))


def _fact(folder: Path) -> str:
    return encodable(f"imported {folder.resolve()}")


def _write(folder: Path, files: dict[str, Iterable[dict[str, Any]]]) -> None:
    """No file is replaced until all are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as written:
            for name, lines in files.items():
                texts = (json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)
                written.enter_context(staged(folder / name, "".join(texts).encode()))
    except OSError as error:
        raise RequestError("export_failed", f"Cannot write to {folder}: {error}") from error


def _read[Record: (Node, Edge)](
    path: Path, build: Callable[[dict[str, Any]], Record], bad: list[str]
) -> dict[str, Record]:
    """A file's records by id. Of two lines with one id the last wins, as it does in debug-thinking."""
    records = {}
    for number, line in _lines(path):
        try:
            record = build(_fields(line))
        except (ValueError, RecursionError, RequestError) as error:
            bad.append(f"{path.name} line {number}: {error}")
        else:
            records[record.id] = record
    return records


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        lines = as_utf8(path.read_bytes()).split(b"\n")
        yield from ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    except FileNotFoundError:
        return
    except OSError as error:
        raise RequestError("import_failed", f"Cannot read {path}: {error}") from error


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a number that JSON can hold")
    return number


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode


def _fields(line: bytes) -> dict[str, Any]:
    try:
        fields = _decode(line.decode("utf-8-sig"))
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON ({error.msg}, column {error.colno})") from error
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    if b"\\ud" in line.lower():
        fields = json.loads(encodable(json.dumps(fields, ensure_ascii=False)))
    fields["metadata"] = fields.get("metadata") or {}
    if not isinstance(fields["metadata"], dict):
        raise ValueError("metadata is not an object")
    check_nesting(fields["metadata"])
    return dict(fields)


def _text(fields: dict[str, Any], key: str) -> str:
    if not isinstance(value := fields.get(key), str) or not value:
        raise ValueError(f"{key} is missing or not text")
    return value


def _node(fields: dict[str, Any]) -> Node:
    # debug-thinking validates nothing, so it writes nodes with any type and content, or none.
    kind, content = (_any_as_text(fields.get(key)) for key in ("type", "content"))
    # An empty parent stands for "none, whatever the edges imply".
    parent = _any_as_text(fields["parentId"]) if "parentId" in fields else None
    return Node(_text(fields, "id"), kind, content, fields["metadata"], parent)


def _any_as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _edge(fields: dict[str, Any]) -> Edge:
    strength = 1 if fields.get("strength") is None else fields["strength"]
    if not isinstance(strength, int | float):
        raise ValueError("strength is not a number")
    identity, source, target = (_text(fields, key) for key in ("id", "from", "to"))
    kind = _any_as_text(fields.get("type"))
    return Edge(identity, kind, source, target, min(1, max(0, strength)), fields["metadata"])


def _implied_parents(nodes: dict[str, Node], edges: Iterable[Edge]) -> dict[str, str]:
    """The source of each node's last branch edge, else of the `solves` edge that creating it there makes."""
    branches: dict[str, str] = {}
    solves: dict[str, str] = {}
    for edge in edges:
        if not (source := nodes.get(edge.source)) or not (target := nodes.get(edge.target)):
            continue
        # A problem that is no root and is newer than a solution of it was created under that solution.
        follows = target.metadata.get("isRoot") is False and source.created_at <= target.created_at
        if edge.type in BRANCH_EDGES:
            branches[target.id] = source.id
        elif edge.type == "solves" and (target.type == "solution" or (source.type == "solution" and follows)):
            solves.setdefault(target.id, source.id)
    return solves | branches


def _assign_parents(db: sqlite3.Connection, nodes: dict[str, Node], edges: list[Edge]) -> None:
    outside = {edge.source for edge in edges}.union(filter(None, (node.parent for node in nodes.values())))
    known = nodes | {key: node for key in outside - nodes.keys() if (node := find_node(db, key))}
    implied = _implied_parents(known, edges)
    for node in nodes.values():
        parent = implied.get(node.id) if node.parent is None else node.parent
        node.parent = parent if parent in known else None
    _break_cycles(nodes)


def _break_cycles(nodes: dict[str, Node]) -> None:
    reached_from: dict[str, str] = {}
    for start in nodes.values():
        node: Node | None = start
        while node and node.id not in reached_from:
            reached_from[node.id] = start.id
            if node.parent and reached_from.get(node.parent) == start.id:
                nodes[node.parent].parent = None
                break
            node = nodes.get(node.parent or "")

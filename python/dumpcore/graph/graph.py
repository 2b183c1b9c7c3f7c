"""The graph's front door."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from dumpcore.errors import RequestError
from dumpcore.graph import edit, exchange, recurrence, rules, suggestions, views
from dumpcore.graph.crash import Crash
from dumpcore.graph.models import Activity, Changed, Created, EarlierProblem, Match, NodeView, Transfer, Tree
from dumpcore.graph.records import get_edge, get_node
from dumpcore.graph.search import MIN_SIMILARITY, search
from dumpcore.store import workspace_folder, workspace_store
lazy from dumpcore.report import Report

MAX_LIMIT = 100
EARLIER_PROBLEMS = 3


class Graph:
    """A workspace's debugging graph. Each call is one transaction, and threads may share the object.

    The first call imports the workspace's `.debug-thinking-mcp` folder, if there is one that was never
    imported, and passes the outcome to `on_import`. Wherever an id is taken, its first 8 characters do.
    """

    def __init__(
        self,
        workspace: str | os.PathLike[str] | None = None,
        on_import: Callable[[Transfer], None] | None = None,
    ) -> None:
        self.store = workspace_store(workspace)
        self._inherited = workspace_folder(workspace) / exchange.FOLDER_NAME
        self.on_import = on_import or _log_bad_lines
        self._has_inherited = False

    def create(
        self,
        node_type: rules.NodeType,
        content: str,
        parent_id: str | None = None,
        metadata: dict[str, Any] | None = None,
        report: Report | None = None,
    ) -> Created:
        """Add a node. A problem keeps the signature, frames and verdict of the `report` given with it."""
        rules.check_choice("nodeType", node_type, rules.NODE_TYPES)
        content = rules.checked_content(content)
        crash = Crash.of(report) if report else None
        given = rules.checked_metadata(node_type, metadata) | _crash_metadata(node_type, crash)
        with self._write() as db:
            parent = None if parent_id is None else get_node(db, parent_id)
            earlier = recurrence.earlier_problems(db, crash, EARLIER_PROBLEMS) if crash else []
            node, outcome = edit.create(db, node_type, content, parent, given)
            similar = suggestions.similar_problems(db, node) if node_type == "problem" else []
            return Created(
                node_id=node.id,
                edge_id=outcome.edge_id,
                message=outcome.message,
                solved=outcome.solved,
                suggestions=suggestions.suggest(db, node, earlier, similar),
                similar_problems=similar or None,
                earlier_problems=earlier or None,
            )

    def connect(
        self,
        source: str,
        target: str,
        edge_type: rules.EdgeType,
        strength: float = 1,
        metadata: dict[str, Any] | None = None,
    ) -> Changed:
        """Add an edge, or update the one of this type between these nodes. `strength` is clamped to 0..1."""
        rules.check_choice("type", edge_type, rules.EDGE_TYPES)
        rules.check_range("strength", strength, -math.inf, math.inf)
        given = rules.checked_metadata("edge", metadata)
        with self._write() as db:
            ends = get_node(db, source), get_node(db, target)
            return edit.connect(db, *ends, edge_type, min(1, max(0, strength)), given)

    def update(
        self,
        node_id: str,
        content: str | None = None,
        metadata: dict[str, Any] | None = None,
        report: Report | None = None,
    ) -> Changed:
        """Replace a node's content or crash, or set keys of its metadata. None as a value unsets the key."""
        if content is None and not metadata and report is None:
            raise rules.invalid("Nothing to update: give content, metadata or a dump.")
        content = None if content is None else rules.checked_content(content)
        with self._write() as db:
            node = get_node(db, node_id)
            crash = _crash_metadata(node.type, Crash.of(report) if report else None)
            return edit.update(db, node, content, rules.checked_metadata(node.type, metadata) | crash)

    def delete(self, node_id: str, *, cascade: bool = False) -> Changed:
        """Delete a node and its edges. One with nodes under it takes `cascade`, which deletes those too."""
        with self._write() as db:
            return edit.delete_node(db, get_node(db, node_id), cascade=cascade)

    def disconnect(self, edge_id: str) -> Changed:
        """Delete an edge."""
        with self._write() as db:
            return edit.delete_edge(db, get_edge(db, edge_id))

    def search(self, text: str, limit: int = 10, min_similarity: float = MIN_SIMILARITY) -> list[Match]:
        """The problems most like any text. Blank text with a `min_similarity` of 0 lists the newest."""
        rules.check_limit(limit, 1, MAX_LIMIT)
        if not isinstance(text, str):
            raise rules.invalid(f"The text to search for must be a string; got {text!r:.80}.")
        rules.check_range("minSimilarity", min_similarity, 0, 1)
        with self._read() as db:
            if not text.strip() and not min_similarity:
                return views.newest_problems(db, limit, unsolved=False)
            found = search(db, text[: rules.MAX_CHARACTERS], limit, min_similarity)
            return [views.match(db, problem, similarity) for similarity, problem in found]

    def open_problems(self, limit: int = 10) -> list[Match]:
        """The newest problems that are neither solved nor abandoned."""
        rules.check_limit(limit, 1, MAX_LIMIT)
        with self._read() as db:
            return views.newest_problems(db, limit, unsolved=True)

    def recent(self, limit: int = 10) -> Activity:
        """The newest nodes."""
        rules.check_limit(limit, 0, MAX_LIMIT)
        with self._read() as db:
            return views.recent(db, limit)

    def node(self, node_id: str) -> NodeView:
        """One node in full."""
        with self._read() as db:
            return views.node_view(db, get_node(db, node_id), metadata=True)

    def tree(self, node_id: str) -> Tree:
        """A problem's tree with its open hypotheses. Any node in it names it."""
        with self._read() as db:
            return views.tree(db, get_node(db, node_id))

    def earlier_problems(self, report: Report) -> list[EarlierProblem]:
        """Problems with the same crash or a like one. It never writes."""
        return self.problems_like(Crash.of(report)) if self.store.exists() else []

    def problems_like(
        self, crash: Crash, sightings: Callable[[], Iterable[Crash]] | None = None
    ) -> list[EarlierProblem]:
        """The same for a bucket, whose `sightings` give its crash in each of several builds."""
        with self.store.read() as db:
            return recurrence.earlier_problems(db, crash, EARLIER_PROBLEMS, sightings)

    def import_folder(self, folder: str | os.PathLike[str]) -> Transfer:
        """Add what a debug-thinking folder holds, or the one inside it. The folder is only read."""
        for candidate in (Path(folder), Path(folder, exchange.FOLDER_NAME)):
            if (candidate / exchange.NODES).is_file():
                with self.store.write() as db:
                    return exchange.import_folder(db, candidate)
        raise RequestError(
            "import_failed", f"{folder} is not a debug-thinking folder: it has no {exchange.NODES}."
        )

    def export_folder(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> Transfer:
        """Write the whole graph in debug-thinking's format."""
        folder = Path(folder)
        if not overwrite and any((folder / name).exists() for name in (exchange.NODES, exchange.EDGES)):
            raise RequestError(
                "export_exists", f"{folder} holds a graph already. Name another folder, or overwrite it."
            )
        with self._read() as db:
            transfer = exchange.export_folder(db, folder)
        if folder.resolve() == self._inherited:
            with self.store.write() as db:
                exchange.mark_imported(db, folder)
        return transfer

    @contextmanager
    def _read(self) -> Iterator[Connection]:
        self._inherit()
        with self.store.read() as db:
            yield db

    @contextmanager
    def _write(self) -> Iterator[Connection]:
        self._inherit()
        with self.store.write() as db:
            yield db

    def _inherit(self) -> None:
        if self._has_inherited or not (self._inherited / exchange.NODES).is_file():
            return
        with self.store.write() as db:
            done = exchange.was_imported(db, self._inherited)
            transfer = None if done else exchange.import_folder(db, self._inherited)
        self._has_inherited = True
        if transfer:
            self.on_import(transfer)


def _crash_metadata(node_type: str, crash: Crash | None) -> dict[str, Any]:
    if crash and node_type != "problem":
        raise rules.invalid(f"Only a problem takes a dump; this is a {node_type}.")
    return {rules.CRASH_KEY: crash.as_json()} if crash else {}


def _log_bad_lines(transfer: Transfer) -> None:
    for line in transfer.bad_lines:
        logging.getLogger(__name__).warning("Not imported from %s: %s", transfer.folder, line)

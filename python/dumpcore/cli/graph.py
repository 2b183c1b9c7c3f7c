"""`dumpcore graph`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from dumpcore.graph import Graph, mermaid, outline
from dumpcore.graph.models import Match, Transfer
from dumpcore.graph.records import SHORT_ID
from dumpcore.graph.rules import invalid
from dumpcore.graph.search import MIN_SIMILARITY
from dumpcore.store import check_workspace
from dumpcore.text import one_line

graph = App(name="graph", help="Search, show, import and export the debugging graph.")

Workspace = Annotated[
    Path | None,
    Parameter(help="The folder whose graph this is. Default: DEBUG_DATA_DIR or the working folder."),
]


@graph.command
def search(
    *text: str,
    limit: int = 10,
    min_similarity: float = MIN_SIMILARITY,
    as_json: Annotated[bool, Parameter(name="--json", negative=())] = False,
    workspace: Workspace = None,
) -> None:
    """Find the problems most like a text, with their solutions.

    Put `--` before a text that starts with a dash.
    """
    matches = _open(workspace).search(" ".join(text), limit, min_similarity)
    _list(matches, as_json, "No problem matches.", scores=True)


@graph.command
def show(
    node_id: str | None = None,
    /,
    *,
    format: Literal["tree", "mermaid", "json"] = "tree",
    workspace: Workspace = None,
) -> None:
    """Show a problem's tree. With no id, list the open problems.

    Parameters
    ----------
    node_id
        The problem or any node under it. The first 8 characters are enough.
    """
    if node_id is None:
        if format == "mermaid":
            raise invalid("Mermaid draws one problem's tree: give its id.")
        _list(_open(workspace).open_problems(100), format == "json", "No problem is open.", scores=False)
        return
    tree = _open(workspace).tree(node_id)
    print(
        json.dumps(tree.as_json())
        if format == "json"
        else mermaid(tree)
        if format == "mermaid"
        else outline(tree)
    )


@graph.command(name="import")
def import_(folder: Path, /, *, workspace: Workspace = None) -> None:
    """Add a debug-thinking folder's nodes and edges. The folder is left as it is."""
    _report_import(_open(workspace).import_folder(folder))


@graph.command
def export(
    folder: Path,
    /,
    *,
    overwrite: Annotated[bool, Parameter(negative=())] = False,
    workspace: Workspace = None,
) -> None:
    """Write the graph into a folder, in debug-thinking's format."""
    done = _open(workspace).export_folder(folder, overwrite=overwrite)
    print(f"Exported {done.nodes} nodes and {done.edges} edges to {done.folder}.", file=sys.stderr)


def _open(workspace: Path | None) -> Graph:
    check_workspace(workspace)
    return Graph(workspace, on_import=_report_import)


def _report_import(done: Transfer) -> None:
    for line in done.bad_lines:
        print(f"Skipped {one_line(line)}", file=sys.stderr)
    present = f" {done.already_present} were in the graph already." if done.already_present else ""
    print(f"Imported {done.nodes} nodes and {done.edges} edges from {done.folder}.{present}", file=sys.stderr)


def _list(matches: list[Match], as_json: bool, nothing: str, *, scores: bool) -> None:
    if as_json:
        print(json.dumps({"problems": [match.as_json() for match in matches]}))
        return
    if not matches:
        print(nothing, file=sys.stderr)
    for match in matches:
        score = f"{match.similarity:.2f} " if scores else ""
        print(one_line(f"{score}[{match.node_id[:SHORT_ID]}] ({match.status}) {match.content}"))
        for solution in match.solutions:
            label = "verified solution" if solution.verified else "solution"
            print(f"    {label}: {one_line(solution.content)}")

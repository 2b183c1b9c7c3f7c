import json
from pathlib import Path

import pytest

from dumpcore.errors import RequestError
from dumpcore.graph import Graph


def node(identity, kind, content, **metadata):
    time = f"2026-05-01T10:00:0{identity[-1]}.000Z"
    metadata = {"createdAt": time, "updatedAt": time, "tags": [], **metadata}
    return {"id": identity, "type": kind, "content": content, "metadata": metadata}


def edge(source, kind, target, strength=1, **metadata):
    ends = {"from": source, "to": target, "strength": strength}
    return {"id": source + kind + target, "type": kind, **ends, "metadata": {"createdAt": "2026", **metadata}}


NODES = [
    node("n1", "problem", '起動時に固まる\n\u2028C:\\game "x"', status="open", isRoot=True),
    node("n2", "hypothesis", "Lock order 🔒", confidence=900, testable=True),
    node("n3", "solution", "Take the mixer lock first", verified=True, extra={"a": [None]}),
    node("n4", "problem", "Audio pops", status="abandoned", isRoot=False),
    node("n5", "musing", "An unknown type"),
]
EDGES = [
    edge("n1", "hypothesizes", "n2"),
    edge("n2", "solves", "n3"),
    edge("n3", "solves", "n1", 0.25, reasoning="why"),
    edge("n3", "solves", "n4"),
    edge("n5", "supports", "gone"),
]


def write(folder, nodes=NODES, edges=EDGES, start="", end="\n"):
    folder.mkdir()
    for name, lines in (("nodes", nodes), ("edges", edges)):
        text = "".join(
            (line if isinstance(line, str) else json.dumps(line, ensure_ascii=False)) + end for line in lines
        )
        (folder / f"{name}.jsonl").write_bytes((start + text).encode())
    return folder


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n\r\n")])
def test_a_store_survives_import_and_export(graph, tmp_path, start, end):
    assert graph.import_folder(write(tmp_path / "in", start=start, end=end)).bad_lines == ()
    graph.export_folder(tmp_path / "out")
    assert read(tmp_path / "out/nodes.jsonl") == NODES
    assert read(tmp_path / "out/edges.jsonl") == EDGES
    (summary,) = read(tmp_path / "out/graph-metadata.json")
    assert summary.items() >= {"roots": ["n1"], "nodeCount": 5, "edgeCount": 5}.items()
    assert [(each.node_id, each.depth) for each in graph.tree("n1").nodes] == [
        ("n1", 0),
        ("n2", 1),
        ("n3", 2),
        ("n4", 3),
    ]
    assert graph.search("mixer")[0].node_id == "n1"


def test_a_store_that_debug_thinking_wrote_survives_import_and_export(graph, tmp_path, corpus):
    if not (sample := corpus.parent / "samples" / "debug-thinking-store").is_dir():
        pytest.skip("There is no sample store beside the corpus")
    assert graph.import_folder(sample).bad_lines == ()
    out = Path(graph.export_folder(tmp_path / "out").folder)
    for name in ("nodes.jsonl", "edges.jsonl"):
        assert read(out / name) == read(sample / name)
    before, after = (json.loads((folder / "graph-metadata.json").read_bytes()) for folder in (sample, out))
    for key in ("roots", "nodeCount", "edgeCount", "sessionCount"):
        assert after[key] == before[key]


def test_the_workspaces_folder_is_imported_once_and_left_untouched(tmp_path):
    folder = write(tmp_path / ".debug-thinking-mcp")
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    imports = []
    Graph(tmp_path, imports.append).delete("n5")
    assert Graph(tmp_path, imports.append).recent().total_nodes == 4
    assert [(each.nodes, each.edges) for each in imports] == [(5, 5)]
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_bad_lines_are_reported_and_odd_ones_kept(graph, tmp_path):
    nodes = [
        NODES[0],
        '{"id": "cut',
        "[1]",
        '{"type": "problem"}',
        '{"id": "nan", "metadata": {"x": NaN}}',
        "[" * 100_000,
        '{"id": "bare", "type": "problem"}',
        '{"id": "half", "type": "problem", "content": "half \\ud83d", "metadata": {"tags": 3, "status": 4}}',
        NODES[0] | {"content": "the last line wins"},
    ]
    done = graph.import_folder(write(tmp_path / "in", nodes, ['{"id": "e", "from": "n1"}']))
    places = [line.split(":")[0] for line in done.bad_lines]
    assert places == [*(f"nodes.jsonl line {number}" for number in range(2, 7)), "edges.jsonl line 1"]
    assert {each.content for each in graph.recent().nodes} == {"the last line wins", "", "half ?"}
    assert graph.search("half")[0].node_id == "half"


def test_a_cycle_of_edges_is_kept_and_can_be_walked(graph, tmp_path):
    nodes = [node(f"n{number}", "problem", "loop") for number in range(3)]
    edges = [edge(f"n{number}", "decomposes", f"n{(number + 1) % 3}") for number in range(3)]
    graph.import_folder(write(tmp_path / "in", nodes, edges))
    assert len(graph.tree("n1").nodes) == 3
    graph.delete("n0", cascade=True)
    assert graph.recent().total_nodes == 0


def test_importing_again_keeps_later_edits(graph, tmp_path):
    graph.import_folder(write(tmp_path / "in"))
    graph.update("n1", "edited")
    assert graph.import_folder(tmp_path / "in").already_present == 10
    assert graph.node("n1").content == "edited"


def test_export_does_not_replace_a_graph_unasked(graph, tmp_path):
    with pytest.raises(RequestError, match="holds a graph already"):
        graph.export_folder(write(tmp_path / "in"))
    assert read(tmp_path / "in/nodes.jsonl") == NODES

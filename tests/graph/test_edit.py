import subprocess
import sys
import time
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dumpcore.errors import RequestError
from dumpcore.graph import Graph, index, records
from dumpcore.graph.rules import EDGE_TYPES, NODE_TYPES

AUTOMATIC = {
    ("problem", "problem"): "decomposes",
    ("hypothesis", "hypothesis"): "decomposes",
    ("problem", "hypothesis"): "hypothesizes",
    ("hypothesis", "experiment"): "tests",
    ("experiment", "observation"): "produces",
    ("observation", "learning"): "learns",
    ("observation", "solution"): "solves",
    ("hypothesis", "solution"): "solves",
    ("solution", "problem"): "solves",
}


def status(graph, node_id):
    return graph.node(node_id).metadata["status"]


def contents(graph):
    with graph.store.read() as db:
        return list(records.select_nodes(db, "")), records.select_edges(db, "1")


@pytest.mark.parametrize("parent_type", NODE_TYPES)
def test_automatic_edges_and_no_parent_is_forgotten(graph, parent_type):
    parent = graph.create(parent_type, "parent").node_id
    for kind in NODE_TYPES:
        child = graph.node(graph.create(kind, "child", parent).node_id)
        expected = AUTOMATIC.get((parent_type, kind))
        assert [edge.type for edge in child.edges if edge.direction == "to"] == (
            [expected] if expected else []
        )
        assert child.parent.node_id == parent


def test_defaults(graph, story):
    assert (
        graph.node(story.problem).metadata.items() >= {"status": "open", "isRoot": True, "tags": []}.items()
    )
    assert graph.node(story.hypothesis).metadata.items() >= {"confidence": 50, "testable": True}.items()
    assert graph.node(story.learning).metadata["confidence"] == 70
    doubted = graph.create("hypothesis", "h", metadata={"confidence": 0, "createdAt": "x", "mine": [1]})
    assert graph.node(doubted.node_id).metadata.items() >= {"confidence": 0, "mine": [1]}.items()
    assert graph.node(doubted.node_id).created_at.endswith("Z")


@pytest.mark.parametrize("under", ["problem", "hypothesis", "experiment", "observation", "learning"])
def test_a_verified_solution_anywhere_solves_its_problem(graph, story, under):
    created = graph.create("solution", "Use a weak handle", getattr(story, under), {"verified": True})
    (found,) = graph.search("Turret")
    path = [step.node_id for step in found.solutions[0].debug_path]
    chain = list(vars(story).values())
    assert path == [*chain[: chain.index(getattr(story, under)) + 1], created.node_id]
    assert (found.status, created.solved) == ("solved", [story.problem])


def test_status_follows_verification(graph, story):
    solution = graph.create("solution", "fix", story.observation).node_id
    assert status(graph, story.problem) == "open"
    assert graph.update(solution, metadata={"verified": True}).solved == [story.problem]
    assert graph.update(solution, metadata={"verified": False}).reopened == [story.problem]
    graph.update(solution, metadata={"verified": True})
    graph.update(story.problem, metadata={"status": "investigating"})
    graph.update(solution, "a better wording")
    assert status(graph, story.problem) == "investigating"
    graph.update(story.problem, metadata={"status": "solved"})
    assert graph.delete(solution).reopened == [story.problem]


def test_a_fix_solves_neither_the_problem_above_its_own_nor_one_that_it_caused(graph, story):
    part = graph.create("problem", "one part", story.problem).node_id
    fix = graph.create("solution", "fix", part, {"verified": True}).node_id
    caused = graph.create("problem", "side effect", fix).node_id
    assert [status(graph, each) for each in (story.problem, part, caused)] == ["open", "solved", "open"]


def test_connecting_a_solution(graph, story):
    fix = graph.create("solution", "fix", metadata={"verified": True}).node_id
    assert graph.connect(story.learning, fix, "solves").solved == [story.problem]
    edge = graph.connect(fix, story.problem, "solves", strength=7).edge_id
    assert len(graph.search("Turret")[0].solutions) == 1
    assert graph.disconnect(edge).reopened == [story.problem]


def test_conflicting_evidence(graph, story):
    supports = graph.connect(story.observation, story.hypothesis, "supports")
    assert supports.conflicts is None
    assert graph.tree(story.problem).open_hypotheses == []
    contradicts = graph.connect(story.observation, story.hypothesis, "contradicts")
    assert contradicts.conflicts.conflicting_edges == [supports.edge_id]
    assert graph.tree(story.learning).nodes[1].state == "contested"
    graph.disconnect(supports.edge_id)
    assert graph.tree(story.problem).nodes[1].state == "refuted"


def test_open_hypotheses_are_the_unsettled_ones_likeliest_first(graph, story):
    graph.create("solution", "fix", story.observation, {"verified": True})
    unlikely, likely, _ = (
        graph.create("hypothesis", "h", story.problem, metadata).node_id
        for metadata in ({"confidence": 10}, {"confidence": 90}, {"status": "refuted"})
    )
    assert [each.node_id for each in graph.tree(story.problem[:8]).open_hypotheses] == [likely, unlikely]


def test_deleting_a_branch_takes_cascade(graph, story):
    with pytest.raises(RequestError, match="3 nodes under it"):
        graph.delete(story.hypothesis)
    graph.delete(story.hypothesis, cascade=True)
    assert graph.recent().total_nodes == 1
    assert graph.node(story.problem).edges == graph.search("cells") == []


def test_suggestions_come_from_the_graph(graph, story):
    graph.connect(story.observation, story.hypothesis, "supports")
    problem = graph.create("problem", "Drone crashes after the level unloads")
    assert problem.suggestions.related_problems == [story.problem]
    assert problem.suggestions.earlier_hypotheses == [
        "supported: The target is freed while a worker aims at it"
    ]
    hypothesis = graph.create("hypothesis", "Its target was freed", problem.node_id)
    assert hypothesis.suggestions.recommended_experiments == ["Enable page heap"]
    assert graph.create("hypothesis", "Locale parsing").suggestions.recommended_experiments == []


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda g, s: g.create("idea", "x"), "nodeType"),
        (lambda g, s: g.create("problem", " "), "content"),
        (lambda g, s: g.create("problem", "x" * 1_000_001), "limit"),
        (lambda g, s: g.create("problem", "x", "nobody"), "not found"),
        (lambda g, s: g.create("hypothesis", "x", None, {"confidence": 900}), "confidence"),
        (lambda g, s: g.create("problem", "x", None, {"tags": "one"}), "tags"),
        (lambda g, s: g.create("problem", "x", None, {"rate": float("nan")}), "JSON"),
        (lambda g, s: g.update(s.problem, "x", {"status": "done"}), "status"),
        (lambda g, s: g.update(s.problem), "Nothing"),
        (lambda g, s: g.connect(s.problem, s.problem, "supports"), "same node"),
        (lambda g, s: g.connect(s.learning, s.problem, "decomposes"), "cycle"),
        (lambda g, s: g.connect(s.learning, s.problem, "likes"), "type"),
        (lambda g, s: g.disconnect("nothing"), "not found"),
    ],
)
def test_invalid_input_changes_nothing_and_says_why(graph, story, call, says):
    before = contents(graph)
    with pytest.raises(RequestError, match=says):
        call(graph, story)
    assert contents(graph) == before


def indexed(db):
    rows = db.execute("SELECT problem, own, learned FROM graph_documents")
    documents = {row[0]: (set(row[1].split()), set(row[2].split())) for row in rows}
    return documents, dict(db.execute("SELECT * FROM graph_terms").fetchall())


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers())
def test_any_edits_keep_the_index_true_and_survive_export(tmp_path_factory, seed):
    graph, copy, pick = (
        Graph(tmp_path_factory.mktemp("a")),
        Graph(tmp_path_factory.mktemp("b")),
        Random(seed).choice,
    )
    for number in range(30):
        nodes, edges = contents(graph)
        ids = [node.id for node in nodes]
        try:
            if not ids or (action := pick("cccckkkkudx")) == "c":
                graph.create(pick(("problem", *NODE_TYPES)), f"word{number}", pick([None, *ids]))
            elif action == "k":
                graph.connect(pick(ids), pick(ids), pick(EDGE_TYPES))
            elif action == "u":
                graph.update(pick(ids), f"new{number}", {"verified": True})
            elif action == "d":
                graph.delete(pick(ids), cascade=True)
            elif edges:
                graph.disconnect(pick(edges).id)
        except RequestError:
            continue
    with graph.store.write() as db:
        kept = indexed(db)
        index.reindex(db, list(records.select_nodes(db, "WHERE type = 'problem'")))
        assert indexed(db) == kept
        db.execute("INSERT INTO graph_search (graph_search, rank) VALUES ('integrity-check', 1)")
    copy.import_folder(graph.export_folder(tmp_path_factory.mktemp("out")).folder)
    assert contents(copy) == contents(graph)


WRITER = """
import sys
from dumpcore.graph import Graph
graph = Graph(sys.argv[1])
while True:
    problem = graph.create("problem", "Writers race on one store").node_id
    print(problem, graph.create("solution", "Wait", problem, {"verified": True}).node_id, flush=True)
"""


def test_four_writers_killed_at_random_lose_no_acknowledged_write(tmp_path, graph):
    random, lines = Random(0), []
    for _ in range(2):
        command = [sys.executable, "-c", WRITER, str(tmp_path)]
        writers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
        lines += [writer.stdout.readline() for writer in writers]
        for writer in random.sample(writers, 4):
            time.sleep(random.uniform(0, 0.1))
            assert writer.poll() is None
            writer.kill()
        for writer in writers:
            with writer:
                lines += writer.stdout
    nodes, edges = contents(graph)
    stored = {node.id: node for node in nodes}
    for problem, solution in (line.split() for line in lines if line.endswith("\n")):
        assert (stored[problem].status, stored[solution].parent) == ("solved", problem)
    assert len(edges) == sum(node.type == "solution" for node in nodes) >= 8
    with graph.store.read() as db:
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"


def test_the_start_of_an_id_names_an_edge_too(graph, story):
    edge = graph.connect(story.observation, story.hypothesis, "supports").edge_id
    with pytest.raises(RequestError, match=r"Edge .* not found"):
        graph.disconnect(edge[:7])
    assert graph.disconnect(edge[:8]).edge_id == edge
    assert edge not in [link.edge_id for link in graph.node(story.hypothesis).edges]


def test_a_query_of_the_wrong_type_is_refused(graph):
    for call in (graph.recent, graph.open_problems, lambda limit: graph.search("turret", limit)):
        with pytest.raises(RequestError, match="limit must be a whole number"):
            call(2.5)
    with pytest.raises(RequestError, match="must be a string; got None"):
        graph.search(None)


def test_a_faint_match_is_listed_but_lends_no_hypothesis_or_experiment(graph, story):
    graph.connect(story.observation, story.hypothesis, "supports")
    problem = graph.create("problem", "Subtitles flicker in the turret tutorial")
    assert [each.node_id for each in problem.similar_problems] == [story.problem]
    assert problem.suggestions.earlier_hypotheses is None
    hypothesis = graph.create("hypothesis", "The font worker redraws each glyph", problem.node_id)
    assert hypothesis.suggestions.recommended_experiments == []
    assert hypothesis.suggestions.earlier_hypotheses is None

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dumpcore.graph import Graph, search

PROBLEMS = {
    "turret": "Access violation reading 0x00007ff6a1b2c3d4 in ATurretActor::AimAtTarget after level unload",
    "deadlock": "Deadlock between audio mixer and asset loader",
    "heap": "Exit with 0xC0000374 in parse_http_header",
    "japanese": "セーブデータ読み込み中に再帰の深さが限界を超えて落ちる",
    "korean": "인벤토리를 열면 충돌이 발생한다",
    "chinese": "加载存档时内存泄漏",
    "french": "Échec du décodage vidéo",
    "address": "Fault at 0x00007ff6deadc0de",
}


@pytest.fixture
def filled(graph):
    for content in PROBLEMS.values():
        graph.create("problem", content)
    return graph


def test_one_distinctive_word_finds_only_its_problem(filled):
    for name, queries in {
        "turret": [
            "Turret",
            "aim",
            "AimAtTarget",
            "aim_at_target",
            "ATURRETACTOR",
            "0xC0000005",
            "unloading",
        ],
        "deadlock": ["deadlock", "DEADLOCKS", "ｍｉｘｅｒ", "デッドロック", "dead lock"],  # noqa: RUF001
        "heap": ["c0000374", "-1073740940", "3221226356", "0xFFFFFFFFC0000374", "ParseHttpHeader"],
        "japanese": ["再帰", "深さ", "ｾｰﾌﾞ", "限界"],
        "korean": ["인벤토리", "발생"],
        "chinese": ["存档", "泄漏"],
        "french": ["echec", "DÉCODAGE"],
    }.items():
        for query in queries:
            assert [match.content for match in filled.search(query)] == [PROBLEMS[name]], query


def test_addresses_are_ignored(filled):
    assert filled.search("0x00007ff6a1b2c3d4") == filled.search("00007ff6`deadc0de") == []
    assert filled.search("Fault at 0x1234")[0].similarity == 1


def test_unrelated_text_finds_nothing(filled):
    assert filled.search("The shader cache is rebuilt after the driver and the OS are upgraded") == []
    assert filled.search("") == []
    assert len(filled.search("", min_similarity=0)) == len(PROBLEMS)


def test_a_new_problem_does_not_match_itself(graph):
    first = graph.create("problem", PROBLEMS["deadlock"])
    assert first.similar_problems is None
    (twin,) = graph.create("problem", PROBLEMS["deadlock"]).similar_problems
    assert (twin.node_id, twin.similarity) == (first.node_id, 1)


def test_what_was_learned_is_searched_but_ranks_below_the_problems_own_text(graph, story):
    graph.update(story.problem, metadata={"tags": ["artillery"]})
    assert [match.node_id for match in graph.search("artillery")] == [story.problem]
    direct = graph.create("problem", "Sublevels vanish").node_id
    assert [match.node_id for match in graph.search("sublevels")] == [direct, story.problem]
    graph.update(story.learning, "Nothing of note")
    assert [match.node_id for match in graph.search("sublevels")] == [direct]


def test_relevance_outranks_status(graph):
    exact = graph.create("problem", "Mixer stalls").node_id
    graph.create("problem", "Mixer stalls when the device changes", metadata={"status": "solved"})
    assert graph.search("Mixer stalls", min_similarity=0)[0].node_id == exact


def test_terms_too_common_to_rank_are_intersected(graph, monkeypatch):
    monkeypatch.setattr(search, "RANKED_POSTINGS", 0)
    wanted = graph.create("problem", "red turret jams today").node_id
    for number in range(45):
        graph.create("problem", ["red turret", "turret jams", "red jams"][number % 3])
    assert graph.search("jams red turret", limit=1)[0].node_id == wanted


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text(st.characters() | st.sampled_from("\"'*:()^-+\0 \ud83dあア深힙"), min_size=1)
    | st.just('a" OR NEAR(')
)
def test_any_text_is_a_query_and_finds_itself(tmp_path, text):
    graph = Graph(tmp_path)
    graph.search(text)
    if text.strip():
        created = graph.create("problem", text).node_id
        best = graph.search(text)[0]
        assert (best.node_id, best.similarity) == (created, 1)

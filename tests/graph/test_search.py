from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dumpcore.graph import Graph, search, thesaurus
from dumpcore.graph.wording import Wording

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
    direct = graph.create("problem", "Cells vanish").node_id
    assert [match.node_id for match in graph.search("cells")] == [direct, story.problem]
    graph.update(story.learning, "Nothing of note")
    assert [match.node_id for match in graph.search("cells")] == [direct]


def test_relevance_outranks_status(graph):
    exact = graph.create("problem", "Mixer stalls").node_id
    graph.create("problem", "Mixer stalls when the device changes", metadata={"status": "solved"})
    assert graph.search("Mixer stalls", min_similarity=0)[0].node_id == exact


def test_terms_too_common_to_rank_are_intersected(graph, monkeypatch):
    monkeypatch.setattr(search, "RANKED_POSTINGS", 0)
    monkeypatch.setattr(search, "LOOSE_POSTINGS", 0)
    wanted = graph.create("problem", "red turret jams today").node_id
    for number in range(45):
        graph.create("problem", ["red turret", "turret jams", "red jams"][number % 3])
    assert graph.search("jams red turret", limit=1)[0].node_id == wanted


def test_rare_words_on_the_subject_do_not_crowd_out_a_common_synonym(graph, monkeypatch):
    monkeypatch.setattr(search, "RANKED_PHRASES", 2)
    for content in ("Bow jams", "Axe jams", *["Sword jams"] * 5):
        graph.create("problem", content)
    assert "Sword jams" in [match.content for match in graph.search("katana")]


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


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ("keys", "The key is lost"),
        ("id", "Two ids clash"),
        ("honour", "Honor points vanish"),
        ("tokenised", "Tokenized text is cut"),
        ("manoeuvres centre", "The center is off"),
        ("thermo", "The thermostat resets"),
        ("ownerless", "It has no owner"),
        ("thermostta", "The thermostat resets"),
        ("segfault", "An access violation"),
        ("ran out of memory", "OOM at load"),
        ("STATUS_DLL_INIT_FAILED", "Exit with -1073741502"),
        ("загрузка", "Ошибка при загрузке"),
        ("deck", "The discard pile is empty"),
        ("ヒマワリ", "ひまわりが枯れる"),
        ("ヴァイオリン", "バイオリンの音"),
        ("競売", "オークションで止まる"),
        ("釣り", "Fishing hangs"),
        ("힙", "힙이 손상된다"),
    ],
)
def test_another_form_of_a_word_finds_it_below_the_word_itself(graph, query, problem):
    graph.create("problem", "Mixer glitch")
    wanted = graph.create("problem", problem).node_id
    assert [match.node_id for match in graph.search(query)] == [wanted]
    exact = graph.create("problem", query).node_id
    first, second = graph.search(query, min_similarity=0.01)
    assert (first.node_id, first.similarity, second.node_id) == (exact, 1, wanted)


def test_a_synonym_outranks_a_word_on_the_same_subject(graph):
    for content in ("Grapple jams", "Zipline jams", "Sword jams"):
        graph.create("problem", content)
    assert [match.content for match in graph.search("hookshot")] == ["Grapple jams", "Zipline jams"]


@pytest.mark.parametrize(
    ("query", "problem"),
    [("フラグ", "Latency"), ("相手", "Hand"), ("log file in use", "Authentication")],
)
def test_letters_that_only_look_like_a_known_word_are_not_reworded(graph, query, problem):
    graph.create("problem", problem)
    assert graph.search(query, min_similarity=0.01) == []


def test_a_long_text_is_searched_to_its_end(graph):
    wanted = graph.create("problem", "竜巻").node_id
    text = "あいう。" * 400 + "竜巻"
    assert graph.search(text, min_similarity=0.01)[0].node_id == wanted
    assert graph.create("problem", text).node_id == graph.search(text)[0].node_id


def test_a_word_of_a_problem_stands_in_for_one_word_of_the_query(graph):
    both = graph.create("problem", "Sword and pistol").node_id
    graph.create("problem", "Sword")
    first, second = graph.search("katana dagger revolver")
    assert first.node_id == both
    assert second.similarity < 0.5


def test_two_words_of_a_situation_raise_a_problem_that_names_its_cause(graph):
    cause = graph.create("problem", "Zebra timer uses GetTickCount").node_id
    other = graph.create("problem", "Zebra timer uses mustard").node_id
    graph.create("problem", "GetTickCount")
    assert [match.node_id for match in graph.search("zebra overnight")] == [other, cause]
    assert [match.node_id for match in graph.search("zebra wraparound overnight")] == [cause, other]


def test_a_synonym_counts_by_the_language_of_the_problem_not_by_its_script(graph):
    japanese = graph.create("problem", "nullptr を読む").node_id
    english = graph.create("problem", "nullptr").node_id
    assert [match.node_id for match in graph.search("ぬるぽ")] == [japanese, english]


def test_a_note_in_another_language_does_not_hide_a_problems_synonyms(graph):
    problem = graph.create("problem", "Mutex stalls").node_id
    (before,) = graph.search("spinlock")
    graph.create("hypothesis", "ひまわり", problem)
    assert graph.search("spinlock")[0].similarity == before.similarity


def vocabulary_lines():
    files = Path(thesaurus.__file__).with_name("vocabulary").iterdir()
    return [line for file in files for line in file.read_text(encoding="utf-8").splitlines() if line]


def test_every_phrase_of_the_vocabulary_finds_its_line():
    assert [
        phrase
        for line in vocabulary_lines()
        for phrase in line.split(", ")
        if line not in {sense.line for sense in thesaurus.senses(Wording(phrase).tokens)}
    ] == []


def test_every_name_in_a_situation_means_one_line():
    lines = [line.split(", ") for line in vocabulary_lines()]
    started = Counter(line[0] for line in lines)
    held = Counter(phrase for line in lines for phrase in line)
    text = Path(thesaurus.__file__).with_name("situations.txt").read_text(encoding="utf-8")
    names = {name for situation in text.splitlines() for name in situation.split(", ")}
    assert {name for name in names if (started[name] or held[name]) != 1} == set()

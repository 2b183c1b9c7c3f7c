import json

from tests.triage.fleet import run


def dumpcore(*words):
    return run(*words).stdout.decode()


def test_the_page_marks_the_line_to_blame(fixtures):
    page = dumpcore("analyze", fixtures / "game/null_owner.dmp", "--source-root", fixtures / "src")
    assert ">   24      bool desperate = w->owner->health < 25;" in page.splitlines()


def test_a_source_map_gives_frames_their_local_files(fixtures):
    mapping = f"c:/dev/src={fixtures / 'src'}"
    report = json.loads(
        dumpcore("analyze", fixtures / "game/null_owner.dmp", "--json", "--source-map", mapping)
    )
    assert report["threads"][0]["stack_frames"][0]["local_file"] == str(fixtures / "src/game/combat.cpp")


def test_a_line_that_the_output_cannot_spell_is_still_shown(fixtures, tmp_path, monkeypatch):
    (tmp_path / "combat.cpp").write_text("int a; // 주인\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "int a; // ??" in dumpcore("analyze", fixtures / "game/null_owner.dmp", "--source-root", tmp_path)


def test_a_deadlock_shows_the_source_of_the_thread_that_the_verdict_names(fixtures):
    dump = fixtures / "findings-x64-opt/deadlock_full.dmp"
    page = dumpcore("analyze", dump, "--source-root", fixtures / "src")
    (marked,) = [line for line in page.splitlines() if line.startswith(">")]
    assert "EnterCriticalSection(&ledger)" in marked

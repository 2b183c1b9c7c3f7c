import os
import subprocess
import sys

import pytest

from dumpcore import Analyzer, analyze
from dumpcore.errors import SymbolError
from dumpcore.symbols import ModuleIds, SymbolFinder
from tests.symbols.builds import FIRST, GAME, build, cabinet, game, is_named, put


def test_files_beside_the_dump_are_found(tmp_path):
    put(tmp_path / "GAME.PDB", FIRST.pdb)
    report = analyze(put(tmp_path / "crash.dmp", FIRST.dump))
    assert is_named(report)
    assert game(report).symbol_file == str(tmp_path / "GAME.PDB")


def test_folders_below_the_dump_are_not_searched(tmp_path):
    put(tmp_path / "other.dll")
    put(tmp_path / "below/game.pdb", FIRST.pdb)
    assert not is_named(analyze(put(tmp_path / "crash.dmp", FIRST.dump)))


def test_the_matching_build_is_picked_from_deep_in_a_folder(tmp_path):
    for number in range(3):
        put(tmp_path / f"빌드 {number}/Binaries/Win64/Game.PDB", build(number).pdb)
        put(tmp_path / f"빌드 {number}/Staged/game.exe", build(number).exe)
    analyzer = Analyzer([tmp_path])
    for number in (1, 2, 0):
        report = analyzer.analyze(build(number).dump)
        assert game(report).symbol_file == str(tmp_path / f"빌드 {number}/Binaries/Win64/Game.PDB")
        assert game(report).binary_file == str(tmp_path / f"빌드 {number}/Staged/game.exe")
        assert report.warnings == []


@pytest.mark.parametrize(
    ("pdb", "reason"),
    [
        (build(1).pdb, "other_build"),
        (FIRST.with_dbi(age=2), "stale_age"),
        (b"version https://git-lfs.github.com/spec/v1\n", "unreadable"),
        (b"", "unreadable"),
    ],
    ids=["other", "stale", "foreign", "empty"],
)
def test_a_file_that_does_not_match_is_refused_and_named(tmp_path, pdb, reason):
    path = put(tmp_path / "game.pdb", pdb)
    report = analyze(FIRST.dump, symbols=[tmp_path])
    assert not is_named(report)
    assert (game(report).symbol_status, game(report).symbol_problem.reason) == ("missing", reason)
    assert any(str(path) in warning for warning in report.warnings)


def test_the_age_that_counts_is_the_dbi_streams(tmp_path):
    put(tmp_path / "game.pdb", FIRST.pdb.replace(b"\1\0\0\0" + FIRST.guid, b"\3\0\0\0" + FIRST.guid))
    assert is_named(analyze(FIRST.dump, symbols=[tmp_path]))


def test_a_binary_with_the_same_time_stamp_but_another_pdb_is_refused(tmp_path):
    put(tmp_path / "game.exe", build(1).exe)
    report = analyze(FIRST.dump, symbols=[tmp_path])
    assert game(report).binary_file is None
    assert "another build" in report.warnings[0]


def test_a_dump_with_no_debug_id_takes_it_from_the_binary():
    dump = FIRST.dump.replace(b"RSDS" + FIRST.guid, bytes(20))
    assert game(analyze(dump)).symbol_problem.reason == "no_debug_id"
    assert is_named(analyze(dump, symbols=[GAME]))


def test_a_full_pdb_wins_over_a_stripped_one(tmp_path):
    put(tmp_path / "a/game.pdb", FIRST.with_dbi(stripped=True))
    analyzer = Analyzer([tmp_path / "a", put(tmp_path / "b/readme").parent])
    module = game(analyzer.analyze(FIRST.dump))
    assert (module.symbol_status, module.symbol_problem.reason) == ("partial", "stripped")
    put(tmp_path / "b/game.pdb", FIRST.pdb)
    assert game(analyzer.analyze(FIRST.dump)).symbol_status == "good"


def test_a_compressed_pdb_beside_the_dump(tmp_path):
    put(tmp_path / "game.pd_", cabinet(FIRST.pdb))
    assert is_named(analyze(put(tmp_path / "crash.dmp", FIRST.dump)))


def test_a_pdb_can_be_named_itself():
    assert is_named(analyze(FIRST.dump, symbols=[GAME / "game.pdb"]))


@pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")
def test_links_are_followed_but_loops_and_pipes_are_not(tmp_path):
    put(tmp_path / "elsewhere/game.pdb", FIRST.pdb)
    root = put(tmp_path / "root/a/readme").parent.parent
    os.mkfifo(root / "game.pdb")
    (root / "a/up").symlink_to(root)
    (root / "a/out").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(root / "a")
    assert is_named(analyze(FIRST.dump, symbols=[root]))


def test_a_named_folder_must_exist_but_an_inherited_one_need_not(tmp_path, monkeypatch):
    with pytest.raises(SymbolError, match="absent") as raised:
        SymbolFinder([tmp_path / "absent"])
    assert raised.value.code == "symbol_path_invalid"
    monkeypatch.setenv("_NT_SYMBOL_PATH", f'{tmp_path / "absent"};;srv*;ftp://x;srv*http://; "{GAME}" ')
    assert is_named(analyze(FIRST.dump))


def test_folders_with_only_dumps_share_a_scope(tmp_path):
    finder = SymbolFinder()
    first, second = (put(tmp_path / name / "crash.dmp").parent for name in "ab")
    assert finder.scope(first) is finder.scope(second) is finder.scope(None)
    assert finder.scope(GAME) is finder.scope(GAME) is not finder.scope(None)


def test_a_saved_run_can_ask_whether_symbols_have_arrived(tmp_path):
    finder = SymbolFinder([tmp_path])
    module = ModuleIds("game.exe", FIRST.code_id, "game.pdb", FIRST.debug_id)
    put(tmp_path / "old/game.pdb", build(1).pdb)
    assert not finder.scope(None).search(module, fetch=False).symbols
    assert finder.scope(GAME).search(module, fetch=False).symbols
    put(tmp_path / "new/game.pdb", FIRST.pdb)
    assert finder.scope(None).search(module, fetch=False).symbols


def test_local_symbols_load_nothing_heavy():
    heavy = {"httpx2", "ssl", "concurrent.futures", "subprocess", "pydantic_settings"}
    script = "import sys, dumpcore; dumpcore.analyze(sys.argv[1], symbols=[sys.argv[2]]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, GAME / "null_owner.dmp", GAME], text=True)
    assert heavy.isdisjoint(loaded.split())

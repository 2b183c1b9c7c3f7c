import gc
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dumpcore import Analyzer, _native
from dumpcore.symbols import SymbolFinder
from dumpcore.symbols.loaded import File
from tests.symbols.builds import FIRST, build, game, is_named, put


def age(root):
    """Make everything an hour old, so that nothing is looked at again merely for being fresh."""
    for path in [root, *root.rglob("*")]:
        os.utime(path, (when := path.stat().st_mtime - 3600, when))


@pytest.mark.parametrize("place", ["game.pdb", "bin/game.pdb", "new/deep/game.pdb", FIRST.pdb_key])
@pytest.mark.parametrize("aged", [False, True])
def test_a_pdb_that_appears_is_used_by_the_next_request(tmp_path, place, aged):
    put(tmp_path / "bin/game.exe", FIRST.exe)
    if place == FIRST.pdb_key:
        put(tmp_path / "pingme.txt")
        (tmp_path / place).parent.mkdir(parents=True)
    if aged:
        age(tmp_path)
    analyzer = Analyzer([tmp_path])
    assert not is_named(analyzer.analyze(FIRST.dump))
    put(tmp_path / place, FIRST.pdb)
    assert is_named(analyzer.analyze(FIRST.dump))


def test_a_pdb_that_appears_beside_the_dump(tmp_path):
    dump = put(tmp_path / "crash.dmp", FIRST.dump)
    age(tmp_path)
    analyzer = Analyzer()
    assert not is_named(analyzer.analyze(dump))
    put(tmp_path / "game.pdb", FIRST.pdb)
    assert is_named(analyzer.analyze(dump))


def test_a_pdb_that_is_rebuilt_in_place_changes_sides(tmp_path):
    pdb = put(tmp_path / "game.pdb", FIRST.pdb)
    age(tmp_path)
    analyzer = Analyzer([tmp_path])
    assert [is_named(analyzer.analyze(each.dump)) for each in (FIRST, build(1))] == [True, False]
    pdb.write_bytes(build(1).pdb)
    assert [is_named(analyzer.analyze(each.dump)) for each in (FIRST, build(1))] == [False, True]


def test_a_build_folder_that_is_cleaned_and_built_again(tmp_path):
    put(tmp_path / "out/x64/game.pdb", FIRST.pdb)
    analyzer = Analyzer([tmp_path / "out"])
    assert is_named(analyzer.analyze(FIRST.dump))
    shutil.rmtree(tmp_path / "out")
    assert game(analyzer.analyze(FIRST.dump)).symbol_problem.reason == "not_found"
    put(tmp_path / "out/x64/game.pdb", FIRST.pdb)
    assert is_named(analyzer.analyze(FIRST.dump))


def test_the_generation_changes_only_with_the_files(tmp_path):
    pdb = put(tmp_path / "game.pdb", FIRST.pdb)
    age(tmp_path)
    analyzer = Analyzer([tmp_path])
    analyzer.analyze(FIRST.dump)
    scope = analyzer.finder.scope(None)
    before = scope.generation
    for _ in range(5):
        scope.refresh()
    assert scope.generation == before
    pdb.unlink()
    scope.refresh()
    assert scope.generation != before


def test_no_file_stays_open_after_a_report(tmp_path):
    pdb = put(tmp_path / "game.pdb", FIRST.pdb)
    analyzer = Analyzer([tmp_path])
    assert is_named(analyzer.analyze(FIRST.dump))
    if sys.platform == "linux":
        assert pdb not in [link.resolve() for link in Path("/proc/self/fd").iterdir()]
    pdb.unlink()
    assert not is_named(analyzer.analyze(FIRST.dump))


def loaded_files():
    gc.collect()
    return sum(isinstance(each, File) for each in gc.get_objects())


def test_scopes_share_a_loaded_file(tmp_path):
    put(tmp_path / "build/game.pdb", FIRST.pdb)
    analyzer, before = Analyzer([tmp_path / "build"]), loaded_files()
    for name in "abc":
        put(tmp_path / name / "other.dll")
        assert is_named(analyzer.analyze(put(tmp_path / name / "crash.dmp", FIRST.dump)))
    assert loaded_files() == before + 1


def test_threads_over_more_builds_than_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("dumpcore.symbols.scope._KEPT_MODULES", 2)
    monkeypatch.setattr("dumpcore.symbols.loaded._KEPT_FILES", 2)
    builds = [build(number) for number in range(40)]
    for number, each in enumerate(builds):
        put(tmp_path / f"{number}/game.pdb", each.pdb)
    analyzer, before = Analyzer([tmp_path]), loaded_files()
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda each: is_named(analyzer.analyze(each.dump)), builds * 3))
    assert loaded_files() - before <= 12


def test_a_walk_ends_though_others_keep_evicting(tmp_path, monkeypatch):
    monkeypatch.setattr("dumpcore.symbols.scope._KEPT_MODULES", 0)
    scope, dump = SymbolFinder().scope(None), _native.Dump(FIRST.dump)
    with ThreadPoolExecutor(1) as other:
        for _ in range(20):
            needs = dump.walk(scope.catalog)
            scope.provide(needs[:1])
            for _ in range(5):
                other.submit(scope.trim).result()
    assert not needs

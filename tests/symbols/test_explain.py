import pytest

from dumpcore import analyze
from tests.symbols.builds import FIRST, GAME, game, put
from tests.truth import case


def test_windows_own_modules_do_not_lower_the_quality():
    report = analyze(GAME / "null_owner.dmp")
    status = {module.module: module.symbol_status for module in report.modules}
    assert (status["game.exe"], status["ntdll.dll"]) == ("good", "missing")
    assert report.symbol_quality == "good"
    assert report.wanted_files
    assert all("--symbols microsoft" in wanted.advice for wanted in report.wanted_files)


def test_missing_symbols_say_where_they_were_sought_and_come_first(tmp_path):
    report = analyze(FIRST.dump, symbols=[tmp_path])
    problem, wanted = game(report).symbol_problem, report.wanted_files[0]
    assert report.symbol_quality == "missing"
    assert (problem.reason, problem.searched) == ("not_found", [str(tmp_path)])
    assert (wanted.file, wanted.id) == ("game.pdb", FIRST.debug_id)
    assert "--symbols" in wanted.advice


def test_a_pdb_without_its_binary_asks_for_the_binary(tmp_path):
    report = analyze(case("game/null_owner").copy(tmp_path, "pdb").dump)
    assert (report.wanted_files[0].file, report.wanted_files[0].id) == ("game.exe", FIRST.code_id)


@pytest.mark.parametrize(
    ("crash", "quality"), [("game/shapeless_body", "poor"), ("game/null_owner", "good")], ids=["on", "off"]
)
def test_only_modules_on_the_relevant_stack_count(tmp_path, crash, quality):
    dump = case(crash).copy(tmp_path).dump
    (tmp_path / "physics.pdb").unlink()
    assert analyze(dump).symbol_quality == quality


def test_a_stripped_pdb_is_partial(tmp_path):
    put(tmp_path / "game.pdb", FIRST.with_dbi(stripped=True))
    report = analyze(FIRST.dump, symbols=[tmp_path])
    assert report.symbol_quality == "partial"
    assert "full PDB" in report.wanted_files[0].advice


def test_a_fastlink_pdb_is_reported_with_its_cure(tmp_path):
    vc140 = (20140508).to_bytes(4, "little")
    assert FIRST.pdb.count(vc140) == 1
    put(tmp_path / "game.pdb", FIRST.pdb.replace(vc140, b"MINI"))
    report = analyze(FIRST.dump, symbols=[tmp_path])
    assert game(report).symbol_problem.reason == "fastlink"
    assert "/DEBUG:FULL" in report.wanted_files[0].advice
    assert "FASTLINK" in report.warnings[0]

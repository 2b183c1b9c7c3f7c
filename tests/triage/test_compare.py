import re
import shutil
import struct

import pytest

from dumpcore import RequestError, analyze
from dumpcore.store import user_store
from dumpcore.triage.statistics import chance_of_excess
from tests.triage.fleet import fill
from tests.truth import FIXTURES


def test_each_status(triage, tmp_path):
    triage(fill(tmp_path / "old", quest_cycle=1), save="old")
    triage(fill(tmp_path / "base", null_owner=90, empty_squad=4, unnamed_save=10), save="base")
    night = fill(tmp_path / "night", null_owner=60, empty_squad=40, quest_cycle=1, missing_asset=1)
    run = triage(night, baseline="base")
    assert list(run.statuses.items()) == [
        ("Assets::MissingAsset", "new"),
        ("Progress::TotalReward", "regressed"),
        ("AI::Squad::AverageHealth", "rising"),
        ("Combat::Apply", "steady"),
        ("Progress::WriteSave", "gone"),
    ]
    assert run.result.totals()["warnings"] == []


def test_a_small_baseline_warns_and_changes_no_status(triage, tmp_path):
    triage(fill(tmp_path / "base", null_owner=2), save="base")
    run = triage(fill(tmp_path / "night", null_owner=3, empty_squad=1), baseline="base")
    assert run.statuses == {"AI::Squad::AverageHealth": "new", "Combat::Apply": "steady"}
    assert "is small" in run.result.totals()["warnings"][0]


@pytest.mark.parametrize("lacking", ["base", "night"])
def test_missing_symbols_never_make_a_crash_look_new(triage, tmp_path, lacking):
    def options(name, build):
        folder = shutil.copytree(FIXTURES / build, tmp_path / name)
        for file in folder.glob("*.pdb") if name == lacking else ():
            file.unlink()
        return folder

    triage(options("base", "buckets-debug"), symbols=(), save="base")
    run = triage(options("night", "buckets-opt"), symbols=(), baseline="base")
    assert {bucket["status"] for bucket in run.buckets.values()} == {"unknown"}


def test_a_new_bug_is_new_beside_a_baseline_without_symbols_for_the_same_build(triage, tmp_path):
    triage(fill(tmp_path / "base", null_owner=2), symbols=(), save="base")
    run = triage(fill(tmp_path / "night", null_owner=2, despawned_pawn=1), baseline="base")
    assert (run.statuses["World::Tick"], run.statuses["Combat::Apply"]) == ("new", "unknown")


def test_saving_a_night_again_keeps_its_new_buckets_new(triage, tmp_path):
    triage(fill(tmp_path / "base", null_owner=1), save="base")
    night = fill(tmp_path / "night", empty_squad=1)
    for _ in range(2):
        assert triage(night, save="night", baseline="base").statuses["AI::Squad::AverageHealth"] == "new"


def test_sessions_turn_shares_into_rates(triage, tmp_path):
    triage(fill(tmp_path / "base", null_owner=10), save="base", sessions=10_000)
    night = fill(tmp_path / "night", null_owner=60)
    assert triage(night, baseline="base").statuses == {"Combat::Apply": "steady"}
    assert triage(night, baseline="base", sessions=10_000).statuses == {"Combat::Apply": "rising"}


def test_a_baseline_is_signed_again_under_new_rules(triage, tmp_path, monkeypatch):
    night = fill(tmp_path / "night", null_owner=1)
    triage(night, save="base")
    (tmp_path / "rules.toml").write_text('[skip]\nfunctions = ["Combat::Apply"]\n')
    monkeypatch.setenv("DUMPCORE_RULES", str(tmp_path / "rules.toml"))
    ((function, status),) = triage(night, baseline="base").statuses.items()
    assert (function != "Combat::Apply", status) == (True, "steady")


def test_an_unknown_baseline_names_the_saved_runs(triage, tmp_path):
    night = fill(tmp_path / "night", null_owner=1)
    triage(night, save="monday")
    with pytest.raises(RequestError, match="The latest are: monday"):
        triage(night, baseline="mondy")


def test_fishers_lady_tasting_tea():
    assert chance_of_excess(4, 4, 0, 4) == pytest.approx(1 / 70)
    assert chance_of_excess(3, 4, 1, 4) == pytest.approx(17 / 70)


def as_version_1_saved_it():
    """Takes from the saved stacks what that version did not know."""
    with user_store().write() as db:
        for number, head in db.execute("SELECT id, head FROM run_stacks").fetchall():
            older = re.sub(r',"(thrown_type|merged_calls)":.*', "}", head)
            db.execute("UPDATE run_stacks SET head = ? WHERE id = ?", [older, number])
        db.execute("UPDATE runs SET scheme = '1-'")


@pytest.mark.parametrize("build", ["buckets-size", "buckets-debug"])
def test_a_baseline_of_version_1_still_has_its_throws(triage, build):
    triage(*(FIXTURES / "buckets-size").glob("[at]*.dmp"), save="base")
    as_version_1_saved_it()
    run = triage(*(FIXTURES / build).glob("[at]*.dmp"), baseline="base")
    assert "C++ exception | Json::Parse | std::runtime_error" in run.buckets
    assert {(each["status"], each["baseline_count"]) for each in run.buckets.values()} == {("steady", 1)}


def test_a_baseline_of_version_1_still_has_its_merged_reads(triage):
    triage(FIXTURES / "buckets-size", save="base")
    as_version_1_saved_it()
    run = triage(FIXTURES / "buckets-size", baseline="base")
    assert set(run.statuses.values()) == {"steady"}
    assert (
        '"access violation | ForEach"'
        in run.buckets["access violation | Audio::Mix::{lambda}"]["status_reason"]
    )


def test_another_type_from_the_same_function_is_new_unless_a_type_is_not_known(triage, tmp_path):
    symbols = [FIXTURES / "buckets-opt"]
    own, other = (analyze(symbols[0] / f"{bug}-2.dmp").exception for bug in ("throw_json", "allocate_mesh"))
    info, other_info = (int(each.parameters[2], 16) for each in (own, other))
    content = (symbols[0] / "throw_json-2.dmp").read_bytes()
    for name, address in (("base", info), ("other", other_info), ("unnamed", info + 1)):
        (tmp_path / f"{name}.dmp").write_bytes(
            content.replace(struct.pack("<Q", info), struct.pack("<Q", address))
        )
    triage(tmp_path / "base.dmp", symbols=symbols, save="base")
    assert triage(tmp_path / "other.dmp", symbols=symbols, baseline="base").statuses == {
        "std::bad_alloc": "new",
        "std::runtime_error": "gone",
    }
    assert triage(tmp_path / "unnamed.dmp", symbols=symbols, baseline="base").statuses == {
        "Json::Parse": "steady"
    }

from tests.triage.fleet import fill, run


def test_triage_runs_cdb_only_when_forced_and_once_for_a_bucket(cdb, tmp_path):
    night = fill(tmp_path / "night", null_owner=3, empty_squad=2)
    run(night)
    assert not cdb.calls
    run(night, "--cdb", "always", "--html", tmp_path / "page.html")
    assert len(cdb.calls) == 2

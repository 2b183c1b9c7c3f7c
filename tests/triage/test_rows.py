import pytest

import dumpcore
from tests.truth import case, cases


@pytest.mark.parametrize("files", ["all", "pdb", "dump"])
def test_a_row_says_what_the_report_says(tmp_path, files):
    for each in cases("game/*") + cases("shapes-x64/*"):
        each.copy(tmp_path / each.folder.name, files)
    analyzer = dumpcore.Analyzer(cdb="never")
    rows = list(analyzer.triage([tmp_path]))
    assert [row.path for row in rows] == sorted(map(str, tmp_path.rglob("*.dmp")))
    for row in rows:
        report = analyzer.analyze(row.path)
        for field in ("dump_id", "kind", "signature", "build", "captured_at", "exception", "stack_frames"):
            assert getattr(row, field) == getattr(report, field), (row.path, field)


def test_rows_hold_the_true_stacks(fixtures):
    rows = {row.path: row for row in dumpcore.Analyzer().triage(fixtures / "game", jobs=3)}
    for each in cases("game/null_owner*"):
        found = [(frame.address, frame.function) for frame in rows[str(each.dump)].stack_frames]
        assert found == [(frame.address, frame.function) for frame in each.crashing_thread.stack_frames]


def test_each_bad_file_is_one_row_that_says_why(tmp_path):
    whole = case("game/null_owner").dump.read_bytes()
    contents = {"a.dmp": b"", "b.DMP": b"MZ" * 40, "c.dmp": b"PAGEDU64", "d.dmp": whole[:20], "e.mdmp": whole}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    codes = [row.error and row.error.code for row in dumpcore.Analyzer().triage(tmp_path)]
    assert codes == ["empty_dump", "not_a_dump", "kernel_dump", "truncated_dump", None]


def test_a_path_that_does_not_exist_fails_at_once(tmp_path):
    with pytest.raises(dumpcore.RequestError, match="does not exist"):
        dumpcore.Analyzer().triage([tmp_path / "nothing"])

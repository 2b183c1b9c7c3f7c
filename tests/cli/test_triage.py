import csv
import io
import subprocess

import pytest

from dumpcore import TriageRow
from tests.triage.fleet import COMMAND, GAME, fill, rows, run, survey


def test_a_folder_alone_gives_the_table_of_buckets():
    table = run(GAME).stdout.decode()
    assert "access violation | Combat::Apply" in table
    assert "9 inputs: 9 dumps in 7 buckets, 0 duplicates, 0 unreadable." in table


def test_jsonl_has_every_field_of_a_row_for_each_input(tmp_path):
    (tmp_path / "empty.dmp").touch()
    assert [set(row) for row in rows("triage", GAME, tmp_path)] == [set(TriageRow.model_fields)] * 10


def test_csv_is_safe_in_a_spreadsheet_and_new_buckets_exit_with_3(tmp_path):
    run(fill(tmp_path / "base", null_owner=1), "--symbols", GAME, "--save", "base")
    fill(tmp_path / "=SUM(1,2)", null_owner=1, empty_squad=1)
    (tmp_path / "=SUM(1,2)" / "z.dmp").touch()
    words = ["=SUM(1,2)", "--symbols", GAME, "--baseline", "base"]
    text = run(*words, "--format", "csv", cwd=tmp_path, status=3).stdout.decode()
    table = list(csv.DictReader(io.StringIO(text, newline="")))
    assert [(row["path"][:10], row["function"], row["bucket_status"]) for row in table] == [
        ("'=SUM(1,2)", "AI::Squad::AverageHealth", "new"),
        ("'=SUM(1,2)", "Combat::Apply", "steady"),
        ("'=SUM(1,2)", "", ""),
    ]
    assert [row["bucket_status"] for row in rows(*words, cwd=tmp_path, status=3)] == ["new", "steady", None]
    assert survey(*words, cwd=tmp_path, status=3)["statuses"]["new"] == 1


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [(["nowhere"], 1, "does not exist"), (["."], 1, "found no"), ([".", "--jobs", "0"], 2, "jobs")],
)
def test_a_failure_says_why(tmp_path, words, status, said):
    done = run(*words, status=status, cwd=tmp_path)
    assert (done.stdout, said in done.stderr.decode()) == (b"", True)


def test_a_reader_that_stops_early_gets_no_traceback(tmp_path):
    command = [*COMMAND, fill(tmp_path, null_owner=300), "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""

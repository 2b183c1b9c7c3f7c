import json
import subprocess
import sys

from dumpcore import TriageRow


def dumpcore(*words, status=0):
    done = subprocess.run([sys.executable, "-m", "dumpcore", *map(str, words)], capture_output=True)
    assert done.returncode == status, done.stderr
    return done.stdout.decode()


def test_a_folder_alone_gives_the_table_of_buckets(fixtures):
    table = dumpcore(fixtures / "game")
    assert "access violation | Combat::Apply" in table
    assert "9 inputs: 9 dumps in 7 buckets, 0 duplicates, 0 unreadable." in table


def test_jsonl_has_every_field_of_a_row_for_each_input(fixtures):
    lines = dumpcore("triage", fixtures / "game", "--format", "jsonl").splitlines()
    assert [set(json.loads(line)) for line in lines] == [set(TriageRow.model_fields)] * 9

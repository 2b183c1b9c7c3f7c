import gzip
import os
import random
import shutil
import subprocess
import time

import pytest

from dumpcore import Analyzer, RequestError
from dumpcore.blame.rules import active_rules
from dumpcore.store import user_store
from dumpcore.triage import saved
from dumpcore.triage.run import Plan, Run
from tests.triage.fleet import COMMAND, GAME, fill, rows, run
from tests.truth import FIXTURES


def blank(file):
    """Spoils a file in a way that only opening it can reveal."""
    status = file.stat()
    file.write_bytes(bytes(status.st_size))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_an_unchanged_rerun_opens_no_dump(triage, tmp_path):
    night = fill(tmp_path / "night", null_owner=3, empty_squad=2)
    (night / "empty.dmp").touch()
    first = triage(night, save="night")
    for file in night.iterdir():
        blank(file)
    second = triage(night, save="night")
    assert (second.lines, second.buckets) == (first.lines, first.buckets)
    assert all(bucket["stack_frames"] for bucket in second.buckets.values())


def test_a_rerun_reads_what_is_new_or_changed_and_drops_what_has_left(triage, tmp_path):
    night = fill(tmp_path / "night", null_owner=4)
    triage(night, save="night")
    (night / "null_owner-0000.dmp").unlink()
    shutil.copyfile(GAME / "quest_cycle.dmp", night / "null_owner-0001.dmp")
    fill(night, empty_squad=1)
    again = triage(night, save="NIGHT")
    assert again.saving.recalled == 2
    assert again.lines == triage(night).lines
    assert saved.count_inputs(user_store(), saved.find_run(user_store(), "night")) == 4


def test_only_the_dumps_whose_symbols_arrived_are_read_again(triage, tmp_path):
    night = fill(tmp_path / "night", null_owner=2, shapeless_body=1)
    symbols = shutil.copytree(GAME, tmp_path / "symbols", ignore=shutil.ignore_patterns("physics.pdb"))
    assert "Physics::ResolveContact" not in triage(night, symbols=[symbols], save="night").statuses
    shutil.copy(GAME / "physics.pdb", symbols)
    again = triage(night, symbols=[symbols], save="night")
    assert again.saving.recalled == 2
    assert "Physics::ResolveContact" in again.statuses


def test_a_killed_run_resumes(tmp_path):
    night = fill(tmp_path / "night", null_owner=1500)
    words = [night, "--symbols", GAME, "--save", "night"]
    store = user_store()
    with subprocess.Popen([*COMMAND, *words, "--format", "jsonl", "--jobs", "1"], stdout=-1) as process:
        # Reading its output slowly holds it back until it has saved something.
        while not ((runs := saved.saved_runs(store)) and saved.count_inputs(store, runs[0])):
            assert process.stdout.read(20_000)
            time.sleep(0.05)
        process.kill()
    assert "interrupted" in run("saved-runs").stdout.decode()
    resumed = run(*words, "--format", "jsonl")
    assert b"were unchanged" in resumed.stderr
    assert resumed.stdout == run(night, "--symbols", GAME, "--format", "jsonl").stdout
    assert run("saved-runs").stdout.decode().split("\t")[2].strip() == "1,500 inputs"


def test_a_run_with_no_input_leaves_the_earlier_save(triage, tmp_path):
    triage(fill(tmp_path / "night", null_owner=2), save="night")
    with pytest.raises(RequestError, match="found no"):
        triage(fill(tmp_path / "empty"), save="night")
    assert saved.count_inputs(user_store(), saved.find_run(user_store(), "night")) == 2


def test_an_unsaved_run_writes_nothing(tmp_path):
    night = fill(tmp_path / "night", null_owner=1)
    run(night)
    assert len(rows(night)) == 1
    assert os.listdir(os.environ["DUMPCORE_HOME"]) == []  # noqa: PTH208


def saved_paths(name):
    tally = saved.load_tally(user_store(), saved.find_run(user_store(), name), active_rules())
    assert tally.inputs == saved.count_inputs(user_store(), saved.find_run(user_store(), name))
    return sorted(member.path for bucket in tally.buckets.values() for member in bucket.members)


def test_through_many_changes_a_run_holds_its_last_input_and_reads_nothing_twice(triage, tmp_path):
    files = sorted(map(str, fill(tmp_path / "night", null_owner=150, empty_squad=50).iterdir()))
    chance, read = random.Random(0), set()
    for _ in range(8):
        chosen = sorted(chance.sample(files, chance.randrange(1, len(files))))
        assert triage(*chosen, save="night").saving.recalled == len(read.intersection(chosen))
        assert saved_paths("night") == chosen
        read.update(chosen)


def test_a_path_that_is_given_twice_is_recalled_twice(triage, tmp_path):
    night = fill(tmp_path / "night", null_owner=2)
    triage(night, night, save="night")
    assert triage(night, night, save="night").saving.recalled == 4
    assert saved.count_inputs(user_store(), saved.find_run(user_store(), "night")) == 4


def test_a_run_resumes_from_another_working_folder(triage, tmp_path, monkeypatch):
    night = fill(tmp_path / "night", null_owner=2)
    monkeypatch.chdir(tmp_path)
    triage("night", save="night")
    monkeypatch.chdir(night)
    assert saved_paths("night") == sorted(map(str, night.iterdir()))
    assert triage(".", save="night").saving.recalled == 2


def test_of_two_saves_at_once_the_later_one_counts(triage, tmp_path):
    night = fill(tmp_path / "night", null_owner=30)
    earlier = Run(Analyzer([GAME]), Plan([str(night)], save="night")).outcomes()
    next(earlier)
    triage(later := fill(tmp_path / "later", empty_squad=2), save="night")
    assert sum(map(len, earlier)) == 29
    assert saved_paths("night") == sorted(map(str, later.iterdir()))


def test_a_damaged_batch_is_named_as_such(triage, tmp_path):
    triage(night := fill(tmp_path / "night", null_owner=1), save="night")
    with user_store().write() as db:
        db.execute("UPDATE run_batches SET outcomes = substr(outcomes, 1, 20)")
    assert b"A saved run is damaged" in run(night, "--baseline", "night", status=1).stderr


def test_packed_dumps_and_unreals_folders_are_recalled_until_a_part_changes(triage, tmp_path):
    night = shutil.copytree(FIXTURES / "unreal", tmp_path / "night")
    (night / "a.dmp.gz").write_bytes(gzip.compress((GAME / "null_owner.dmp").read_bytes()))
    shutil.make_archive(night / "more", "zip", fill(tmp_path / "more", empty_squad=2))
    inputs = triage(night, save="night").done
    assert triage(night, save="night").saving.recalled == inputs
    for file in (
        night / "a.dmp.gz",
        next(night.rglob("UE4Minidump.dmp")).with_name("CrashContext.runtime-xml"),
    ):
        os.utime(file, (1, 1))
    assert triage(night, save="night").saving.recalled == inputs - 2

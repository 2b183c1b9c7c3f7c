"""Each kind of write, on a disk that fills up, under a kill in the middle of it, and in a read-only home."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

import dumpcore
from dumpcore.graph import Graph
from dumpcore.home import data_folder
from dumpcore.store import workspace_store
from dumpcore.workbench.tabs import TabsFolder
from dumpcore.workspace.history import History
from tests.symbols.builds import FIRST, cabinet, is_named, put
from tests.triage.fleet import COMMAND, GAME, fill, rows, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a file's size")

# A write past the limit fails as on a full disk. Where its signal is not ignored, it kills the process.
LIMITED = """
import resource, signal, sys
from pathlib import Path
from dumpcore import DumpcoreError
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
signal.signal(signal.SIGXFSZ, signal.{action})
try:
    exec({code!r})
except DumpcoreError as error:
    sys.exit(str(error))
"""
LONG = "x" * 100_000


@pytest.fixture(params=["full", "killed"])
def cut_short(request, tmp_path, monkeypatch):
    """Runs Python code, or a command's words, whose first write past `room` bytes of a file goes wrong."""
    monkeypatch.chdir(tmp_path)

    def cut_short(code, room=40_000, status=1, stdout=subprocess.PIPE):
        if isinstance(code, list):
            code = f"from dumpcore.cli import main; sys.argv[1:] = {list(map(str, code))}; main()"
        action = "SIG_IGN" if request.param == "full" else "SIG_DFL"
        script = LIMITED.format(room=room, action=action, code=code)
        done = subprocess.run(
            [sys.executable, "-c", script], stdout=stdout, stderr=subprocess.PIPE, text=True
        )
        assert done.returncode == (status if request.param == "full" else -signal.SIGXFSZ), done.stderr
        assert "Traceback" not in done.stderr

    return cut_short


def test_a_page_stays_as_it_was(cut_short, tmp_path):
    page = put(tmp_path / "crashes.html", b"last night's")
    cut_short([GAME / "null_owner.dmp", "--html", page], room=1000)
    assert page.read_bytes() == b"last night's"


def test_results_that_cannot_be_written_are_a_failure(cut_short, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    with (tmp_path / "rows.jsonl").open("wb") as out:
        cut_short([GAME / "null_owner.dmp", "--format", "jsonl"], room=100, stdout=out)


def test_saved_runs_stay_and_the_cut_one_resumes(cut_short, tmp_path):
    run(fill(tmp_path / "old", null_owner=2), "--save", "old", "--format", "csv")
    new = fill(tmp_path / "new", null_owner=600)
    cut_short([new, "--save", "new", "--format", "csv"], room=70_000)
    assert rows(new, "--save", "new") == rows(new)
    counts = {line.split("\t")[2] for line in run("saved-runs").stdout.decode().splitlines()}
    assert counts == {"2 inputs", "600 inputs"}


def test_the_graph_and_its_export_stay(cut_short, tmp_path):
    graph, out = Graph(tmp_path), tmp_path / "out"
    first = graph.create("problem", "The first problem").node_id
    graph.export_folder(out)
    exported = {file: file.read_bytes() for file in out.iterdir()}
    second = graph.create("problem", LONG).node_id
    cut_short("from dumpcore.graph import Graph; Graph().create('problem', 'y' * 100_000)")
    cut_short("from dumpcore.graph import Graph; Graph().export_folder('out', overwrite=True)")
    assert {file: file.read_bytes() for file in exported} == exported
    graph.export_folder(out, overwrite=True)
    assert {json.loads(line)["id"] for line in (out / "nodes.jsonl").read_bytes().splitlines()} == {
        first,
        second,
    }


@pytest.mark.parametrize("cut_short", ["full"], indirect=True)
def test_a_store_is_read_on_a_full_disk(cut_short, tmp_path):
    Graph(tmp_path).create("problem", "A pawn has no owner")
    cut_short("from dumpcore.graph import Graph; assert Graph().search('pawn owner')", room=0, status=0)


PATCH = """
import os, sys
from pathlib import Path
from dumpcore.store import workspace_store
from dumpcore.workspace import history, patch
changes = [patch.Change(path="a.cpp", content="new"), patch.Change(path="b.cpp", content="b" * 100_000)]
planned = patch.plan(Path.cwd(), changes)
"""


@pytest.mark.parametrize("step", ["History(workspace_store()).apply(planned)", "write_all(planned.files)"])
def test_a_patch_changes_no_file(cut_short, tmp_path, step):
    sources = [put(tmp_path / name, b"old") for name in ("a.cpp", "b.cpp")]
    cut_short(f"{PATCH}history.{step}")
    assert [source.read_bytes() for source in sources] == [b"old", b"old"]


def test_a_patch_killed_between_two_files_can_be_undone(tmp_path):
    sources = [put(tmp_path / name, b"old") for name in ("a.cpp", "b.cpp")]
    kill = "sys.addaudithook(lambda event, it: event == 'os.rename' and 'b.cpp' in str(it) and os._exit(9))"
    code = f"{PATCH}{kill}\nhistory.History(workspace_store()).apply(planned)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    assert sources[0].read_bytes() == b"new"
    history = History(workspace_store(tmp_path))
    history.apply(history.plan_undo(tmp_path))
    assert [source.read_bytes() for source in sources] == [b"old", b"old"]


def test_the_workbenchs_tabs_stay(cut_short, tmp_path):
    TabsFolder(tmp_path, "one").save("demo", {"tabs": [{"name": "old"}]}, None)
    save = "TabsFolder(Path(), 'one').save('demo', {'tabs': [{'name': 'x' * 100_000}]}, None)"
    cut_short(f"from dumpcore.workbench.tabs import TabsFolder; {save}")
    assert TabsFolder(tmp_path, "one").load("demo")["document"]["tabs"] == [{"name": "old"}]


def test_half_a_symbol_file_is_never_used(cut_short, tmp_path):
    put(tmp_path / "store" / f"{FIRST.pdb_key[:-1]}_", cabinet(FIRST.pdb))
    cut_short(["analyze", put(tmp_path / "dumps/a.dmp", FIRST.dump), "--symbols", "store"], status=0)
    assert is_named(dumpcore.analyze(FIRST.dump, symbols=[tmp_path / "store"]))


def test_a_dump_that_cannot_be_unpacked_costs_only_its_row(cut_short, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    night = fill(tmp_path / "night", null_owner=1)
    put(night / "large.dmp.gz", gzip.compress(FIRST.dump + bytes(5 << 20)))
    check = "assert [row.ok for row in Analyzer().triage('night')] == [False, True]"
    cut_short(f"from dumpcore import Analyzer; {check}", status=0)


def test_a_read_only_home_stops_only_what_must_be_saved(tmp_path):
    night = fill(tmp_path / "night", null_owner=2)
    run(night, "--save", "old")
    Graph(tmp_path).create("problem", "A pawn has no owner")
    for path in [data_folder(), *data_folder().rglob("*")]:
        path.chmod(0o555)
    # Root may write anywhere, unless it gives that up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    if as_user and not shutil.which("setpriv"):
        pytest.skip("setpriv is not installed")

    def said(*words, status=0):
        done = subprocess.run([*as_user, *COMMAND, *words], capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    assert "Combat::Apply" in said("analyze", GAME / "null_owner.dmp")
    assert "Combat::Apply" in said(night, "--symbols", GAME, "--format", "json")
    assert "DUMPCORE_HOME" in said(night, "--save", "new", status=1)
    assert "2 inputs" in said("saved-runs")
    assert "A pawn has no owner" in said("graph", "show")

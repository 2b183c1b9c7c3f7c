"""What the shells, code pages and paths of Windows ask of the command line. Most of it holds everywhere."""

import csv
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from dumpcore import analyze
from tests.triage.fleet import GAME, fill, rows, run
from tests.unreal.crashes import copy

KOREAN = "충돌 보고서"


@pytest.fixture
def korean(tmp_path, monkeypatch):
    """A folder with a crash and its symbols, where Python would give a pipe the ANSI code page."""
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setenv("PYTHONUTF8", "0")
    folder = fill(tmp_path / KOREAN, null_owner=1)
    for file in GAME.glob("*.pdb"):
        shutil.copy(file, folder)
    return folder


def test_piped_text_is_utf8(korean):
    assert KOREAN in run(KOREAN, cwd=korean.parent).stdout.decode()
    assert KOREAN in run(korean / "absent", status=1).stderr.decode()
    (row,) = csv.DictReader(run(korean, "--format", "csv").stdout.decode().splitlines())
    assert (row["path"], row["function"]) == (str(korean / "null_owner-0000.dmp"), "Combat::Apply")


def test_piped_json_reads_the_same_in_any_code_page(korean):
    dump = korean / "null_owner-0000.dmp"
    name = next(GAME.glob("*.exe")).name
    renamed = "충" + name[1:]
    dump.write_bytes(dump.read_bytes().replace(name.encode("utf-16-le"), renamed.encode("utf-16-le")))
    for words in (["analyze", dump, "--json"], [dump, "--format", "jsonl"], [dump, "--format", "json"]):
        text = json.dumps(json.loads(run(*words).stdout.decode("ascii")), ensure_ascii=False)
        assert renamed in text


def test_wildcards_that_no_shell_expanded(tmp_path):
    folder = fill(tmp_path / "night [2]", null_owner=2, empty_squad=1)
    assert len(rows("*.dmp", cwd=folder)) == 3
    assert len(rows(folder / "null_*.dmp")) == 2
    assert len(rows("*/null_owner-000[1-9].dmp", cwd=tmp_path)) == 1
    (folder / "run.txt").write_text("LogGame: Error: no squad\n")
    report = json.loads(run("analyze", "empty*", "--log", "*.txt", "--json", cwd=folder).stdout)
    assert [log["name"] for log in report["logs"]] == ["run.txt"]
    assert b"3 paths match" in run("analyze", "*.dmp", cwd=folder, status=1).stderr


def test_a_home_folder_or_a_stray_quote_that_the_shell_left(tmp_path, monkeypatch):
    folder = fill(tmp_path / "my crashes", null_owner=1)
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(tmp_path))
    assert len(rows("~/my crashes")) == len(rows(f'{folder}"')) == 1


@pytest.mark.skipif(sys.platform != "win32", reason="needs drive letters")
def test_every_spelling_of_a_path(korean):
    whole = str(korean)
    for path in (whole.lower(), korean.as_posix(), whole[2:], korean.drive + KOREAN, f"\\\\?\\{whole}"):
        (row,) = rows(path, cwd=korean.parent)
        assert row["signature"].startswith("access violation | Combat::Apply"), path


@pytest.mark.skipif(sys.platform != "win32", reason="needs a disk that ignores letter case")
def test_a_file_named_in_other_letter_case_keeps_the_files_beside_it(tmp_path):
    folder = copy("array_check", tmp_path)
    for name in ("ueminidump.DMP", "CRASHCONTEXT.runtime-xml"):
        assert analyze(folder / name) == analyze(folder)
    folder = fill(tmp_path / "plain", null_owner=1)
    (folder / "run.log").write_text("LogGame: Error: no owner\n")
    assert [log.name for log in analyze(folder / "NULL_OWNER-0000.dmp").logs] == ["run.log"]


def test_a_path_of_over_260_characters(tmp_path):
    root = Path(f"\\\\?\\{tmp_path}") if os.name == "nt" else tmp_path
    deep = root.joinpath(*["Saved-Crashes-" * 4] * 5)
    shutil.copytree(GAME, deep / "build", ignore=shutil.ignore_patterns("*.dmp"))
    fill(deep, null_owner=1)
    (row,) = rows(root, "--symbols", root, "--save", "deep")
    assert row["signature"].startswith("access violation | Combat::Apply")
    assert b"Combat::Apply" in run("analyze", row["path"], "--symbols", root).stdout

import json
import subprocess
import sys
import zipfile

import jsonschema
import pytest

from scripts import report_schema
from tests.made import MadeDump
from tests.truth import case

DEMO = case("game/null_owner")


def run(*words):
    command = [sys.executable, "-m", "dumpcore", "analyze", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)


def test_the_page_leads_with_the_verdict_and_lists_the_true_frames():
    page = run(DEMO.dump).stdout
    assert "null" in page.splitlines()[0]
    for frame in DEMO.crashing_thread.stack_frames:
        assert frame.function is None or f"{frame.function}  {frame.file}:{frame.line}" in page
    assert "Physics" not in page
    assert "Physics" in run(DEMO.dump, "--all-threads").stdout


def test_the_json_fits_the_published_schema():
    published = report_schema.FILE.read_text(encoding="utf-8")
    assert published == report_schema.render(), "run python -m scripts.report_schema"
    report = json.loads(run(DEMO.dump, "--json", "--variables").stdout)
    jsonschema.validate(report, json.loads(published))
    assert report["threads"][0]["stack_frames"][0]["line"] == DEMO.crashing_thread.stack_frames[0].line


def test_a_name_in_a_dump_cannot_steer_the_terminal(tmp_path):
    made = MadeDump().module("[red]\x1b]0;x\x07게임.exe", 0x10000).thread(b"", rip=0x11000, rsp=8)
    (tmp_path / "x.dmp").write_bytes(bytes(made))
    result = run(tmp_path / "x.dmp")
    assert (result.returncode, "[red]" in result.stdout, "\x1b" in result.stdout) == (0, True, False)


def test_a_name_in_an_archive_cannot_steer_the_terminal(tmp_path):
    with zipfile.ZipFile(tmp_path / "night.zip", "w") as archive:
        for name in ("a\x1b[2J\u202e.dmp", "b.dmp"):
            archive.writestr(name, b"")
    said = run(tmp_path / "night.zip").stderr
    assert ("[2J" in said, said.strip().isprintable()) == (True, True)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["gone.dmp"], 1, "gone.dmp"),
        ([DEMO.folder], 1, "several dumps"),
        ([DEMO.dump, "--source-map", "no-equals-sign"], 2, "FROM=TO"),
        ([DEMO.dump, "--cdb", "sometimes"], 2, "sometimes"),
        ([], 2, "PATH"),
    ],
)
def test_a_failure_has_its_status_and_says_why_on_standard_error(words, status, said):
    result = run(*words)
    assert (result.returncode, result.stdout) == (status, "")
    assert said in result.stderr

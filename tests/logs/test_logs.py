import shutil

import pytest

import dumpcore
from dumpcore.intake import Log
from dumpcore.logs import Logs, entries
from dumpcore.logs.levels import rank
from tests.truth import case

DUMP = case("game/null_owner").dump


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("[2026.01.02-03.04.05:006][  7]LogNet: Error: lost", 2),
        ("[2026.01.02-03.04.05:006][  7]LogNet: Display: last error: none", 0),
        ("LogNet: Warning: ERROR 5", 1),
        ("2026-01-02 03:04:05 [error] lost", 2),
        ("03:04:05 ERROR net lost", 2),
        ("[123:456:0102/030405.006:FATAL:main.cc(7)] lost", 2),
        ('{"level":"error","text":"lost"}', 2),
        ("NullReferenceException: Object reference not set", 2),
        ("[WARN] slow", 1),
        ("0 errors, 0 warnings in ErrorHandler", 0),
    ],
)
def test_levels(line, expected):
    assert rank(line) == expected
    found = [bool(Logs([Log("a", line.encode())]).read(level=level).lines) for level in ("warning", "error")]
    assert found == [expected >= 1, expected >= 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_pages_give_every_line_once_in_any_encoding(encoding, newline):
    lines = [f"{'ERROR' if n % 7 == 0 else 'info'} {n} İ맵\U0001f480 {'x' * 150}" for n in range(1500)]
    logs = Logs([Log("a", newline.join(lines).encode(encoding))])
    for options, expected in [
        ({}, lines),
        ({"level": "error"}, lines[::7]),
        ({"contains": "INFO 14"}, [line for line in lines if "info 14" in line]),
    ]:
        found, before = [], None
        while not found or before:
            page, before = logs.read(before=before, limit=97, **options)
            found[:0] = page
        assert found == expected


def test_a_large_log_is_read_only_near_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "PAGE_REACH", 1 << 20)
    with (tmp_path / "large.log").open("wb") as file:
        file.write(b"ERROR early\n")
        file.seek(size := 1 << 26)
        file.write(b"\nERROR late\n")
    with dumpcore.Analyzer(cdb="never").open(DUMP, log_paths=[tmp_path / "large.log"]) as dump:
        assert dump.report.logs[0].last_errors == ["ERROR late"]
        lines, before = dump.logs.read(level="error")
        assert (lines, size - before < 2 << 20) == (["ERROR late"], True)
        assert dump.logs.read(level="error", before=100) == (["ERROR early"], None)


def test_the_report_has_the_last_different_errors(tmp_path):
    shutil.copy(DUMP, tmp_path)
    errors = [f"[03:04:{n:02}] ERROR number {min(n, 7)}" for n in range(12)]
    noise = "LogWindows: Error: [Callstack] 0x1 a.dll\nLogWindows: Error: \n"
    (tmp_path / "Game.LOG").write_text("\n".join([*errors, noise]))
    (log,) = dumpcore.analyze(tmp_path, log_paths=[tmp_path / "Game.LOG"]).logs
    assert (log.name, log.last_errors) == ("Game.LOG", [*errors[3:7], errors[-1]])


def test_among_several_dumps_each_has_only_its_namesake(tmp_path):
    for name in "abc":
        shutil.copy(DUMP, tmp_path / f"{name}.dmp")
    for name in ("a", "server"):
        (tmp_path / f"{name}.log").touch()
    assert [[log.name for log in dumpcore.analyze(tmp_path / f"{it}.dmp").logs] for it in "ab"] == [
        ["a.log"],
        [],
    ]


def test_a_log_that_cannot_be_read_is_a_warning(tmp_path):
    report = dumpcore.analyze(DUMP, log_paths=[tmp_path / "gone.log"])
    assert report.warnings[-1].startswith("The log gone.log cannot be read")

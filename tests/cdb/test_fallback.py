import os

import pytest
from minidump.minidumpfile import MinidumpFile

from dumpcore import Analyzer, analyze
from dumpcore.cdb.settings import find_cdb
from dumpcore.errors import RequestError
from tests.truth import case

CRASH = case("game/null_owner")
DUMP = CRASH.dump.read_bytes()
TRUE = CRASH.crashing_thread.stack_frames


def transcript(status="  (private pdb symbols)"):
    """What cdb prints for the crash when it can read the PDB."""
    lines = [f"rip={int(TRUE[0].address, 16):016x} rsp=000000000011f000", " # Child-SP RetAddr Call Site"]
    for index, frame in enumerate(TRUE):
        caller = int(TRUE[index + 1].address, 16) if index + 1 < len(TRUE) else 0
        columns = f"00000000`0011f000 {caller >> 32:08x}`{caller & 0xFFFFFFFF:08x}"
        site = f"game!{frame.function}+0x1 [{frame.file} @ {frame.line}]" if frame.function else "ntdll+0x1"
        lines.append(
            f"{index:02x} {'(Inline Function) --------`--------' if frame.inlined else columns}     {site}"
        )
    base = int(TRUE[0].address, 16) - int(TRUE[0].module_offset, 16)
    return "\n".join([*lines, f"{base:016x} {base + 0x10000:016x}   game     {status}", "quit:", ""])


def facts(frames):
    return [(frame.address, frame.function, frame.file, frame.line, frame.inlined) for frame in frames]


def test_cdbs_frames_are_merged_and_marked(cdb):
    cdb.play(transcript())
    report = analyze(DUMP)
    assert facts(report.stack_frames) == facts(TRUE)
    assert [frame.index for frame in report.stack_frames] == list(range(len(TRUE)))
    assert {frame.trust for frame in report.stack_frames if frame.module == "game.exe"} == {"cdb"}
    assert len(cdb.calls) == 1


@pytest.mark.parametrize("files", ["dump", "binaries"])
def test_a_frame_that_only_cdb_knows_has_no_variables(cdb, tmp_path, files):
    # The unknown address stands for a frame that dumpcore's own walk does not have.
    cdb.play(transcript().replace(f"`{int(TRUE[-2].address, 16) & 0xFFFFFFFF:08x}", "`00000010"))
    report = analyze(CRASH.copy(tmp_path, files).dump, variables=True)
    assert report.stack_frames[0].function == TRUE[0].function
    assert not any(frame.variables for frame in report.stack_frames)


@pytest.mark.parametrize(
    ("source", "mode", "runs"),
    [(DUMP, "auto", 1), (DUMP, "never", 0), (CRASH.dump, "auto", 0), (CRASH.dump, "always", 1)],
    ids=["unnamed", "never", "only-windows-unnamed", "always"],
)
def test_when_it_runs(cdb, source, mode, runs):
    analyze(source, cdb=mode)
    assert len(cdb.calls) == runs


def test_one_call_can_choose_its_own_mode(cdb):
    Analyzer(cdb="always").analyze(DUMP, cdb="never")
    assert not cdb.calls
    Analyzer(cdb="never").analyze(DUMP, cdb="always")
    assert len(cdb.calls) == 1


def test_dumpcores_own_names_are_kept(cdb):
    cdb.play(transcript().replace("Combat", "Other"))
    assert analyze(CRASH.dump, cdb="always") == analyze(CRASH.dump, cdb="never")


def test_no_path_reaches_the_command_line_and_korean_survives(cdb, tmp_path):
    folder = tmp_path / "크래시 $(x) & 'y'"
    dump = CRASH.copy(folder, "binaries").dump.rename(folder / "-c .shell x; q.dmp")
    (folder / "ntsd.ini").write_text(".shell x")
    cdb.play(transcript().replace("C:\\dev", "C:\\개발"))
    assert analyze(dump).stack_frames[0].file == "C:\\개발\\src\\game\\combat.cpp"
    (call,) = cdb.calls
    assert " ".join(call["arguments"]) == (
        "-noshell -nosqm -sicv -lines -netsyms:no -logou cdb.log "
        "-c .cordll -d; .ecxr; r; kn 0x100; lm; q -z dump.dmp"
    )
    assert call["files"] == ["dump.dmp"]
    assert call["environment"]["_NT_SYMBOL_PATH"] == str(folder)


def test_a_folders_name_cannot_add_a_place_to_search(cdb, tmp_path, monkeypatch):
    monkeypatch.setenv("_NT_DEBUGGER_EXTENSION_PATH", str(tmp_path))
    analyze(CRASH.copy(tmp_path / "a;b", "binaries").dump)
    environment = cdb.calls[0]["environment"]
    assert environment["_NT_SYMBOL_PATH"] == "."
    assert "_NT_DEBUGGER_EXTENSION_PATH" not in environment


def test_cdb_sees_no_recorded_path(cdb):
    names = [module.module for module in analyze(DUMP).modules]
    seen = (cdb.home / "seen.dmp").read_bytes()
    assert [module.name for module in MinidumpFile.parse_bytes(seen).modules.modules] == names
    assert b"\\game.pdb" in DUMP
    assert b"\\game.pdb" not in seen
    assert facts(analyze(seen, symbols=[CRASH.folder], cdb="never").stack_frames) == facts(TRUE)


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        ({"log": None, "stdout": "Could not open dump file", "status": 2}, "Could not open dump file"),
        ({"log": ""}, "it wrote nothing"),
        ({"log": "rip=", "sleep": 60}, "stopped after 1 s"),
    ],
    ids=["fails", "silent", "hangs"],
)
def test_a_failure_leaves_the_native_result_and_a_warning(cdb, monkeypatch, plan, said):
    if "sleep" in plan:
        monkeypatch.setenv("DUMP_MCP_ANALYZE_TIMEOUT_SECONDS", "1")
    cdb.play(**plan)
    report = analyze(DUMP)
    assert report.threads == analyze(DUMP, cdb="never").threads
    assert said in report.warnings[-1]


def test_what_came_before_the_deadline_is_used(cdb, monkeypatch):
    cdb.play("\n".join(transcript().splitlines()[:4]), sleep=600)
    # On a busy machine the stand-in may not have started by the first deadline.
    for seconds in (2, 30):
        monkeypatch.setenv("DUMP_MCP_ANALYZE_TIMEOUT_SECONDS", str(seconds))
        if (report := analyze(DUMP)).stack_frames[0].function:
            break
    assert report.stack_frames[0].function == "Combat::Apply"
    assert any("cdb was stopped" in warning for warning in report.warnings)


@pytest.mark.parametrize("path", ["cdb.exe", "{}/absent.exe"])
def test_a_wrong_path_is_a_warning(tmp_path, monkeypatch, path):
    monkeypatch.setenv("DUMP_MCP_CDB_PATH", path.format(tmp_path))
    assert "cdb was not run" in analyze(DUMP).warnings[-1]


def test_a_wrong_mode_is_refused():
    with pytest.raises(RequestError, match="auto, always or never"):
        analyze(DUMP, cdb="sometimes")


def test_where_cdb_is_sought(tmp_path, monkeypatch):
    for name in ("ProgramFiles(x86)", "ProgramFiles", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PATH", os.pathsep.join([".", str(tmp_path / "bin")]))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cdb.exe").touch()
    assert analyze(DUMP).warnings == []
    assert "not found" in analyze(DUMP, cdb="always").warnings[-1]
    for place in ("Microsoft/WindowsApps/cdbX64.exe", "Windows Kits/10/Debuggers/x64/cdb.exe", "bin/cdb.exe"):
        (tmp_path / place).parent.mkdir(parents=True)
        (tmp_path / place).touch()
        assert find_cdb() == tmp_path / place


REAL = find_cdb()


@pytest.mark.skipif(REAL is None, reason="no cdb on this machine")
def test_a_real_cdb_agrees_with_the_truth():
    from dumpcore.cdb.session import run_cdb
    from dumpcore.cdb.transcript import parse

    analyzer = Analyzer([CRASH.folder], cdb="never")
    _, output = run_cdb(REAL, DUMP, analyzer.analyze(DUMP), analyzer.finder.places, 120)
    found = [(hex(frame.address), call.function) for frame in parse(output) for call in frame.calls]
    expected = [(frame.address, frame.function) for frame in TRUE if frame.function]
    assert found[: len(expected)] == expected, output

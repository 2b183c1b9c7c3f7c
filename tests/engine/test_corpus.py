"""Dumps that real Windows wrote, beside their index and an independent reader."""

import json
import logging
from pathlib import PureWindowsPath

import pytest
from minidump.minidumpfile import MinidumpFile

import dumpcore


@pytest.fixture(scope="module")
def reports(corpus):
    entries = [entry for entry in json.loads((corpus / "index.json").read_bytes()) if "arch" in entry]
    assert len(entries) >= 20
    return [(entry, dumpcore.analyze(corpus / entry["file"], cdb="never")) for entry in entries]


def test_every_dump_has_the_facts_of_the_index(reports):
    for entry, report in reports:
        thread = report.exception and report.threads[report.crashing_thread].os_thread_id
        assert entry == entry | {
            "arch": report.system.arch,
            "os": report.system.os,
            "wow64": report.system.wow64,
            "threads": len(report.threads),
            "modules": len(report.modules),
            "exception_code": report.exception and report.exception.code.lower(),
            "exception_os_thread_id": thread,
        }


def test_lists_and_memory_agree_with_the_minidump_package(corpus, reports, caplog):
    caplog.set_level(logging.CRITICAL)
    for entry, report in reports:
        content = (corpus / entry["file"]).read_bytes()
        theirs = MinidumpFile.parse_bytes(content)
        mask = 2**32 - 1 if entry["arch"] == "x86" else 2**64 - 1
        assert [it.os_thread_id for it in report.threads] == [it.ThreadId for it in theirs.threads.threads]
        assert [(it.module, int(it.base, 16), it.size) for it in report.modules] == [
            (PureWindowsPath(it.name).name, it.baseaddress & mask, it.size) for it in theirs.modules.modules
        ]
        unloaded = theirs.unloaded_modules.modules if theirs.unloaded_modules else []
        assert [it.module for it in report.unloaded_modules] == [
            PureWindowsPath(it.name).name for it in unloaded
        ]
        with dumpcore.Analyzer(cdb="never").open(content) as dump:
            for part in (theirs.memory_segments or theirs.memory_segments_64).memory_segments[::7]:
                expected = content[part.start_file_address :][: part.size]
                assert dump.read_memory(part.start_virtual_address & mask, part.size) == expected


def test_dumps_have_ids_of_their_own(reports):
    assert len({report.dump_id for _, report in reports}) == len(reports)


def test_a_debuggers_break_is_a_snapshot_and_the_programs_own_is_a_crash(reports):
    kinds = {entry["file"]: report.kind for entry, report in reports}
    assert (
        kinds["syzygy/notepad-small-32bit.dmp"] == kinds["breakpad/tiny-exe-with-cet-xsave.dmp"] == "snapshot"
    )
    assert kinds["dump-analysis-mcp/sample-2/CppConsoleApplication.dmp"] in ("crash", "assert")


def test_thread_names_and_crashpad_annotations_are_read(corpus, reports):
    by_file = {entry["file"]: report for entry, report in reports}
    names = [thread.name for thread in by_file["breakpad/thread_name_list.dmp"].threads if thread.name]
    assert "main thread" in names
    annotations = by_file["rust-minidump/stability-report.dmp"].annotations
    content = (corpus / "rust-minidump/stability-report.dmp").read_bytes()
    assert all(key.encode() + b"\0" in content for key in annotations)


def test_no_guessed_frame_lies_in_memory_that_could_not_run(corpus, reports, caplog):
    caplog.set_level(logging.CRITICAL)
    checked = 0
    for entry, report in reports:
        listed = MinidumpFile.parse_bytes((corpus / entry["file"]).read_bytes()).memory_info
        code = [it for it in (listed.infos if listed else []) if "EXECUTE" in str(it.Protect)]
        for frame in (frame for thread in report.threads for frame in thread.stack_frames):
            if code and frame.trust == "scan":
                checked += 1
                assert any(0 <= int(frame.address, 16) - it.BaseAddress < it.RegionSize for it in code)
    assert checked > 50

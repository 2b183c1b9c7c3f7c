import re

import pytest

import dumpcore
from tests.truth import cases

# The truth leaves out one of Wine's frames between its dispatcher and RaiseException.
CASES = [case for case in cases("*-x86*/*") if case.dump.stem != "cpp_exception_terminate"]


@pytest.mark.parametrize("files", ["all", "pdb"])
@pytest.mark.parametrize("folder", sorted({case.folder.name for case in CASES}))
def test_stacks_and_names_with_no_system_dlls(folder, files, tmp_path):
    wrong = total = 0
    analyzer = dumpcore.Analyzer()
    for case in (case for case in CASES if case.folder.name == folder):
        report = analyzer.analyze(case.copy(tmp_path, files).dump)
        score = case.score(report)
        wrong, total = wrong + score[0], total + score[1]
        for true, found in zip(case.threads, report.threads, strict=True):
            names = {(int(it.address, 16), it.function) for it in true.stack_frames if it.function}
            for frame in found.stack_frames:
                address = int(frame.address, 16)
                assert (address, frame.function) in names or address not in dict(names)
    assert wrong <= (0 if files == "all" else total / 100)


def test_breakpads_own_walk_of_a_windows_xp_crash(corpus):
    listing = (corpus / "breakpad/minidump2.stackwalk.out").read_text()
    expected = re.findall(r"^ \d  (\S+)!(.+?) (?:\[\S+ : (\d+) .*|\+ \w+)\n +eip = (\w+)", listing, re.M)
    symbols = [corpus / "rust-minidump/symbols", corpus / "breakpad/symbols"]
    thread = dumpcore.analyze(corpus / "rust-minidump/test.dmp", symbols=symbols).threads[0]
    assert len(expected) == 4
    assert [(it.module, it.function, it.line, int(it.address, 16)) for it in thread.stack_frames] == [
        (module, function, int(line) if line else None, int(address, 16))
        for module, function, line, address in expected
    ]
    assert [it.trust for it in thread.stack_frames] == ["context", *["unwind_info"] * 3]
    assert thread.walk_end == "thread_start"


@pytest.mark.parametrize("name", ["breakpad/thread_name_list.dmp", "syzygy/use-after-free.dmp"])
def test_every_thread_of_a_windows_dump_reaches_its_start(corpus, name):
    for thread in dumpcore.analyze(corpus / name).threads:
        modules = [frame.module.lower() for frame in thread.stack_frames]
        assert modules[-3:] == ["kernel32.dll", "ntdll.dll", "ntdll.dll"]
        assert thread.walk_end == "thread_start"
        # Only a system stub, which has no frame, is left by anything but a frame pointer.
        assert {frame.trust for frame in thread.stack_frames[2:]} == {"frame_pointer"}

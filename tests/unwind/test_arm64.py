"""Stops an emulated ARM64 program before each of its instructions, and walks a dump of it."""

import functools
import shutil

import pytest

import dumpcore
from scripts.fixtures.emulator import Emulator
from tests.truth import FIXTURES, addresses, differences


@functools.cache
def stops(flavour, function):
    emulator = Emulator(FIXTURES / f"arm64/{flavour}.dll")
    return emulator.run(emulator.exports[function])


def analyzer_with(folder, flavour, *suffixes):
    for suffix in suffixes:
        shutil.copy(FIXTURES / f"arm64/{flavour}.{suffix}", folder)
    return dumpcore.Analyzer(symbols=[folder])


@pytest.mark.parametrize(
    ("flavour", "function"),
    [("unchained", "RunCompiled"), ("signed", "RunCompiled"), ("signed", "RunWritten")],
)
def test_the_binary_gives_the_exact_stack_at_every_instruction(flavour, function, tmp_path):
    analyzer = analyzer_with(tmp_path, flavour, "dll")
    assert max(len(stop.stack) for stop in stops(flavour, function)) > 12
    for stop in stops(flavour, function):
        (thread,) = analyzer.analyze(stop.dump).threads
        assert addresses(thread) == stop.stack
        assert {frame.trust for frame in thread.stack_frames[1:-1]} == {"unwind_info"}
        assert thread.walk_end == "thread_start"


def test_a_callers_registers_are_restored_at_every_instruction(tmp_path):
    analyzer = analyzer_with(tmp_path, "signed", "dll")
    for stop in stops("signed", "RunWritten"):
        with analyzer.open(stop.dump) as dump:
            assert {name: dump.address_of(f"@{name}", 0, 1) for name in stop.kept} == stop.kept


@pytest.mark.parametrize(
    ("flavour", "suffixes"), [("signed", ()), ("signed", ("pdb",)), ("unchained", ("pdb",))]
)
def test_stacks_without_the_binary(flavour, suffixes, tmp_path):
    analyzer = analyzer_with(tmp_path, flavour, *suffixes)
    sample = stops(flavour, "RunCompiled")[::3]
    wrong = sum(differences(stop.stack, addresses(analyzer.analyze(stop.dump).threads[0])) for stop in sample)
    assert wrong <= sum(len(stop.stack) for stop in sample) / 200


def test_frames_are_named_and_the_cpu_is_reported(tmp_path):
    deepest = max(stops("signed", "RunCompiled"), key=lambda stop: len(stop.stack))
    report = analyzer_with(tmp_path, "signed", "dll", "pdb").analyze(deepest.dump)
    names = [frame.function for frame in report.threads[0].stack_frames if not frame.inlined]
    assert report.system.arch == "arm64"
    assert names[-8:-2] == ["Aligned", "Alloca", "Large", "SavedRegisters", "Plain", "RunCompiled"]

"""x64 stacks beside the truth that the fixtures' programs recorded."""

import pefile
import pytest

import dumpcore
from tests.truth import addresses, case, cases, unfolded

APART = ("studio-opt", "tracker-debug")
X64 = [each for each in cases() if each.truth["arch"] == "x64" and each.folder.name not in APART]


def program_frames(frames, folder):
    own = {file.name for file in folder.iterdir()}
    return [(it.address, it.function, it.file, it.line, it.inlined) for it in frames if it.module in own]


@pytest.mark.parametrize("each", [*cases("shapes-x64/*"), *cases("game/*")], ids=str)
def test_with_its_binaries_every_frame_of_the_crashed_program_is_right(each):
    report = dumpcore.analyze(each.dump)
    if each.crashing_thread and not report.threads[report.crashing_thread].folds:
        true = each.crashing_thread.stack_frames
        assert program_frames(report.stack_frames, each.folder) == program_frames(true, each.folder)
    assert report.crashing_thread == (each.truth["crashing_thread"] or 0)
    assert {thread.walk_end for thread in report.threads} == {"thread_start"}
    for thread, true in zip(report.threads, each.threads, strict=True):
        assert (thread.os_thread_id, thread.name) == (true.os_thread_id, true.name)
        assert thread.cpu_user_time_seconds == pytest.approx(true.cpu_user_time_seconds)


def score(chosen, files, scratch):
    """The wrong frames and the true ones."""
    wrong = total = 0
    analyzers = {}
    for each in chosen:
        if max(len(addresses(thread)) for thread in each.threads) <= 256:
            if each.folder not in analyzers:
                analyzers[each.folder] = dumpcore.Analyzer(
                    each.copy(scratch / each.folder.name, files).folder
                )
            found = each.score(analyzers[each.folder].analyze(each.dump.read_bytes()))
            wrong, total = wrong + found[0], total + found[1]
    return wrong, total


@pytest.mark.parametrize(("files", "most_wrong"), [("all", 0.005), ("pdb", 0.008), ("dump", 0.1)])
def test_few_frames_are_wrong_with_no_system_dlls(files, most_wrong, tmp_path):
    wrong, total = score(X64, files, tmp_path)
    assert total > 3000
    assert wrong / total <= most_wrong


@pytest.mark.parametrize(("files", "most_wrong"), [("all", 0.01), ("pdb", 0.02)])
def test_few_frames_are_wrong_in_a_program_that_no_weight_is_fitted_to(files, most_wrong, tmp_path):
    wrong, total = score(cases("studio-opt/*"), files, tmp_path)
    assert total > 600
    assert wrong / total <= most_wrong


def test_a_pointer_to_a_function_is_not_taken_for_a_caller(tmp_path):
    crash = case("game/null_owner_contact")
    true = addresses(crash.crashing_thread)
    frames = crash.crashing_thread.stack_frames
    caller = frames[-3]
    offsets = [int(it.module_offset, 16) for it in frames if it.module == caller.module]
    with pefile.PE(crash.folder / caller.module) as binary:
        spans = [
            range(it.struct.BeginAddress, it.struct.EndAddress) for it in binary.DIRECTORY_ENTRY_EXCEPTION
        ]
    entries = [span.start for span in spans if any(offset in span for offset in offsets)]
    analyzer = dumpcore.Analyzer(crash.copy(tmp_path, "pdb").folder)
    assert len(entries) > 3
    for entry in entries:
        pointer = true[-3] - int(caller.module_offset, 16) + entry
        dump = crash.dump.read_bytes().replace(true[-3].to_bytes(8, "little"), pointer.to_bytes(8, "little"))
        report = analyzer.analyze(dump)
        found = addresses(report.threads[report.crashing_thread])
        assert pointer not in found
        assert found[:2] == true[:2]


@pytest.mark.parametrize("files", ["all", "pdb"])
def test_the_leftovers_in_each_frame_of_a_recursion_are_not_chained(files, tmp_path):
    # Every level has called _snprintf, and the last one overflowed inside it.
    overflow = case("tracker-debug/routing_loop-0").copy(tmp_path, files)
    wrong, total = overflow.score(dumpcore.analyze(overflow.dump))
    assert wrong <= 2 < 150 < total


@pytest.mark.parametrize(
    ("files", "trust"), [("all", "unwind_info"), ("pdb", "frame_size"), ("dump", "scan")]
)
def test_each_frame_says_how_it_was_found(files, trust, tmp_path):
    frames = dumpcore.analyze(case("game/null_owner").copy(tmp_path, files).dump).stack_frames
    assert frames[0].trust == "context"
    assert {frame.trust for frame in frames[1:] if frame.module == "game.exe"} == {trust}


@pytest.mark.parametrize("name", ["overflow_direct", "overflow_mutual"])
@pytest.mark.parametrize("files", ["all", "pdb"])
def test_an_overflow_is_folded_and_keeps_both_ends(name, files, tmp_path):
    overflow = case(f"shapes-x64/{name}").copy(tmp_path, files)
    report = dumpcore.analyze(overflow.dump)
    thread = report.threads[report.crashing_thread]
    assert len(thread.stack_frames) < 100 < len(addresses(overflow.crashing_thread))
    assert unfolded(thread) == addresses(overflow.crashing_thread)


@pytest.mark.parametrize("files", ["all", "pdb", "dump"])
def test_a_call_through_null_shows_its_caller(files, tmp_path):
    null_call = case("shapes-x64/null_call").copy(tmp_path, files)
    found = addresses(dumpcore.analyze(null_call.dump).threads[0])
    assert found[:2] == addresses(null_call.crashing_thread)[:2]
    assert found[0] == 0


def test_the_crashed_thread_starts_at_the_fault_and_its_own_registers_are_kept_too():
    crash = case("game/null_owner")
    report = dumpcore.analyze(crash.dump)
    assert report.registers["rip"] == crash.crashing_thread.stack_frames[0].address
    assert report.thread_registers["rip"] == crash.crashing_thread.handler_frames[0].address

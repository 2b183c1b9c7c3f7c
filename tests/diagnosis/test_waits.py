"""Wait chains, on the fixtures and on waits laid out as Windows lays them out."""

import struct

import pytest

import dumpcore
from tests.diagnosis.editing import Edited
from tests.truth import cases

WAIT_FOR_OBJECT, WAIT_FOR_ALERT = 0x4, 0x1D0
FIRST, SECOND = 0x5000_0000, 0x5000_1000


def critical_section(owner, waiters=1):
    return struct.pack("<qiiQQQ", -1, -2 - 4 * waiters, 1, owner, (1 << 64) - 1, 0)


def std_mutex(owner):
    locked_with_waiters = 0x11F000 | 3
    return struct.pack("<I4x8xQ48xii", 2, locked_with_waiters, owner, 1)


def waits(dump):
    with dump.open() as opened:
        chains = opened.wait_chains()
    return {thread: wait for wait in chains.waits for thread in wait.thread_ids}, chains


@pytest.fixture
def bank():
    return Edited("findings-x64-opt/deadlock_normal")


@pytest.mark.parametrize("case", cases("findings-*/deadlock_full"), ids=str)
def test_threads_are_grouped_and_the_cycle_comes_first(case):
    names = [thread.name for thread in case.threads]
    with dumpcore.Analyzer().open(case.dump) as dump:
        chains = dump.wait_chains()
    assert [[names[thread] for thread in cycle] for cycle in chains.cycles] == [["Teller", "Auditor"]]
    edges = [(names[it.thread_ids[0]], it.name, names[it.owner], it.edge) for it in chains.waits[:2]]
    assert edges == [("Teller", "ledger", "Auditor", "proven"), ("Auditor", "accounts", "Teller", "proven")]
    groups = [[names[thread] for thread in wait.thread_ids] for wait in chains.waits]
    assert ["Worker 1", "Worker 2"] in groups
    assert sorted(name for group in groups for name in group) == sorted(names)


@pytest.mark.parametrize(
    ("lock", "waited_on", "primitive"),
    [(critical_section, 8, "critical_section"), (std_mutex, 16, "std_mutex")],
)
@pytest.mark.parametrize("symbols", [True, False])
def test_the_waits_argument_leads_to_the_owner(bank, lock, waited_on, primitive, symbols):
    (teller, teller_id), (auditor, auditor_id) = bank.thread("Teller"), bank.thread("Auditor")
    for thread, address, owner in ((teller, FIRST, auditor_id), (auditor, SECOND, teller_id)):
        bank.set_system_call(thread, WAIT_FOR_ALERT, address + waited_on)
        bank.write(address, lock(owner))
    assert [(it.kind, it.confidence) for it in bank.findings(symbols=symbols)] == [("deadlock", "proven")]
    wait = waits(bank)[0][teller]
    assert (wait.primitive, wait.address, wait.owner) == (primitive, hex(FIRST), auditor)


def test_handle_data_joins_mutexes_and_threads(bank):
    (main, _), (first, first_id), (second, second_id) = map(bank.thread, ("Main", "Worker 1", "Worker 2"))
    for thread, handle in ((main, 0x10), (first, 0x14), (second, 0x18), (bank.thread("Idle")[0], 0x1C)):
        bank.set_system_call(thread, WAIT_FOR_OBJECT, handle)
    with bank.open() as dump:
        process = dump.report.process_id
    bank.set_handles(
        [
            (0x10, "Thread", 1, struct.pack("<I4xQQQQii", 0x103, 0, process, first_id, 0xFF, 8, 0)),
            (0x14, "Mutant", 3, struct.pack("<QQ", process, second_id)),
            (0x18, "Mutant", 3, struct.pack("<QQ", process, first_id)),
            (0x1C, "Mutant", 3, struct.pack("<QQ", process + 4, first_id)),
        ]
    )
    by_thread, chains = waits(bank)
    assert (chains.cycles, chains.chains) == ([[first, second]], [[main, first]])
    assert [by_thread[thread].primitive for thread in (main, first)] == ["thread", "mutex"]
    assert by_thread[bank.thread("Idle")[0]].owner is None
    assert bank.findings()[0].kind == "deadlock"


def held_by(name):
    dump = Edited("findings-x64-opt/hang")
    dump.set_system_call(0, WAIT_FOR_ALERT, FIRST + 8)
    dump.write(FIRST, critical_section(dump.thread(name)[1] if name else 0x7770))
    return dump


def test_a_blocked_owner_is_the_cause():
    (finding,) = held_by("Downloader").findings()
    assert finding.kind == "hang"
    assert "because thread 4 (Downloader) waits on a handle in `Download`" in finding.summary


def test_a_lock_whose_owner_has_gone():
    assert held_by(None).findings()[0].summary.endswith("the thread that holds it has exited.")


def test_a_lock_whose_owner_is_running_is_no_finding():
    dump = held_by("Downloader")
    thread, _ = dump.thread("Downloader")
    running = next(it for it in dump.case.threads[thread].stack_frames if it.function == "Download")
    dump.set_registers(thread, rip=int(running.address, 16))
    assert dump.findings() == []


def test_a_wait_with_a_time_limit_is_no_finding():
    dump = Edited("findings-x64-opt/hang_event")
    limit = dump.register("rsp", 0) + 0x30
    dump.set_system_call(0, WAIT_FOR_OBJECT, 0x10)
    assert [finding.kind for finding in dump.findings()] == ["hang"]
    dump.write(limit, struct.pack("<q", -16 * 10_000))
    dump.set_registers(0, rbx=limit)
    assert dump.findings() == []


def test_a_hang_that_windows_reported_is_a_finding_even_in_a_running_thread():
    dump = Edited("findings-x64-opt/null_argument")
    dump.set_exception(0xCFFFFFFF)
    (finding,) = dump.findings()
    assert finding.summary.startswith("Hang: thread 0 (Main) is running in `ReadRpm`")

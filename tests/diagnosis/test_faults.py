"""Faults that Windows reports and the fixtures do not hold."""

import struct
import subprocess
import sys

import pytest

from dumpcore.diagnosis.texts import literal
from tests.diagnosis.editing import MEMORY_INFO, Edited
from tests.truth import case

ACCESS_VIOLATION, FAIL_FAST, THROW = 0xC0000005, 0xC0000409, 0xE06D7363
READ, WRITE, UNRECORDED = 0, 1, (1 << 64) - 1


def fault(code, exception, **registers):
    dump = Edited("findings-x64-opt/null_argument")
    dump.set_code(code)
    dump.set_exception(*exception)
    dump.set_registers(**registers)
    return dump


@pytest.mark.parametrize(
    ("code", "access", "registers", "kinds", "words"),
    [
        # mov eax, [rcx-8]
        ("8b41f8", (READ, (1 << 64) - 8), {"rcx": 0}, ["null_dereference"], "Read of null - 0x8"),
        # mov eax, [rcx+rdx*4]
        ("8b0491", (READ, 0x40000), {"rcx": 0, "rdx": 0x10000}, ["null_dereference"], "null + 0x40000"),
        # mov eax, [rcx+rdx], where the second register is the pointer
        (
            "8b0411",
            (READ, 0x7000_0040),
            {"rcx": 0, "rdx": 0x7000_0040},
            ["access_violation"],
            "cannot be read",
        ),
        # mov [rcx+8], eax
        ("894108", (WRITE, 0x812B), {"rcx": 0x8123}, ["poison_value"], "used after `delete`"),
        ("894108", (READ, UNRECORDED), {"rcx": 0xCCCCCCCCCCCCCCCC}, ["poison_value"], "Write to 0xccc"),
        (
            "894108",
            (READ, UNRECORDED),
            {"rcx": int.from_bytes(b"overrun!", "little")},
            ["poison_value"],
            '"overrun!"',
        ),
        (
            "894108",
            (READ, UNRECORDED),
            {"rcx": 0x0010_7FF6_1DD0_1000},
            ["poison_value", "bit_flip"],
            "bit 52",
        ),
        # call rax
        ("ffd0", (READ, UNRECORDED), {"rax": 0xDDDDDDDDDDDDDDDD}, ["poison_value"], "Jump to 0xddd"),
        # movaps xmm0, [rcx]
        ("0f2801", (READ, UNRECORDED), {"rcx": 0x11F008}, ["access_violation"], "not aligned to 16 bytes"),
        # mov rax, gs:[0x30] is no read of null + 0x30
        ("65488b042530000000", (READ, UNRECORDED), {}, ["access_violation"], "did not record"),
    ],
)
def test_access_violations(code, access, registers, kinds, words):
    findings = fault(code, (ACCESS_VIOLATION, *access), **registers).findings(symbols=False)
    assert [finding.kind for finding in findings] == kinds
    assert words in " ".join(line for it in findings for line in (it.summary, *it.evidence))


def test_the_list_of_pages_says_what_was_there():
    dump = fault("8901", (ACCESS_VIOLATION, WRITE, 0x5000_0010), rcx=0x5000_0010)
    committed, read_only = 0x1000, 0x2
    page = struct.pack("<QQI4xQIII4x", 0x5000_0000, 0x5000_0000, 4, 0x1000, committed, read_only, 0x20000)
    dump.set_stream(MEMORY_INFO, struct.pack("<IIQ", 16, 48, 1) + page)
    assert dump.findings()[0].summary.startswith("Write to 0x50000010, a read-only page")


@pytest.mark.parametrize(
    ("code", "exception", "kind", "words"),
    [
        ("c5fdfec1", (0xC000001D,), "illegal_instruction", "it needs AVX2"),
        ("f4", (0xC0000096,), "illegal_instruction", "only the kernel"),
        ("06", (0xC000001D,), "illegal_instruction", "not code"),
        ("8b01", (0xC0000006, READ, 0x5000_0000, 0xC000020C), "exception", "STATUS_CONNECTION_DISCONNECTED"),
        ("90", (0xE0434352, 0xFFFFFFFF80070002), "exception", "ERROR_FILE_NOT_FOUND (0x80070002)"),
        ("90", (0x80004005,), "exception", "E_FAIL (0x80004005)"),
        ("90", (0x887A0005,), "exception", "DXGI_ERROR_DEVICE_REMOVED"),
        ("cd29", (FAIL_FAST, 10), "fail_fast", "Control Flow Guard"),
        ("cd29", (FAIL_FAST,), "fail_fast", "buffer on the stack was overrun"),
        ("90", (0x40000015,), "fail_fast", "aborted"),
        ("cd2c", (0xC0000420,), "assertion", "Assertion failed in `ReadRpm`"),
        ("90", (0xE0000008, 3 << 30), "out_of_memory", "3,072 MiB"),
        ("90", (THROW,), "cpp_exception", "Uncaught C++ exception"),
    ],
)
def test_other_exceptions(code, exception, kind, words):
    (finding,) = fault(code, exception).findings()
    assert finding.kind == kind
    assert words in finding.summary


def test_a_code_of_the_programs_own_is_not_named():
    assert fault("90", (0x103,)).findings() == []


def test_a_return_to_null_is_not_called_a_call():
    dump = Edited("findings-x64-opt/null_call")
    dump.write(dump.register("rsp"), bytes(8))
    assert dump.findings()[0].summary == "Jump or return to 0x0."


def test_the_heap_says_what_it_found():
    dump = Edited("findings-x64-opt/heap_corruption")
    dump.set_exception(0xC0000374, 0x5000_0000)
    block_not_busy = 8
    dump.write(0x5000_0000, struct.pack("<IIIxxxxQQ", 2, 0x6D0, block_not_busy, 0xFA0000, 0xFA0370))
    (finding,) = dump.findings()
    assert "freed twice" in finding.summary
    assert "The block is at 0xfa0370." in finding.evidence


def test_a_fault_inside_the_heap_is_corruption_and_not_the_callers_null():
    dump = Edited("findings-x64-opt/heap_corruption")
    dump.set_exception(ACCESS_VIOLATION, READ, 8)
    assert [(it.kind, it.confidence) for it in dump.findings()] == [("heap_corruption", "likely")]


@pytest.mark.parametrize("symbols", [True, False])
def test_the_record_of_an_exception_caught_earlier_does_not_explain_an_abort(symbols):
    dump = Edited("findings-x64-opt/abort")
    record = struct.pack(
        "<IIQQI4x4Q", THROW, 1, 0, 0, 4, 0x19930520, 0x11FCC8, 0x7FF61DD04FD0, 0x7FF61DD00000
    )
    with dump.open() as opened:
        holder = stack_pointers(opened)["RunRaised"]
    dump.write(holder, record)
    assert [finding.kind for finding in dump.findings(symbols=symbols)] == ["fail_fast"]


def stack_pointers(dump):
    """Each named frame's stack pointer."""
    frames = (frame for frame in dump.report.stack_frames if frame.function)
    return {it.function: int(dump.evaluate("@rsp", frame=it.index).value, 0) for it in frames}


def test_an_assertion_that_was_printed_to_a_pipe_is_read_from_its_call():
    dump = Edited("findings-x64-opt/assertion")
    dump.data = dump.data.replace("Assertion failed".encode("utf-16-le"), bytes(32))
    assert dump.findings()[0].summary.startswith('Assertion "index < count" failed in `SeatAt`')


def test_a_message_stays_one_line_of_text():
    dump = Edited("findings-x64-opt/cpp_exception_stack")
    dump.data = dump.data.replace(b"includes nest", b"\x1b[2J\r\n\xffs nest")
    assert dump.findings()[0].summary.endswith(': "[2J \ufffds nest 33 deep".')


@pytest.mark.parametrize(
    ("symbol", "text"),
    [
        ("??_C@_0BO@PFKOHNJC@vector?5subscript?5out?5of?5range@", "vector subscript out of range"),
        ("??_C@_13LBAGMAIH@?$AA?6@", "\n"),
        ("??_C@_1EA@NFKNIFJP@?$AAR?$AAu?$AAn?$AA?9?$AAT?$AAi?$AAm?$AAe@", "Run-Time..."),
        ("?g_leader@@3PEAUCar@@EA", None),
    ],
)
def test_a_literal_is_read_from_its_name(symbol, text):
    assert literal(symbol) == text


def test_only_the_rules_for_the_exception_are_loaded():
    code = "import sys, dumpcore; dumpcore.analyze(sys.argv[1]); print(*sys.modules)"
    dump = case("findings-x64-opt/divide_by_zero").dump
    loaded = subprocess.run(
        [sys.executable, "-c", code, dump], capture_output=True, text=True, check=True
    ).stdout
    rules = [name for name in loaded.split() if name.startswith("dumpcore.diagnosis.rules.")]
    assert rules == ["dumpcore.diagnosis.rules.divide_by_zero"]
    assert "capstone" not in loaded

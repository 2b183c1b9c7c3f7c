"""Breakpad's `STACK WIN` and `STACK CFI` records, over a stack that is laid out by hand."""

import struct
from pathlib import Path, PureWindowsPath

import pytest

import dumpcore
from scripts.fixtures.capture import Capture, Context, Module, Thread
from scripts.fixtures.images import Image
from scripts.fixtures.minidump import write_minidump

BASE, SP = 0x40_0000, 0x10_0000
LEFTOVER, CALLER, KEPT = BASE + 0x3004, BASE + 0x2014, 0x1234
# A word's format; a CONTEXT's flags and where they lie; and where its ip, sp and frame pointer lie.
CPUS = {
    "x86": ("I", 0x1_0003, 0, (0xB8, 0xC4, 0xB4)),
    "x64": ("Q", 0x10_0003, 0x30, (0xF8, 0x98, 0xA0)),
    "arm64": ("Q", 0x40_0003, 0, (0x108, 0x100, 0xF0)),
}


def dump_of(arch):
    """The frame pointer points at the third word of the stack, and the return address is the sixth."""
    word, flags, flags_at, offsets = CPUS[arch]
    stack = struct.pack(f"<8{word}", 0, LEFTOVER, 0, LEFTOVER, KEPT, CALLER, 0, 0)
    record = bytearray(0x4D0)
    struct.pack_into("<I", record, flags_at, flags)
    for offset, value in zip(offsets, (BASE + 0x1020, SP, SP + 2 * struct.calcsize(word)), strict=True):
        struct.pack_into(f"<{word}", record, offset, value)
    image = Image(Path(), 0x8000, 0, 1, b"RSDS" + bytes([0x11] * 16) + b"\1\0\0\0app.pdb\0", False)
    thread = Thread(4, 0, SP + len(stack), 0, 0, None, [Context(bytes(record), 0, SP, 0)])
    modules = [Module(BASE, PureWindowsPath("C:/app/app.exe"), image)]
    return write_minidump(Capture(arch, threads=[thread], modules=modules, memory={SP: stack}), 1_790_000_000)


def opened(folder, arch, records):
    lines = [f"MODULE windows {arch} {'1' * 33} app.pdb", "FUNC 1000 100 0 Inner", "FUNC 2000 100 0 Outer"]
    (folder / "app.sym").write_text("\n".join([*lines, records, ""]))
    return dumpcore.Analyzer(symbols=[folder]).open(dump_of(arch))


WIN = "STACK WIN 4 1000 100 0 0 0 4 10 0 1 "
CFI = "STACK CFI INIT 1000 100 "


@pytest.mark.parametrize(
    ("arch", "register", "records"),
    [
        ("x86", "ebx", WIN + "$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + = $20 $T0 4 - ^ ="),
        (
            "x86",
            "esi",
            WIN + "$T0 $ebp 8 + =$eip $T0 4 + ^ =$esp $T0 8 + = $esi $T0 ^ = $L $T0 .cbLocals - =",
        ),
        ("x86", "edi", WIN + "$T1 $esp .cbLocals + 3 + 4 @ = $edi $T1 ^ = $esp $T1 8 + = $eip $esp 4 - ^ ="),
        ("x86", "ebx", CFI + ".cfa: $esp 24 + .ra: .cfa 4 - ^ $ebx: .cfa -8 + ^"),
        (
            "x64",
            "rbx",
            CFI + ".cfa: $rsp 8 + .ra: .cfa 8 - ^\nSTACK CFI 1004 .cfa: $rsp 48 + $rbx: .cfa 16 - ^",
        ),
        ("x64", "rbp", CFI + "$rbp: $rbp 16 + ^ .ra: .cfa 8 - ^ .cfa: $rbp 32 +"),
        ("arm64", "x19", CFI + ".cfa: x29 32 + .ra: .cfa -8 + ^ x19: .cfa -16 + ^"),
    ],
)
def test_a_record_gives_the_caller_and_its_registers(arch, register, records, tmp_path):
    with opened(tmp_path, arch, records) as dump:
        caller = dump.report.threads[0].stack_frames[1]
        assert (int(caller.address, 16), caller.function, caller.trust) == (CALLER, "Outer", "unwind_info")
        assert dump.address_of(f"@{register}", 0, 1) == KEPT


def test_an_fpo_record_gives_the_caller(tmp_path):
    with opened(tmp_path, "x86", "STACK WIN 0 1000 100 0 0 0 4 10 0 0 0") as dump:
        assert int(dump.report.threads[0].stack_frames[1].address, 16) == CALLER


@pytest.mark.parametrize(
    "program", ["= = =", "$eip 1 0 / =", "$eip $nothing ^ =", "1 " * 40, "$eip $esp 0 @ ="]
)
def test_a_broken_program_is_not_believed(program, tmp_path):
    with opened(tmp_path, "x86", WIN + program) as dump:
        assert "unwind_info" not in {frame.trust for frame in dump.report.threads[0].stack_frames}


@pytest.mark.parametrize(
    ("offset", "value", "warning", "frames"), [(0, 5, "CPU (arm)", False), (20, 0x8201, "from Linux", True)]
)
def test_another_cpu_or_system_gives_what_can_be_read(offset, value, warning, frames):
    data = bytearray(dump_of("x64"))
    (system_info,) = struct.unpack_from("<I", data, 40)
    struct.pack_into("<H", data, system_info + offset, value)
    report = dumpcore.analyze(bytes(data))
    assert [module.module for module in report.modules] == ["app.exe"]
    assert bool(report.threads[0].stack_frames) == frames
    assert any(warning in text for text in report.warnings)

"""A 32-bit fixture's threads, laid out as a 64-bit writer sees them."""

import struct
from pathlib import Path, PureWindowsPath

import pytest
from minidump.minidumpfile import MinidumpFile

import dumpcore
from scripts.fixtures.capture import Capture, Context, Module, Thread
from scripts.fixtures.images import Image, read_image
from scripts.fixtures.minidump import write_minidump
from tests.truth import addresses, case

CASE = case("shapes-x86/threads")
# The stacks that 64-bit code runs on lie just above the 32-bit ones, where they could be taken for them.
TEBS, WIDE_STACKS, WIDE_NTDLL = 0x7E00_0000, 0x280_0000, 0x7FFE_0000_0000


def wide_context(segment, ip, sp, registers=()):
    record = bytearray(0x4D0)
    struct.pack_into("<I4xH", record, 0x30, 0x10_0003, segment)
    struct.pack_into(f"<{len(registers)}Q", record, 0x78, *registers)
    struct.pack_into("<Q", record, 0x98, sp)
    struct.pack_into("<Q", record, 0xF8, ip)
    return Context(bytes(record), ip, sp, 0)


def seen_from_64_bits(is_full):
    """The last thread is running 32-bit code, and the others are in the kernel."""
    raw = CASE.dump.read_bytes()
    narrow = MinidumpFile.parse_bytes(raw)
    capture = Capture("x64", full_memory=is_full)
    for module in narrow.modules.modules:
        path = PureWindowsPath(module.name)
        file = CASE.folder / path.name
        image = read_image(file, False) if file.exists() else Image(file, module.size, 0, 1, b"", True)
        capture.modules.append(Module(module.baseaddress, path, image))
    for index, name in enumerate(("ntdll.dll", "wow64.dll", "wow64cpu.dll")):
        path, image = (
            PureWindowsPath("C:/Windows/System32", name),
            Image(Path(name), 1 << 20, 0, 2, b"", True),
        )
        capture.modules.insert(index + 1, Module(WIDE_NTDLL + (index << 24), path, image))
    for segment in narrow.memory_segments.memory_segments if is_full else ():
        capture.memory[segment.start_virtual_address] = raw[segment.start_file_address :][: segment.size]
    for index, thread in enumerate(narrow.threads.threads):
        record = raw[thread.ThreadContext.Rva :][:0x2CC]
        teb, sp = TEBS + index * 0x3000, WIDE_STACKS + index * 0x1_0000
        context = wide_context(0x33, WIDE_NTDLL + 0x1234, sp)
        capture.memory[sp] = bytes(0x100)
        if is_full:
            capture.memory[sp] += bytes(4) + record
            capture.memory[teb] = bytes(0x1488) + struct.pack("<Q", sp + 0x100)
        if is_full and thread is narrow.threads.threads[-1]:
            edi, esi, ebx, edx, ecx, eax, ebp, eip, _, _, esp = struct.unpack_from("<11I", record, 0x9C)
            context = wide_context(0x23, eip, esp, (eax, ecx, edx, ebx, esp, ebp, esi, edi))
            del capture.memory[teb]
        end = context.sp + len(capture.memory[context.sp])
        capture.threads.append(Thread(thread.ThreadId, teb, end, 0, 0, None, [context]))
    return write_minidump(capture, 1_790_000_000)


def test_a_full_dump_shows_the_32_bit_stacks():
    report = dumpcore.analyze(seen_from_64_bits(is_full=True), symbols=[CASE.folder])
    assert (report.system.arch, report.system.wow64, report.warnings) == ("x86", True, [])
    for true, found in zip(CASE.threads, report.threads, strict=True):
        frames = true.handler_frames or true.stack_frames
        assert addresses(found) == [int(frame.address, 16) for frame in frames if not frame.inlined]


def assert_says_what_is_missing(report):
    (warning,) = (warning for warning in report.warnings if "WOW64" in warning)
    assert (report.system.arch, report.system.wow64) == ("x64", True)
    assert "not captured" in warning
    assert "full dump" in warning


def test_a_small_dump_says_that_the_32_bit_context_is_missing():
    assert_says_what_is_missing(dumpcore.analyze(seen_from_64_bits(is_full=False)))


@pytest.mark.parametrize("name", ["notepad-small-64bit.dmp", "notepad-larger-64bit.dmp"])
def test_windows_own_small_dumps_say_so_too(corpus, name):
    assert_says_what_is_missing(dumpcore.analyze(corpus / "syzygy" / name))

"""Small inputs whose parts repeat or nest, so that the work could be many times their size."""

import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import dumpcore
from dumpcore._native import type_name
from scripts.benchmark.streams import streams
from tests.made import IMAGE_SIZE, TEXT, MadeDump, dll, words

BASE, STACK = 0x7FF6_0000_0000, 0x10_0000
THREADS = 3


def with_list_repeated(dump, kind, count):
    """The dump with `count` copies of a list's one record."""
    content = bytearray(bytes(dump))
    entry, size, offset = streams(content)[kind]
    listed = struct.pack("<I", count) + content[offset + 4 : offset + size] * count
    struct.pack_into("<2I", content, entry + 4, len(listed), len(content))
    return content + listed


def one_thread(stack):
    return MadeDump().module("app.exe", BASE).thread(stack, rip=BASE + 0x1234, rsp=STACK)


def test_threads_that_share_one_stack_are_walked_only_so_far():
    threads = dumpcore.analyze(with_list_repeated(one_thread(bytes(4 << 20)), THREADS, 2000)).threads
    assert [thread.walk_end for thread in threads[:4]] == ["no_caller_found"] * 4
    assert {(thread.walk_end, len(thread.stack_frames)) for thread in threads[10:]} == {("frame_limit", 1)}


def test_an_endless_path_keeps_its_end():
    dump = one_thread(words(0)).module("C:\\" + "deep\\" * 6000 + "last.dll", BASE + (1 << 20))
    module = dumpcore.analyze(bytes(dump)).modules[1]
    assert (module.module, len(module.path)) == ("last.dll", 1024)


def test_a_type_nested_thousands_deep_is_named_on_a_small_stack():
    usual = threading.stack_size(1 << 20)
    try:
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(type_name, "PA" * 2000 + "H").result() == "int" + "*" * 2000
    finally:
        threading.stack_size(usual)


def test_a_type_that_repeats_itself_into_terabytes_is_not_named():
    def repeating(levels):
        functions = "".join(f"P6AX{str(level) * 30}@Z" for level in range(levels))
        return f"?AV?$A@P6AXPEAH{functions}@Z@@"

    assert type_name(repeating(1)).count("int*") == 31
    assert type_name(repeating(9)) is None


def test_an_endless_exported_name_is_cut():
    table = 0x4000
    image = bytearray(dll(b"\x90\xc3", b"\1\0\0\0", [(0, 2, 0)]))
    struct.pack_into("<2I", image, 88 + 112, table, IMAGE_SIZE - table)
    image += struct.pack("<16x6I2IH", 1, 1, 1, table + 40, table + 44, table + 48, TEXT, table + 50, 0)
    dump = MadeDump(memory={BASE: image.ljust(IMAGE_SIZE, b"x")}).module("app.exe", BASE)
    report = dumpcore.analyze(bytes(dump.thread(words(0), rip=BASE + TEXT, rsp=STACK)))
    assert report.stack_frames[0].function == "x" * 4096

"""Small dumps whose parts all name the same bytes, so that the work could be many times the file."""

import struct

import dumpcore
from scripts.benchmark.streams import streams
from tests.made import MadeDump, words

BASE, STACK = 0x7FF6_0000_0000, 0x10_0000
THREADS, MODULES = 3, 4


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

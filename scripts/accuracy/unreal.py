"""Real Unreal 5 crashes without their XML, judged by the stacks that the engine wrote into it."""

import re
import struct
from pathlib import Path
from xml.etree import ElementTree

from scripts.accuracy.samples import Sample, SampleSet
from scripts.benchmark.streams import streams
from scripts.fixtures.minidump import EXCEPTION, MEMORY, THREADS

EMBEDDED_XML = 0x10000
ENGINE_FRAME_LIMIT = 100
RIP_IN_CONTEXT = 0xF8


def unreal_sets(root: Path, scratch: Path) -> list[SampleSet]:
    """The crashing threads, judged by PCallStack, and the other threads, judged by their CallStack.

    The engine walks a running process, so a stack counts only if the dump still holds it.
    """
    crashing, others = [], []
    for index, file in enumerate(sorted(root.rglob("*.dmp"))):
        context = ElementTree.parse(file.with_name("CrashContext.runtime-xml"))
        if not context.findtext(".//EngineVersion", "").startswith("5."):
            continue
        data = bytearray(file.read_bytes())
        threads = _threads(data)
        name = f"{file.parent.relative_to(root)} ({context.findtext('.//CrashType')})"
        dump = scratch / f"{index}.dmp"
        dump.write_bytes(_without_xml(data))
        (crashed,) = struct.unpack_from("<I", data, streams(data)[EXCEPTION].offset)
        stack = _addresses(context.findtext(".//PCallStack", ""))
        if crashed in threads and _still_there(stack, threads[crashed][1]):
            crashing.append(Sample(name, dump, {crashed: stack}, open_top=crashed))
        stacks = {}
        for thread in context.iterfind(".//Threads/Thread"):
            thread_id, stack = (
                int(thread.findtext("ThreadID", "0")),
                _addresses(thread.findtext("CallStack", "")),
            )
            ip, memory = threads.get(thread_id, (0, b""))
            if thread_id != crashed and _still_there(stack, memory) and stack[0] == ip:
                stacks[thread_id] = stack
        if stacks:
            others.append(Sample(name, dump, stacks))
    return [SampleSet("unreal", crashing), SampleSet("unreal-other-threads", others)]


def _addresses(call_stack: str) -> list[int]:
    frames = re.findall(r"0x([0-9a-f]+) \+ ([0-9a-f]+)", call_stack)
    return [int(base, 16) + int(offset, 16) for base, offset in frames]


def _still_there(stack: list[int], memory: bytes) -> bool:
    """Whether the stack is whole and its return addresses lie in the thread's memory, in order."""
    words = (word for (word,) in struct.iter_unpack("<Q", memory[len(memory) % 8 :]))
    return 2 < len(stack) < ENGINE_FRAME_LIMIT and all(address in words for address in stack[1:])


def _without_xml(dump: bytearray) -> bytearray:
    if xml := streams(dump).get(EMBEDDED_XML):
        dump[xml.offset : xml.offset + xml.size] = bytes(xml.size)
        dump[xml.entry : xml.entry + 12] = bytes(12)
    return dump


def _threads(dump: bytearray) -> dict[int, tuple[int, bytes]]:
    """Each thread's instruction pointer and stack memory, by its id."""

    def entries(kind: int, layout: str) -> list[tuple[int, ...]]:
        stream = streams(dump)[kind]
        return list(struct.iter_unpack(layout, dump[stream.offset + 4 : stream.offset + stream.size]))

    # Some versions of Windows give a stack's place in the file only in the memory list.
    offsets = {start: offset for start, _, offset in entries(MEMORY, "<QII")}
    threads = {}
    for thread_id, start, size, offset, context in entries(THREADS, "<I20xQII4xI"):
        at = offset or offsets.get(start, len(dump))
        threads[thread_id] = (
            struct.unpack_from("<Q", dump, context + RIP_IN_CONTEXT)[0],
            bytes(dump[at : at + size]),
        )
    return threads

"""Makes the benchmark's dumps from smaller sets."""

import shutil
import struct
from collections.abc import Sequence
from pathlib import Path

from scripts.benchmark.streams import streams
from scripts.fixtures.minidump import MEMORY, MEMORY64, THREADS, WITH_FULL_MEMORY

TIME_IN_HEADER, FLAGS_IN_HEADER = 20, 24
THREAD_SIZE, STACK_OFFSET_IN_THREAD = 48, 36
HEAP_START, HEAP_RANGE = 0x4000_0000_0000, 1 << 20


def multiplied(originals: Sequence[Path], count: int, folder: Path) -> Path:
    """Fills `folder` with `count` dumps, each written at another time so that no two files are alike."""
    if not originals:
        raise SystemExit(f"there are no dumps to make {folder.name} from: see docs/development.md")
    folder.mkdir(parents=True, exist_ok=True)
    for first, original in enumerate(originals[:count]):
        data = bytearray(original.read_bytes())
        (written,) = struct.unpack_from("<I", data, TIME_IN_HEADER)
        for index in range(first, count, len(originals)):
            file = folder / f"{index:05}.dmp"
            if not file.exists() or file.stat().st_mtime < original.stat().st_mtime:
                struct.pack_into("<I", data, TIME_IN_HEADER, written + index)
                file.write_bytes(data)
    return folder


def in_folders(copies: Path, originals: Sequence[Path]) -> Path:
    """Puts each dump that `multiplied` made into an Unreal crash folder, with its original's XML."""
    root = copies.with_name(f"{copies.name}-folders")
    for dump in copies.iterdir():
        folder, original = root / dump.stem, originals[int(dump.stem) % len(originals)]
        if not folder.exists():
            folder.mkdir(parents=True)
            (folder / original.name).hardlink_to(dump)
            shutil.copy(original.with_name("CrashContext.runtime-xml"), folder)
    return root


def with_full_memory(small: Path, gigabytes: int, out: Path) -> Path:
    """The same crash as a full-memory dump, whose heap is a hole in the file in ranges of a megabyte."""
    data = bytearray(small.read_bytes())
    memory, threads = streams(data)[MEMORY], streams(data)[THREADS]
    descriptors = struct.iter_unpack("<QII", data[memory.offset + 4 : memory.offset + memory.size])
    captured = {start: bytes(data[at : at + size]) for start, size, at in descriptors}
    sizes = {HEAP_START + 2 * index * HEAP_RANGE: HEAP_RANGE for index in range(gigabytes << 10)}
    sizes = dict(sorted((sizes | {start: len(content) for start, content in captured.items()}).items()))
    for thread in range(threads.offset + 4, threads.offset + threads.size, THREAD_SIZE):
        struct.pack_into("<I", data, thread + STACK_OFFSET_IN_THREAD, 0)
    data[FLAGS_IN_HEADER] |= WITH_FULL_MEMORY
    table = b"".join(struct.pack("<QQ", *entry) for entry in sizes.items())
    struct.pack_into("<3I", data, memory.entry, MEMORY64, 16 + len(table), len(data))
    data += struct.pack("<QQ", len(sizes), len(data) + 16 + len(table)) + table
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("wb") as file:
        file.write(data)
        for start, size in sizes.items():
            file.seek(size - file.write(captured.get(start, b"")), 1)
        file.truncate()
    return out

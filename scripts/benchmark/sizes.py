"""The demo game's crash, grown in one direction at a time."""

import shutil
import struct
from collections.abc import Callable
from pathlib import Path
from random import Random

from scripts.benchmark.dumps import THREAD_SIZE, TIME_IN_HEADER
from scripts.benchmark.streams import streams
from scripts.fixtures.minidump import MEMORY, MODULES, THREADS
from scripts.fixtures.model import FIXTURES

GAME = FIXTURES / "game"
MODULE_SIZE, NAME_IN_MODULE, CODEVIEW_IN_MODULE = 108, 20, 76
THREAD = struct.Struct("<I20xQIIII")
FREE_ADDRESSES, SPACING = 0x5000_0000_0000, 1 << 24


def restamped(dump: bytes, chance: Random) -> bytearray:
    """The dump as if written at another time, so that no cache knows it."""
    data = bytearray(dump)
    struct.pack_into("<I", data, TIME_IN_HEADER, chance.randrange(1 << 30, 1 << 31))
    return data


def add_threads(data: bytearray, total: int, chance: Random) -> None:
    """Copies of the dump's threads, each with a stack of its own."""
    threads, ranges = _records(data, THREADS, THREAD_SIZE), _records(data, MEMORY, 16)
    originals = [THREAD.unpack(record) for record in threads]
    for index in range(len(threads), total):
        _, start, size, at, context_size, context_at = chance.choice(originals)
        base = FREE_ADDRESSES + index * SPACING + start % 4096
        stack, context = (
            _append(data, _moved(data[offset : offset + length], range(start, start + size), base - start))
            for offset, length in ((at, size), (context_at, context_size))
        )
        threads.append(THREAD.pack(0x10_0000 + 4 * index, base, size, stack, context_size, context))
        ranges.append(struct.pack("<QII", base, size, stack))
    _replace(data, THREADS, threads)
    _replace(data, MEMORY, ranges)


def add_modules(data: bytearray, total: int, chance: Random) -> None:
    """Plug-ins whose files are nowhere."""
    modules = _records(data, MODULES, MODULE_SIZE)
    for index in range(len(modules), total):
        name, record = f"Plugin{chance.getrandbits(32):08x}", bytearray(modules[0])
        path = f"C:\\Game\\Plugins\\{name}.dll".encode("utf-16-le")
        codeview = b"RSDS" + chance.randbytes(16) + struct.pack("<I", 1) + f"{name}.pdb\0".encode()
        struct.pack_into("<Q", record, 0, FREE_ADDRESSES + index * SPACING)
        struct.pack_into("<I", record, NAME_IN_MODULE, _append(data, struct.pack("<I", len(path)) + path))
        struct.pack_into("<II", record, CODEVIEW_IN_MODULE, len(codeview), _append(data, codeview))
        modules.append(bytes(record))
    _replace(data, MODULES, modules)


def make_builds(count: int, folder: Path) -> Callable[[Path, int], bytes]:
    """Fills `folder` with builds of the game. Gives a function that makes any of its files a build's."""
    exe = (GAME / "game.exe").read_bytes()
    guid = exe[exe.index(b"RSDS") + 4 :][:16]
    (linked,) = struct.unpack_from("<4s", exe, struct.unpack_from("<I", exe, 0x3C)[0] + 8)

    def of_build(file: Path, build: int) -> bytes:
        number = struct.pack("<I", build + 1)
        return file.read_bytes().replace(guid, number + guid[4:]).replace(linked, number)

    for build in range(count):
        (folder / str(build)).mkdir(parents=True)
        for name in ("game.exe", "game.pdb"):
            (folder / str(build) / name).write_bytes(of_build(GAME / name, build))
    for name in ("physics.dll", "physics.pdb"):
        shutil.copy(GAME / name, folder)
    return of_build


def _records(data: bytearray, kind: int, size: int) -> list[bytes]:
    stream = streams(data)[kind]
    return [bytes(data[at : at + size]) for at in range(stream.offset + 4, stream.offset + stream.size, size)]


def _replace(data: bytearray, kind: int, records: list[bytes]) -> None:
    stream = struct.pack("<I", len(records)) + b"".join(records)
    struct.pack_into("<II", data, streams(data)[kind].entry + 4, len(stream), _append(data, stream))


def _append(data: bytearray, blob: bytes) -> int:
    data += bytes(-len(data) % 4) + blob
    return len(data) - len(blob)


def _moved(words: bytearray, stack: range, distance: int) -> bytes:
    """With each pointer into the stack following it to its new place."""
    moved = [word + distance * (word in stack) for word in memoryview(words).cast("Q")]
    return struct.pack(f"<{len(moved)}Q", *moved)

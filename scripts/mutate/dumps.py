"""The dumps that mutations start from, and changes that follow a dump's structure."""

import struct
from functools import cache
from pathlib import Path
from random import Random

from scripts.benchmark.streams import streams
from scripts.mutate.edits import Span, edit_bytes, how_many

FIXTURES = Path(__file__).parents[2] / "fixtures"
# How often each is drawn.
CPUS = {"x64": 8, "x86": 8, "arm64": 4, "wow64": 1}
_THREADS, _MODULES, _MEMORY, _EXCEPTION, _SYSTEM, _FULL_MEMORY = 3, 4, 5, 6, 7, 9
_ARM64_RUNS = (("signed", "RunCompiled"), ("signed", "RunWritten"), ("unchained", "RunCompiled"))
_LARGEST_SEED = 100_000
# Access violation, division by zero, illegal instruction, stack overflow, fail fast, heap corruption, C++.
_CODES = (0xC0000005, 0xC0000094, 0xC000001D, 0xC00000FD, 0xC0000409, 0xC0000374, 0xE06D7363, 0x80000003, 0)


class Seed:
    """A dump, the folder of its binaries and PDBs, and where its parts lie."""

    def __init__(self, content: bytes, folder: Path) -> None:
        self.content, self.folder = content, folder
        self.streams = streams(content)
        self.word = 4 if self._at("<H", self.streams[_SYSTEM].offset) == (0,) else 8
        self.spans: list[Span] = [(4, 28 + 12 * len(self.streams)), (0, len(content))]
        self.spans += [(stream.offset, stream.size) for stream in self.streams.values() if stream.size]
        self.addresses: list[int] = []
        for at in self._list(_MODULES, 108):
            base, name, codeview_size, codeview = self._at("<Q12xI52x2I", at)
            self.addresses.append(base)
            self.spans += [(name, 64), (codeview, codeview_size)][: 2 if len(self.addresses) == 1 else 0]
        for at in self._list(_THREADS, 48)[:4]:
            start, size, stack, context_size, context = self._at("<24xQ4I", at)
            self.addresses += [start, start + size - 1] * 4
            self.spans += [(stack, size), (stack, min(size, 256)), self._registers(context, context_size)]
        for at in self._list(_MEMORY, 16)[:8]:
            size, offset = self._at("<8x2I", at)
            self.spans.append((offset, size))
        if exception := self.streams.get(_EXCEPTION):
            context_size, context = self._at("<2I", exception.offset + 160)
            self.spans += [(exception.offset, 64), self._registers(context, context_size)] * 2
        self.spans = [span for span in self.spans if span[1]]

    def mutated(self, random: Random) -> bytes:
        content = self._moved(random) if random.random() < 0.3 else self.content
        if random.random() < 0.2 and _EXCEPTION in self.streams:
            at = self.streams[_EXCEPTION].offset + 8
            content = content[:at] + struct.pack("<I", random.choice(_CODES)) + content[at + 4 :]
        return edit_bytes(random, content, self.spans, 24)

    def _moved(self, random: Random) -> bytes:
        """A stack or a module, and the pointers near it, moved to where the address space ends."""
        anchor = random.choice(self.addresses)
        distance = (anchor + random.choice((-1, 1)) * how_many(random, 0x4000)) & ~15
        content, high = bytearray(self.content), anchor.to_bytes(8, "little")[2 : self.word]
        at = content.find(high, 32)
        while at > 0:
            place = slice(at - 2, at + len(high))
            moved = (int.from_bytes(content[place], "little") - distance) % (1 << 8 * self.word)
            content[place] = moved.to_bytes(self.word, "little")
            at = content.find(high, at + self.word)
        return bytes(content)

    def _at(self, layout: str, offset: int) -> tuple[int, ...]:
        return struct.unpack_from(layout, self.content, offset)

    def _list(self, kind: int, size: int) -> range:
        stream = self.streams.get(kind)
        return range(stream.offset + 4, stream.offset + stream.size - size + 1, size) if stream else range(0)

    def _registers(self, context: int, size: int) -> Span:
        """The general registers of an x86 or x64 context. On ARM64 they come first."""
        start, length = {0x2CC: (0x9C, 0x30), 0x4D0: (0x78, 0x88)}.get(size, (0, 0x110))
        return context + start, length


@cache
def seeds(cpu: str) -> list[Seed]:
    """The small dumps of `x64`, `x86`, `wow64` or `arm64`."""
    if cpu == "wow64":
        from tests.unwind.test_wow64 import CASE, seen_from_64_bits

        return [Seed(seen_from_64_bits(is_full), CASE.folder) for is_full in (False, True)]
    if cpu == "arm64":
        from scripts.fixtures.emulator import Emulator

        emulators = ((Emulator(FIXTURES / f"arm64/{name}.dll"), function) for name, function in _ARM64_RUNS)
        stops = (stop for it, function in emulators for stop in it.run(it.exports[function])[::7])
        return [Seed(stop.dump, FIXTURES / "arm64") for stop in stops]
    files = (file for file in sorted(FIXTURES.rglob("*.dmp")) if file.stat().st_size < _LARGEST_SEED)
    found = (Seed(it.read_bytes(), FIXTURES / it.relative_to(FIXTURES).parts[0]) for it in files)
    return [seed for seed in found if (seed.word == 4) == (cpu == "x86")]


def any_seed(random: Random) -> Seed:
    return random.choice(seeds(random.choices(list(CPUS), list(CPUS.values()))[0]))

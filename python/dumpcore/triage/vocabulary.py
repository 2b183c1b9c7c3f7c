"""A machine's traits as the bits of one number: as text, a fleet's module lists would fill the memory."""

import functools
import itertools
from collections.abc import Iterator

from dumpcore.blame.rules import gpu_vendor

# Some programs load DLLs with random names. Traits that first appear after this many are not counted.
_LARGEST = 1 << 14
_DIGITS = bytes.maketrans(b"01", b"\0\1")


class Vocabulary:
    """The traits that one run has met, such as `module: overlay.dll`."""

    def __init__(self) -> None:
        self._bits: dict[str, int] = {}
        self.encode = functools.lru_cache(256)(self._encode)
        self._line_bits = functools.lru_cache(2 * _LARGEST)(self._encode_line)

    def decode(self, bits: int) -> Iterator[str]:
        return itertools.compress(self._bits, f"{bits:b}".encode().translate(_DIGITS)[::-1])

    def _encode(self, lines: str) -> int:
        return functools.reduce(int.__or__, map(self._line_bits, lines.split("\n")), 0) if lines else 0

    def _encode_line(self, line: str) -> int:
        trait, _, version = line.partition("\t")
        module = trait.removeprefix("module: ")
        bits = self._bit(trait)
        if vendor := gpu_vendor(module):
            bits |= self._bit(f"gpu: {vendor}") | self._bit(f"driver: {module} {version}".rstrip())
        return bits

    def _bit(self, trait: str) -> int:
        if len(self._bits) < _LARGEST:
            self._bits.setdefault(trait, 1 << len(self._bits))
        return self._bits.get(trait, 0)

"""What a PDB records about a source file: its checksum and its place in version control."""

import codecs
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from dumpcore import _native
from dumpcore.errors import DumpcoreError
from dumpcore.report import Frame, Report
from dumpcore.sources.text import LINE_END, SourceText


@dataclass(frozen=True)
class BuiltFile:
    """`checksum` is a hashlib name and a digest. `origin` is the PDB's text: it is shown, never fetched."""

    checksum: tuple[str, bytes] | None = None
    origin: dict[str, str] | None = None

    def matches(self, data: bytes) -> bool | None:
        """Whether these are the bytes that were compiled, but for line ends and a BOM. None if unknown."""
        if self.checksum is None:
            return None
        algorithm, digest = self.checksum
        hashes = (hashlib.new(algorithm, form, usedforsecurity=False) for form in _checkouts(data))
        return any(each.digest() == digest for each in hashes)


def _checkouts(data: bytes) -> Iterator[bytes]:
    """The forms in which version control and editors hand out one text."""
    yield data
    source = SourceText.decode(data)
    for line_end in ("\n", "\r\n"):
        text = LINE_END.sub(line_end, source.text)
        yield source.bom + source.encode(text)
        for bom in (b"", codecs.BOM_UTF8):
            yield bom + (text.encode(errors="replace") if source.bom else source.encode(text))


def built_file(report: Report, frame: Frame) -> BuiltFile:
    """The record of a frame's file in its module's PDB."""
    for module in report.modules:
        if module.symbol_file and module.module == frame.module and frame.file:
            with suppress(DumpcoreError):
                return _read(module.symbol_file, module.debug_id, frame.file)
    return BuiltFile()


@lru_cache(maxsize=1024)
def _read(symbol_file: str, debug_id: str | None, recorded: str) -> BuiltFile:
    symbols = _native.Symbols(symbol_file)
    # A PDB that was rebuilt since the analysis describes other sources.
    if symbols.debug_id != debug_id:
        return BuiltFile()
    return BuiltFile(symbols.source_checksum(recorded), symbols.source_origin(recorded) or None)

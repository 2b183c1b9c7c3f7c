"""A source file's bytes as text, in a way that can be written back."""

import codecs
import os
import re
from dataclasses import dataclass
from pathlib import Path

from dumpcore.errors import SourceError

ENCODING_VARIABLE = "DUMPCORE_SOURCE_ENCODING"
LARGEST_FILE = 64 << 20

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# Compilers count only these. `str.splitlines` also breaks at form feeds and Unicode separators.
LINE_END = re.compile(r"\r?\n|\r")
_LINE = re.compile(r"[^\r\n]*(?:\r?\n|\r)|[^\r\n]+")
_UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class SourceText:
    """A file's text. Bytes that are not valid in `encoding` stand in it as lone surrogates."""

    bom: bytes
    encoding: str
    text: str

    @classmethod
    def decode(cls, data: bytes) -> SourceText:
        """A BOM names the encoding. Without one, a file that is not UTF-8 is in the legacy code page."""
        bom = next((mark for mark in _BOMS if data.startswith(mark)), b"")
        try:
            encoding = _BOMS.get(bom, "utf-8")
            return cls(bom, encoding, data[len(bom) :].decode(encoding))
        except UnicodeDecodeError:
            encoding = _BOMS.get(bom) or legacy_encoding() or "ascii"
        try:
            return cls(bom, encoding, data[len(bom) :].decode(encoding, _errors(encoding)))
        except UnicodeDecodeError as error:
            raise SourceError(
                "source_mapping_failed", f"The file is not {encoding} text: {error}."
            ) from error

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, _errors(self.encoding))

    def lines(self) -> list[str]:
        """The lines as they are shown, without their ends."""
        return [line.rstrip("\r\n") for line in split_lines(shown(self.text))]


def _errors(encoding: str) -> str:
    return "surrogatepass" if encoding.startswith("utf-16") else "surrogateescape"


def split_lines(text: str) -> list[str]:
    """The lines with their ends."""
    return _LINE.findall(text)


def shown(text: str) -> str:
    """The text with U+FFFD for each byte that could not be decoded."""
    return text if text.isascii() else _UNDECODED.sub("\ufffd", text)


def legacy_encoding() -> str | None:
    """The code page that the user named for sources that are not Unicode."""
    if not (name := os.environ.get(ENCODING_VARIABLE)):
        return None
    try:
        "".encode(name)
    except LookupError as error:
        message = (
            f"{ENCODING_VARIABLE} is {name!r}, which is no encoding. Use a name such as cp949 or cp1252."
        )
        raise SourceError("invalid_setting", message) from error
    return codecs.lookup(name).name


def read_bytes(path: Path) -> bytes:
    """A regular file of a size that a source can have."""
    details = {"path": str(path)}
    try:
        if not path.is_file():
            raise SourceError("invalid_path", f"{path} is not a regular file.", details)
        if path.stat().st_size > LARGEST_FILE:
            raise SourceError("invalid_path", f"{path} is larger than {LARGEST_FILE >> 20} MiB.", details)
        return path.read_bytes()
    except OSError as error:
        raise SourceError("invalid_path", f"Cannot read {path}: {error.strerror}.", details) from error

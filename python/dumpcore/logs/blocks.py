"""A log as blocks of whole lines, from its end back."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from dumpcore.intake import Log

_BLOCK = 128 << 10
# Both give back the very bytes that they decoded, so a place in the text has an exact place in the file.
_ERRORS = {"utf-8": "surrogateescape", "utf-16-le": "surrogatepass", "utf-16-be": "surrogatepass"}


class Block(NamedTuple):
    """`start` is its offset in the log."""

    start: int
    text: str
    encoding: str

    def size(self, start: int, end: int) -> int:
        """The bytes that a part of the text takes in the log."""
        return len(self.text[start:end].encode(self.encoding, _ERRORS[self.encoding]))


def first_block(log: Log) -> str:
    with _open(log) as file:
        head = file.read(_BLOCK)
    return head.decode(_encoding(head), "replace")


def blocks(log: Log, end: int | None = None) -> Iterator[Block]:
    """The blocks before the offset `end`, last first. A line longer than a block is cut into several."""
    with _open(log) as file:
        encoding = _encoding(file.read(4))
        size, newline = file.seek(0, io.SEEK_END), "\n".encode(encoding)
        end = size if end is None else min(end, size)
        end -= end % len(newline)
        while end > 0:
            start = file.seek(max(0, end - _BLOCK))
            data = file.read(end - start)
            data = data[: len(data) - len(data) % len(newline)]
            block = Block(start, data.decode(encoding, _ERRORS[encoding]), encoding)
            if start and (first_line := block.text.find("\n", 0, -1) + 1):
                block = Block(start + block.size(0, first_line), block.text[first_line:], encoding)
            yield block
            end = block.start


def _open(log: Log) -> IO[bytes]:
    return io.BytesIO(log.content) if isinstance(log.content, bytes) else Path(log.content).open("rb")


def _encoding(head: bytes) -> str:
    if head.startswith(b"\xff\xfe") or (head[1:2] == b"\0" and head[0]):
        return "utf-16-le"
    return "utf-16-be" if head.startswith(b"\xfe\xff") else "utf-8"

"""Cuts the paths in a copy of a dump down to file names.

cdb looks for each module where the dump says that it was, and no option turns that off. If the path is a
share, Windows signs in to it as the user.
"""

import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

from dumpcore.errors import DumpError

_MODULE_LIST = 4
_UNLOADED_MODULE_LIST = 14
_MODULE_SIZE = 108
# Offsets in a module's entry.
_NAME = 20
_CODEVIEW = 76
_MISC = 84
# Where the path starts, in each kind of CodeView record.
_CODEVIEW_PATH = {b"RSDS": 24, b"NB10": 16}

_MOST_ENTRIES = 65_536
_LONGEST_PATH = 65_536

_Edit = tuple[int, bytes]


def scrub(dump: BinaryIO) -> None:
    for offset, replacement in _edits(dump):
        dump.seek(offset)
        dump.write(replacement)
    # Where records overlap, one edit can spell a path in another.
    if any(_edits(dump)):
        raise _damaged()


def _damaged() -> DumpError:
    return DumpError("damaged_dump", "the dump's module list is too damaged to be shown to it safely")


def _edits(dump: BinaryIO) -> Iterator[_Edit]:
    streams, directory = _unpack(dump, 8, "<II")
    seen = set()
    for entry in _entries(directory, streams, 12):
        kind, _, start = _unpack(dump, entry, "<III")
        if kind not in (_MODULE_LIST, _UNLOADED_MODULE_LIST):
            continue
        if kind in seen:
            raise _damaged()
        seen.add(kind)
        if kind == _MODULE_LIST:
            (count,) = _unpack(dump, start, "<I")
            for module in _entries(start + 4, count, _MODULE_SIZE):
                yield from _name_edits(dump, module)
                yield from _debug_record_edits(dump, module)
        else:
            header_size, entry_size, count = _unpack(dump, start, "<III")
            for module in _entries(start + header_size, count, entry_size):
                yield from _name_edits(dump, module)


def _name_edits(dump: BinaryIO, module: int) -> Iterator[_Edit]:
    (start,) = _unpack(dump, module + _NAME, "<I")
    (size,) = _unpack(dump, start, "<I")
    path = _read(dump, start + 4, size & ~1).decode("utf-16-le", "surrogatepass")
    if (name := re.split(r"[\\/:]", path)[-1]) != path:
        encoded = name.encode("utf-16-le", "surrogatepass")
        yield start, struct.pack("<I", len(encoded)) + encoded.ljust(size, b"\0")


def _debug_record_edits(dump: BinaryIO, module: int) -> Iterator[_Edit]:
    if _unpack(dump, module + _MISC, "<I") != (0,):
        yield module + _MISC, bytes(8)
    size, start = _unpack(dump, module + _CODEVIEW, "<II")
    if not size:
        return
    record = _read(dump, start, size)
    if (skip := _CODEVIEW_PATH.get(record[:4])) is None:
        yield module + _CODEVIEW, bytes(8)
        return
    path = record[skip:].partition(b"\0")[0]
    if (name := re.split(rb"[\\/:]", path)[-1]) != path:
        yield start + skip, name.ljust(len(path), b"\0")


def _entries(start: int, count: int, size: int) -> Iterator[int]:
    if count > _MOST_ENTRIES:
        raise _damaged()
    return (start + index * size for index in range(count))


def _read(dump: BinaryIO, offset: int, size: int) -> bytes:
    dump.seek(offset)
    if size > _LONGEST_PATH or len(data := dump.read(size)) < size:
        raise _damaged()
    return data


def _unpack(dump: BinaryIO, offset: int, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, _read(dump, offset, struct.calcsize(layout)))

"""Finds a minidump's streams, for scripts that change a dump or check it without dumpcore."""

import struct
from typing import NamedTuple


class Stream(NamedTuple):
    """`entry` is where the directory lists it."""

    entry: int
    size: int
    offset: int


def streams(dump: bytes | bytearray) -> dict[int, Stream]:
    """By stream type."""
    count, directory = struct.unpack_from("<II", dump, 8)
    entries = (
        (at, *struct.unpack_from("<3I", dump, at)) for at in range(directory, directory + 12 * count, 12)
    )
    return {kind: Stream(at, size, offset) for at, kind, size, offset in entries}

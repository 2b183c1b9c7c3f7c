"""Files on any system: their names, their text as users save it, and writing one whole or not at all."""

import codecs
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5) if os.name == "nt" else ()
_NOT_IN_A_NAME = frozenset('/\\:*?"<>|') | frozenset(map(chr, range(32)))
_DEVICES = frozenset({"con", "prn", "aux", "nul", "conin$", "conout$"}) | {
    port + digit for port in ("com", "lpt") for digit in "123456789¹²³"
}


def replace(source: str | Path, target: str | Path) -> None:
    """Windows refuses while either file is open, as it is for a moment in a virus scanner or an indexer."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return os.replace(source, target)  # noqa: PTH105
        time.sleep(pause)
    return os.replace(source, target)  # noqa: PTH105


def as_utf8(content: bytes) -> bytes:
    """Text without its BOM. Windows PowerShell's `>` writes UTF-16."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace").encode()
    return content.removeprefix(codecs.BOM_UTF8)


@contextmanager
def written_beside(path: Path, content: bytes, mode: int = 0o666) -> Iterator[Path]:
    """A new file in the folder of `path`, with `content` on disk. The block moves it, or it is removed."""
    temporary = path.with_name(f".dumpcore-{os.urandom(8).hex()}")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def staged(path: Path, content: bytes, mode: int = 0o666) -> Iterator[None]:
    """Write `content` beside `path`, and put it in place when the block ends without an error."""
    if path.exists() and not path.is_file():
        # A device or a pipe must not be replaced.
        yield
        path.write_bytes(content)
        return
    path = path.resolve()
    with written_beside(path, content, mode) as temporary:
        yield
        replace(temporary, path)


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Afterwards the file holds all of `content`, or what it held before."""
    with staged(path, content, mode):
        pass


def is_portable_name(name: str) -> bool:
    """Whether every system reads it as one file's name. Windows takes others for a device or a stream."""
    is_device = name.partition(".")[0].rstrip().lower() in _DEVICES
    return name[-1:] not in ("", ".", " ") and _NOT_IN_A_NAME.isdisjoint(name) and not is_device

"""Reading text as users save it, and writing a file so that a kill or a full disk leaves the old one."""

import codecs
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5) if os.name == "nt" else ()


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
def staged(path: Path, content: bytes, mode: int = 0o666) -> Iterator[None]:
    """Write `content` beside `path`, and put it in place when the block ends without an error."""
    if path.exists() and not path.is_file():
        # A device or a pipe must not be replaced.
        yield
        path.write_bytes(content)
        return
    path = path.resolve()
    temporary = path.with_name(f".dumpcore-{os.urandom(8).hex()}")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        yield
        replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Afterwards the file holds all of `content`, or what it held before."""
    with staged(path, content, mode):
        pass

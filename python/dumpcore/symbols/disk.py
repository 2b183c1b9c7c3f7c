"""Noticing changes on disk with one `stat`, and finding names in any letter case."""

import os
import stat
import time
from functools import lru_cache

# Modification time, size and file number. The size is -1 for anything but a regular file.
Stamp = tuple[int, int, int]

# Equal to no real stamp, so that whatever holds it is looked at again.
UNSETTLED: Stamp = (-1, -1, -1)

_SECOND = 1_000_000_000
_CLOCK_TICK = _SECOND // 50


def stamp_of(path: str) -> Stamp | None:
    """None when nothing can be reached at `path`."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    return status.st_mtime_ns, status.st_size if stat.S_ISREG(status.st_mode) else -1, status.st_ino


def settled(stamp: Stamp | None) -> Stamp | None:
    """`stamp`, unless it is so fresh that another change could land in the same tick and go unseen."""
    if stamp is None:
        return None
    tick = _CLOCK_TICK if stamp[0] % _SECOND else 2 * _SECOND
    return UNSETTLED if abs(time.time_ns() - stamp[0]) < tick else stamp


def is_file(stamp: Stamp | None) -> bool:
    return stamp is not None and stamp[1] >= 0


def list_names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def children(folder: str, name: str, watches: set[tuple[str, Stamp | None]]) -> list[str]:
    """The entries of `folder` that are `name` in any letter case. Adds `folder` to `watches`."""
    stamp = settled(stamp_of(folder))
    watches.add((folder, stamp))
    if stamp is None:
        return []
    if os.name == "nt":
        # Windows ignores case itself, and listing a large share is slow.
        path = os.path.join(folder, name)
        return [path] if os.path.exists(path) else []
    spellings = (_spellings.__wrapped__ if stamp is UNSETTLED else _spellings)(folder, stamp)
    return [os.path.join(folder, spelling) for spelling in spellings.get(name.lower(), ())]


@lru_cache(maxsize=256)
def _spellings(folder: str, _stamp: Stamp) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in list_names(folder):
        spellings.setdefault(name.lower(), []).append(name)
    return spellings


def spelled(path: str) -> str:
    """`path` in the letter case that the disk has, as far as it exists."""
    folder, name = os.path.split(path)
    if os.path.exists(path) or not name:
        return path
    folder = spelled(folder)
    return next(iter(children(folder, name, set())), os.path.join(folder, name))

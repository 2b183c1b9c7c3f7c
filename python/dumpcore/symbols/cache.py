"""Where downloaded, copied and expanded files are kept. Any number of processes can share it.

A file gets its real name only when it is whole and is the wanted build, so readers need no lock.
"""

import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
lazy from hashlib import sha256

from dumpcore import _native
from dumpcore.environment import whole_number
from dumpcore.errors import DumpcoreError, SymbolError
from dumpcore.home import cache_folder
from dumpcore.symbols.disk import is_file, stamp_of
from dumpcore.symbols.loaded import id_of
from dumpcore.symbols.wanted import Trail, Wanted

RETRY_SECONDS = 60

_PARTIAL = ".partial"
_MISS = ".miss"
# A file this fresh may be in the middle of a walk, in any process.
_IN_USE_SECONDS = 60
_ABANDONED_SECONDS = 24 * 3600

_writers: weakref.WeakValueDictionary[str, threading.Lock] = weakref.WeakValueDictionary()
_writers_lock = threading.Lock()


class Cache:
    """The user's downstream `store`, never pruned, or else a folder for `source` in dumpcore's own."""

    def __init__(self, source: str, store: str | None = None) -> None:
        self._source = source
        self._store = store
        self._limit = whole_number("DUMPCORE_SYMBOL_CACHE_MB", 20_000) * 1_000_000
        self._miss_seconds = whole_number("DUMPCORE_SYMBOL_MISS_SECONDS", 600, minimum=0)

    def supply(self, wanted: Wanted, trail: Trail, write: Callable[[str], bool]) -> Iterator[str]:
        """The kept copy, or a new one: `write` fills the path it is given, or returns false for a miss."""
        target = self._target(wanted)
        if is_file(stamp_of(target)):
            if not self._store:
                # The folder's time records the use: a change to the file's would look like a rebuild.
                with suppress(OSError):
                    os.utime(os.path.dirname(target))
            yield target
            if not _flaw(target, wanted):
                return
        if not self._is_missed(wanted, trail):
            if not trail.fetch:
                trail.deferred = True
            elif self._make(target, wanted, trail, write):
                yield target
                return
        trail.watches.add((target, stamp_of(target)))

    def _make(self, target: str, wanted: Wanted, trail: Trail, write: Callable[[str], bool]) -> bool:
        with _writers_lock:
            lock = _writers.setdefault(target, threading.Lock())
        with lock:
            if not _flaw(target, wanted):
                return True
            if self._is_missed(wanted, trail):
                return False
            root = self._store or self._own_folder()
            partial = os.path.join(root, os.urandom(8).hex() + _PARTIAL)
            try:
                os.makedirs(root, exist_ok=True)
                if not write(partial):
                    self._remember_miss(wanted, trail)
                    return False
                if flaw := _flaw(partial, wanted):
                    raise SymbolError("bad_symbols", f"its {wanted.name} {flaw}")
                _publish(partial, target, wanted)
            except (DumpcoreError, OSError) as error:
                trail.failures.append(f"{self._source}: {error}")
                trail.expire_in(RETRY_SECONDS)
                return False
            finally:
                with suppress(OSError):
                    os.remove(partial)
        _prune(_own_root(), self._limit, self._miss_seconds)
        return True

    def _own_folder(self) -> str:
        # Two sources can hold different files under one id, such as a stripped PDB and the full one.
        return os.path.join(_own_root(), sha256(os.fsencode(self._source)).hexdigest()[:12])

    def _target(self, wanted: Wanted) -> str:
        root = self._store or self._own_folder()
        if self._store and os.path.exists(os.path.join(root, "index2.txt")):
            root = os.path.join(root, wanted.tier)
        return os.path.join(root, wanted.folder, wanted.id, wanted.name)

    def _miss(self, wanted: Wanted) -> str:
        return os.path.join(self._own_folder(), f"{wanted.id}-{wanted.name[-150:].lower()}{_MISS}")

    def _is_missed(self, wanted: Wanted, trail: Trail) -> bool:
        stamp = stamp_of(self._miss(wanted))
        left = self._miss_seconds - abs(time.time() - stamp[0] / 1e9) if stamp else 0
        if left > 0:
            trail.expire_in(left)
        return left > 0

    def _remember_miss(self, wanted: Wanted, trail: Trail) -> None:
        trail.expire_in(self._miss_seconds)
        with suppress(OSError):
            os.makedirs(self._own_folder(), exist_ok=True)
            with open(self._miss(wanted), "wb"):
                pass


def _own_root() -> str:
    return os.path.join(cache_folder().absolute(), "symbols", "v1")


def _flaw(path: str, wanted: Wanted) -> str | None:
    """Why the file at `path` is not the wanted one."""
    try:
        found = id_of(_native.Binary(path) if wanted.kind == "binary" else _native.Symbols(path))
    except DumpcoreError as error:
        return f"cannot be read: {error}"
    return None if found == wanted.id else f"is from another build: it is {found}, not {wanted.id}"


def _publish(partial: str, target: str, wanted: Wanted) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    # A link never replaces a file, so a process that is reading another's copy is not disturbed.
    try:
        os.link(partial, target)
    except OSError:
        if _flaw(target, wanted):
            os.replace(partial, target)


def _prune(root: str, limit: int, miss_seconds: int) -> None:
    """Remove old misses and abandoned downloads, then the least recently used files until the rest fit."""
    lifetimes = {_MISS: miss_seconds, _PARTIAL: _ABANDONED_SECONDS}
    now = time.time()
    kept = []
    for folder, _, names in os.walk(root):
        for name in names:
            path = os.path.join(folder, name)
            with suppress(OSError):
                status = os.stat(path)
                if (lifetime := lifetimes.get(os.path.splitext(name)[1])) is None:
                    kept.append((os.stat(folder).st_mtime, status.st_size, path))
                elif now - status.st_mtime > lifetime:
                    os.remove(path)
    excess = sum(size for _, size, _ in kept) - limit
    for used, size, path in sorted(kept):
        if excess <= 0 or now - used < _IN_USE_SECONDS:
            break
        with suppress(OSError):
            os.remove(path)
            excess -= size
            os.rmdir(os.path.dirname(path))
            os.rmdir(os.path.dirname(os.path.dirname(path)))


def expand(cabinet: str, target: str, name: str) -> bool:
    """A `write` for `Cache.supply`, from a compressed file such as `game.pd_`."""
    try:
        _native.expand_cabinet(cabinet, target)
    except DumpcoreError as error:
        raise SymbolError(error.code, f"its {name} cannot be expanded: {error}") from error
    return True

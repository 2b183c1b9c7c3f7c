"""Build folders, and the files directly beside a dump."""

import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from dumpcore.symbols.cache import Cache, expand
from dumpcore.symbols.disk import Stamp, settled, stamp_of
from dumpcore.symbols.wanted import Trail, Wanted, packed

# What makes a dump's folder worth searching. Build folders are searched for any name.
_SUFFIXES = tuple(
    f".{suffix}"
    for suffix in (
        *("pdb", "sym", "exe", "dll", "pd_", "ex_", "dl_", "sys", "drv", "ocx", "cpl", "scr", "com", "ax"),
        *("acm", "pyd", "node", "asi", "vst3", "clap", "aaxplugin", "aex", "ofx", "mll", "xll", "arx", "bpl"),
    )
)
_SKIPPED_FOLDERS = frozenset({".git", ".svn", ".hg"})

# This many folders of a tree are checked on every request; the others take at most this share of the time.
_ALWAYS_CHECKED = 32
_SWEEP_SHARE = 0.05


def module_files(names: Iterable[str]) -> frozenset[str]:
    """The names that look like a symbol file or a binary."""
    return frozenset(name for name in names if name.lower().endswith(_SUFFIXES))


class _Listing(NamedTuple):
    stamp: Stamp | None
    depth: int
    files: frozenset[str]
    folders: frozenset[str]
    has_modules: bool


class Tree:
    """The files down to `depth` folders below `root`, indexed by name when first asked."""

    def __init__(self, root: str, depth: int = 64) -> None:
        self.label = root
        self._depth = depth
        self._lock = threading.Lock()
        self._listings: dict[str, _Listing] = {}
        self._paths: dict[str, list[str]] = {}
        self._likeliest: list[str] = []
        self._next_sweep = 0.0
        self._version = 0

    def candidates(self, wanted: Wanted, trail: Trail) -> Iterator[str]:
        yield from sorted(self.named(wanted.name), key=lambda path: trail.last_id(path) != wanted.id)
        name = packed(wanted.name)
        for path in self.named(name):
            trail.watch(path)
            yield from Cache(self.label).supply(wanted, trail, partial(expand, path, name=name))

    def named(self, name: str) -> list[str]:
        with self._lock:
            if not self._listings:
                self._read([(self.label, 0)])
                self._version = 0
            return list(self._paths.get(name.lower(), ()))

    def poll(self) -> int:
        """Bring the index up to date. The number that it returns changes whenever the names do."""
        with self._lock:
            started = time.monotonic()
            sweep = started >= self._next_sweep
            listings = self._listings
            changed = [
                (folder, listings[folder].depth)
                for folder in (listings if sweep else self._likeliest)
                if stamp_of(folder) != listings[folder].stamp
            ]
            if sweep:
                self._next_sweep = started + (time.monotonic() - started) / _SWEEP_SHARE
            if changed:
                self._read(changed)
            return self._version

    def _read(self, pending: list[tuple[str, int]]) -> None:
        listings = self._listings
        # The loop also visits what it appends, so the tree is read breadth first.
        for folder, depth in pending:
            if depth and os.path.dirname(folder) not in listings:
                continue
            old = listings.get(folder, _NOTHING)
            new = listings[folder] = _list(folder, depth, descend=depth < self._depth)
            self._index(folder, old, new)
            added = [os.path.join(folder, name) for name in sorted(new.folders - old.folders)]
            pending += [(path, depth + 1) for path in added]
        self._likeliest = sorted(
            listings, key=lambda folder: (folder != self.label, not listings[folder].has_modules)
        )[:_ALWAYS_CHECKED]

    def _index(self, folder: str, old: _Listing, new: _Listing) -> None:
        prefix = os.path.join(folder, "")
        for name in new.files - old.files:
            self._paths.setdefault(name.lower(), []).append(prefix + name)
        for name in old.files - new.files:
            self._paths[name.lower()].remove(prefix + name)
            if not self._paths[name.lower()]:
                del self._paths[name.lower()]
        for name in old.folders - new.folders:
            self._index(prefix + name, self._listings.pop(prefix + name, _NOTHING), _NOTHING)
        self._version += new.files != old.files


_NOTHING = _Listing(None, 0, frozenset(), frozenset(), False)


def _list(folder: str, depth: int, descend: bool) -> _Listing:
    stamp = settled(stamp_of(folder))
    files, folders = [], []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not descend or not _is_folder(entry):
                    files.append(entry.name)
                elif entry.name not in _SKIPPED_FOLDERS:
                    folders.append(entry.name)
    except OSError:
        pass
    modules = module_files(files)
    # New dumps arrive beside the symbols all the time, and must not count as a change.
    kept = frozenset(name for name in files if not name.endswith(".dmp"))
    return _Listing(stamp, depth, kept, frozenset(folders), bool(modules))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """Links to folders count, unless they lead back to a folder on the way here."""
    try:
        if not entry.is_dir():
            return False
        # A junction is no symbolic link to Python, and loops just as well.
        is_junction = sys.platform == "win32" and entry.stat(follow_symlinks=False).st_reparse_tag
        if not (entry.is_symlink() or is_junction):
            return True
    except OSError:
        return False
    target = os.path.join(os.path.realpath(entry.path), "")
    path = entry.path
    while (parent := os.path.dirname(path)) != path:
        if os.path.join(os.path.realpath(parent), "").startswith(target):
            return False
        path = parent
    return True

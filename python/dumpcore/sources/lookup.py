"""Finds files under one root by names that may differ in letter case."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dumpcore.errors import SourceError
from dumpcore.sources.root import inside
from dumpcore.sources.search import list_files

_INDEX_SECONDS = 60
# A list is made again once it is this many times older than it took to make, if a name is missing from it.
_REST = 20


class Folder:
    """A root. Every path that it gives is a regular file inside it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._by_name: dict[str, list[str]] = {}
        self._retry_after = self._expires = 0.0

    def descend(self, names: Sequence[str]) -> list[Path]:
        """The files at this relative path in any letter case, or the one that is spelt exactly so."""
        places = [self.root]
        for name in names:
            places = [place for parent in places for place in self._children(parent, name)]
        exact = [place for place in places if place.parts[-len(names) :] == tuple(names)]
        return [place for place in exact or places if os.path.isfile(place)]  # noqa: PTH113 (never raises)

    def with_suffix(self, names: Sequence[str]) -> list[Path]:
        """The files whose whole path under the root is an end of `names`, also in ignored folders."""
        top = {name.lower() for name in _listing(self.root)}
        starts = [start for start, name in enumerate(names) if name.lower() in top]
        return [file for start in starts for file in self.descend(names[start:])]

    def named(self, name: str) -> list[Path]:
        """The files of this name at any depth, outside ignored and generated folders."""
        now = time.monotonic()
        files = self._indexed(name)
        if now > (self._expires if files else self._retry_after):
            by_name = defaultdict(list)
            for path in list_files(self.root):
                by_name[path.rpartition(os.sep)[2].lower()].append(path)
            cost = time.monotonic() - now
            self._by_name = by_name
            self._retry_after, self._expires = now + _REST * cost, now + max(_INDEX_SECONDS, _REST * cost)
            files = self._indexed(name)
        return files

    def _indexed(self, name: str) -> list[Path]:
        return [Path(path) for path in self._by_name.get(name.lower(), ()) if os.path.isfile(path)]  # noqa: PTH113

    def _children(self, parent: Path, name: str) -> list[Path]:
        children = []
        for entry in _listing(parent):
            if entry.lower() == name.lower():
                with suppress(SourceError):
                    inside(self.root, str(parent / entry))
                    children.append(parent / entry)
        return children


def _listing(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 (names alone are ten times cheaper)
    except OSError:
        return []

"""Symbol stores on a disk or a share: `name/id/name`, with one more tier when `index2.txt` is there."""

import os
from collections.abc import Iterator
from functools import partial
lazy import shutil

from dumpcore.errors import SymbolError
from dumpcore.symbols.cache import Cache, expand
from dumpcore.symbols.disk import children, spelled
from dumpcore.symbols.pointers import POINTER, Pointers
from dumpcore.symbols.wanted import Trail, Wanted, packed


def is_marked_store(folder: str) -> bool:
    """Whether `folder` holds one of the files that Microsoft's tools leave at a store's root."""
    marks = ("pingme.txt", "index2.txt", "000Admin", "000admin")
    return any(os.path.exists(os.path.join(folder, mark)) for mark in marks)


class Store:
    """Files are used where they lie, unless they are compressed or the user named a `downstream` store."""

    def __init__(self, root: str, downstream: str | None = None) -> None:
        self.label = root
        self._copies = downstream is not None
        self._cache = Cache(root, downstream)
        self._pointers = Pointers()

    def candidates(self, wanted: Wanted, trail: Trail) -> Iterator[str]:
        for folder in self._entries(wanted, trail):
            yield from self._files(folder, wanted.name, wanted, trail)
            for pointer in children(folder, POINTER, trail.watches):
                trail.watch(pointer)
                try:
                    path = spelled(self._pointers.follow(pointer, trusted=True))
                except (SymbolError, OSError) as error:
                    trail.failures.append(f"{self.label}: {error}")
                    continue
                yield from self._files(*os.path.split(path), wanted, trail)
                if not os.path.exists(path) and not os.path.exists(spelled(packed(path))):
                    trail.failures.append(f"{self.label}: its {POINTER} leads to {path}, which is not there")

    def _entries(self, wanted: Wanted, trail: Trail) -> list[str]:
        folders = [self.label]
        if children(self.label, "index2.txt", trail.watches):
            folders += children(self.label, wanted.tier, trail.watches)
        for name in (wanted.folder, wanted.id):
            folders = [child for folder in folders for child in children(folder, name, trail.watches)]
        return folders

    def _files(self, folder: str, name: str, wanted: Wanted, trail: Trail) -> Iterator[str]:
        if not name.endswith("_"):
            for path in children(folder, name, trail.watches):
                if self._copies:
                    yield from self._cache.supply(wanted, trail, partial(_copy, path))
                if not self._copies or trail.fetch:
                    yield path
        for path in children(folder, packed(name), trail.watches):
            trail.watch(path)
            yield from self._cache.supply(wanted, trail, partial(expand, path, name=packed(name)))


def _copy(source: str, target: str) -> bool:
    shutil.copyfile(source, target)
    return True

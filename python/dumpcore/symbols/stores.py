"""Symbol stores on a disk or a share: `name/id/name`, with one more tier when `index2.txt` is there."""

import os
from collections.abc import Iterator

from dumpcore.symbols.disk import children
from dumpcore.symbols.wanted import Trail, Wanted


def is_marked_store(folder: str) -> bool:
    """Whether `folder` holds one of the files that Microsoft's tools leave at a store's root."""
    marks = ("pingme.txt", "index2.txt", "000Admin", "000admin")
    return any(os.path.exists(os.path.join(folder, mark)) for mark in marks)


class Store:
    def __init__(self, root: str) -> None:
        self.label = root

    def candidates(self, wanted: Wanted, trail: Trail) -> Iterator[str]:
        for folder in entry_folders(self.label, wanted, trail):
            yield from children(folder, wanted.name, trail.watches)


def entry_folders(root: str, wanted: Wanted, trail: Trail) -> list[str]:
    """The store's folders for one build of one file."""
    folders = [root]
    if children(root, "index2.txt", trail.watches):
        folders += children(root, wanted.folder[:2], trail.watches)
    for name in (wanted.folder, wanted.id):
        folders = [child for folder in folders for child in children(folder, name, trail.watches)]
    return folders

"""From `--symbols` values and `_NT_SYMBOL_PATH` to the places that are searched."""

import os
from collections.abc import Iterable

from dumpcore.errors import SymbolError
from dumpcore.symbols.folders import Tree
from dumpcore.symbols.stores import Store, is_marked_store
from dumpcore.symbols.wanted import Place


def parse_locations(locations: Iterable[str | os.PathLike[str]]) -> list[Place]:
    places: list[Place] = []
    for location in locations:
        path = os.path.abspath(os.path.expanduser(location))
        if not os.path.exists(path):
            raise SymbolError("symbol_path_invalid", f"no such symbol folder: {path}", {"path": path})
        places += [Store(path)] if is_marked_store(path) else [Store(path), Tree(path)]
    return places

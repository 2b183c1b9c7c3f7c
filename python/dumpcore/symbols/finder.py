"""The front door: the places that the user named, and a scope for each folder of dumps."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from functools import lru_cache

from dumpcore.symbols.disk import UNSETTLED, Stamp, list_names, settled, stamp_of
from dumpcore.symbols.folders import Tree, module_files
from dumpcore.symbols.loaded import Shelves
from dumpcore.symbols.locations import parse_locations
from dumpcore.symbols.scope import Scope
from dumpcore.symbols.wanted import Download

_KEPT_SCOPES = 32

_Path = str | os.PathLike[str]


class SymbolFinder:
    """Finds modules' files in `locations`, then in `_NT_SYMBOL_PATH`. Thread-safe.

    Set `on_download` to follow downloads. It is called from the threads that run them.
    """

    def __init__(self, locations: _Path | Iterable[_Path] = ()) -> None:
        self.places = parse_locations([locations] if isinstance(locations, str | os.PathLike) else locations)
        self.on_download: Callable[[Download], None] | None = None
        self._shelves = Shelves()
        self._lock = threading.Lock()
        self._common = Scope(self.places, self._shelves, self._tell)
        self._scopes: OrderedDict[str, Scope] = OrderedDict()

    def scope(self, folder: _Path | None) -> Scope:
        """The scope of the dumps in `folder`.

        Folders with no symbol file or binary directly in them share one scope.
        """
        if folder is None:
            return self._common
        path = os.path.abspath(folder)
        stamp = settled(stamp_of(path))
        if not (_has_modules.__wrapped__ if stamp is UNSETTLED else _has_modules)(path, stamp):
            return self._common
        with self._lock:
            if path not in self._scopes:
                self._scopes[path] = Scope([Tree(path, depth=0), *self.places], self._shelves, self._tell)
                if len(self._scopes) > _KEPT_SCOPES:
                    self._scopes.popitem(last=False)[1].catalog.release()
            self._scopes.move_to_end(path)
            return self._scopes[path]

    def _tell(self, download: Download) -> None:
        if self.on_download:
            self.on_download(download)


@lru_cache(maxsize=1024)
def _has_modules(folder: str, _stamp: Stamp | None) -> bool:
    return bool(module_files(list_names(folder)))

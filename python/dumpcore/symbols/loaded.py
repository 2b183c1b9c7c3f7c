"""The binaries and symbol files that are loaded, shared by every scope and thread of a finder."""

import threading
import weakref
from collections import OrderedDict
from typing import NamedTuple

from dumpcore._native import Binary, Symbols
from dumpcore.errors import DumpcoreError
from dumpcore.symbols.disk import Stamp

_KEPT_FILES = 128
_KEPT_HEADERS = 50_000


class Header(NamedTuple):
    """Which build a file is: the id that a store files it under, and its debug id."""

    stamp: Stamp
    id: str
    debug_id: str | None


class File[Native: (Binary, Symbols)]:
    def __init__(self, path: str, stamp: Stamp, native: Native) -> None:
        self.path = path
        self.native: Native = native
        self.header = Header(stamp, id_of(native), native.debug_id)


def id_of(native: Binary | Symbols) -> str:
    return native.code_id if isinstance(native, Binary) else native.debug_id


class Shelf[Native: (Binary, Symbols)]:
    """Files of one kind. One stays loaded while a scope holds it or it is among the latest used."""

    def __init__(self, kind: type[Native]) -> None:
        self._kind: type[Native] = kind
        self._lock = threading.Lock()
        self._alive: weakref.WeakValueDictionary[str, File[Native]] = weakref.WeakValueDictionary()
        self._latest: OrderedDict[str, File[Native]] = OrderedDict()
        # With 500 builds of one name, these spare opening 499 files to find the right one.
        self.headers: dict[str, Header] = {}

    def load(self, path: str, stamp: Stamp, wanted_id: str) -> File[Native] | Header | str:
        """The file if it has `wanted_id`; else its header; else why it cannot be read."""
        header = self.headers.get(path)
        if header and header.stamp == stamp and header.id != wanted_id:
            return header
        with self._lock:
            file = self._alive.get(path)
            if file is None or file.header.stamp != stamp:
                try:
                    file = File(path, stamp, self._kind(path))
                except DumpcoreError as error:
                    return error.message
                file.native.release()
                if len(self.headers) >= _KEPT_HEADERS:
                    self.headers.clear()
                self.headers[path] = file.header
            if file.header.id != wanted_id:
                return file.header
            self._alive[path] = self._latest[path] = file
            self._latest.move_to_end(path)
            if len(self._latest) > _KEPT_FILES:
                self._latest.popitem(last=False)[1].native.release()
            return file


class Shelves:
    def __init__(self) -> None:
        self.binaries = Shelf(Binary)
        self.symbols = Shelf(Symbols)

    def last_id(self, path: str) -> str | None:
        header = self.symbols.headers.get(path) or self.binaries.headers.get(path)
        return header.id if header else None

"""Searching the places for one module's binary and symbols."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from dumpcore._native import Binary, Symbols
from dumpcore.symbols.disk import Stamp, is_file, settled, stamp_of
from dumpcore.symbols.loaded import File, Header, Native, Shelf
from dumpcore.symbols.wanted import ModuleIds, Place, Trail, Wanted

# A file of another build may be rebuilt into the right one. The newest are watched; time covers the rest.
_WATCHED_REJECTS = 8
_UNWATCHED_SECONDS = 1.0

_GUID_DIGITS = 32


class Reject(NamedTuple):
    """A file of the right name that is not used. `detail` is its id, or why it is unreadable."""

    reason: Literal["stale_age", "other_build", "unreadable"]
    path: str
    stamp: Stamp
    detail: str


class Shelves:
    def __init__(self) -> None:
        self.binaries = Shelf(Binary)
        self.symbols = Shelf(Symbols)


class Search:
    """What the places hold for one module. Making one runs it."""

    def __init__(
        self, ids: ModuleIds, is_system: bool, places: Sequence[Place], shelves: Shelves, trail: Trail
    ) -> None:
        self.ids = ids
        self.is_system = is_system
        self.places = places
        self.trail = trail
        self.binary_rejects: list[Reject] = []
        self.symbol_rejects: list[Reject] = []
        self.binary = self._find_binary(shelves.binaries)
        # Some writers leave the CodeView record out of the dump; the matching binary has it too.
        self.debug_id = ids.debug_id or (self.binary.header.debug_id if self.binary else None)
        self.debug_file = ids.debug_file or _with_suffix(ids.code_file, "pdb")
        self.symbols = self._find_symbols(shelves.symbols)
        self.is_complete = bool(self.binary and self.symbols and self._is_enough(self.symbols))
        if self.is_complete:
            trail.watches.clear()
        self._watch()

    def _find_binary(self, shelf: Shelf[Binary]) -> File[Binary] | None:
        name = self.ids.code_file
        wanted = Wanted("binary", name, self.ids.code_id, name)
        for file in self._matches(wanted, shelf, self.binary_rejects):
            # Two builds can share a time stamp and a size, above all when the stamp is pinned.
            debug_id = file.header.debug_id
            if not debug_id or self.ids.debug_id in (None, debug_id):
                return file
            self.binary_rejects.append(Reject("other_build", file.path, file.header.stamp, debug_id))
        return None

    def _find_symbols(self, shelf: Shelf[Symbols]) -> File[Symbols] | None:
        if not self.debug_id:
            return None
        best = None
        for name in dict.fromkeys((self.debug_file, _with_suffix(self.debug_file, "sym"))):
            wanted = Wanted("symbols", self.debug_file, self.debug_id, name)
            for file in self._matches(wanted, shelf, self.symbol_rejects):
                if self._is_enough(file):
                    return file
                best = best or file
        return best

    def _is_enough(self, file: File[Symbols]) -> bool:
        # Microsoft publishes only stripped PDBs for Windows.
        return self.is_system or file.native.coverage == "full"

    def _matches(self, wanted: Wanted, shelf: Shelf[Native], rejects: list[Reject]) -> Iterator[File[Native]]:
        if not wanted.is_safe:
            return
        seen = set()
        for place in self.places:
            paths = place.candidates(wanted, self.trail)
            if isinstance(paths, list):
                paths.sort(
                    key=lambda path: (header := shelf.headers.get(path)) is None or header.id != wanted.id
                )
            for path in paths:
                if path in seen or (stamp := stamp_of(path)) is None or not is_file(stamp):
                    continue
                seen.add(path)
                found = shelf.load(path, stamp, wanted.id)
                if isinstance(found, str):
                    rejects.append(Reject("unreadable", path, stamp, found))
                elif isinstance(found, Header):
                    same_guid = (
                        wanted.kind == "symbols" and found.id[:_GUID_DIGITS] == wanted.id[:_GUID_DIGITS]
                    )
                    rejects.append(Reject("stale_age" if same_guid else "other_build", path, stamp, found.id))
                else:
                    yield found

    def _watch(self) -> None:
        watches = self.trail.watches
        for file, rejects in ((self.binary, self.binary_rejects), (self.symbols, self.symbol_rejects)):
            if file:
                watches.add((file.path, file.header.stamp))
                rejects.clear()
            rejects.sort(key=lambda reject: reject.stamp, reverse=True)
            watches.update((reject.path, settled(reject.stamp)) for reject in rejects[:_WATCHED_REJECTS])
            # A file that the linker has locked becomes readable with no change to its stamp.
            if len(rejects) > _WATCHED_REJECTS or any(reject.reason == "unreadable" for reject in rejects):
                self.trail.expire_in(_UNWATCHED_SECONDS)


def _with_suffix(name: str, suffix: str) -> str:
    return f"{name.rpartition('.')[0] or name}.{suffix}"

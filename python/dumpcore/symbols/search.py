"""Searching the places for one module's binary and symbols."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from dumpcore._native import Binary, Symbols
from dumpcore.symbols.disk import Stamp, is_file, settled, stamp_of
from dumpcore.symbols.loaded import File, Header, Shelf, Shelves
from dumpcore.symbols.wanted import Download, ModuleIds, Place, Trail, Wanted

# A file of another build may be rebuilt into the right one. The newest are watched; time covers the rest.
_WATCHED_REJECTS = 8
_UNWATCHED_SECONDS = 1.0

_GUID_DIGITS = 32


class Reject(NamedTuple):
    """A file of the right name that is not used. `detail` compares the ids, or says what is damaged."""

    reason: Literal["stale_age", "other_build", "unreadable"]
    path: str
    stamp: Stamp
    detail: str


class Search:
    """What the places hold for one module. Making one searches the local files."""

    def __init__(self, ids: ModuleIds, is_system: bool, places: Sequence[Place], shelves: Shelves) -> None:
        self.ids = ids
        self.is_system = is_system
        self.places = places
        self._shelves = shelves
        self.debug_file = ids.debug_file or _with_suffix(ids.code_file, "pdb")
        self.binary: File[Binary] | None = None
        self.symbols: File[Symbols] | None = None
        self._run(Trail(shelves.last_id))

    @property
    def can_fetch(self) -> bool:
        """Whether `fetch` might find more."""
        return self.trail.deferred

    def fetch(self, on_download: Callable[[Download], None]) -> None:
        """Download, copy or expand what the local files lack."""
        self._run(Trail(self._shelves.last_id, fetch=True, on_download=on_download))

    def _run(self, trail: Trail) -> None:
        self.trail = trail
        self.binary_rejects: list[Reject] = []
        self.symbol_rejects: list[Reject] = []
        self.binary = self.binary or self._find_binary(self._shelves.binaries)
        if self.binary:
            trail.clear()
        # Some writers leave the CodeView record out of the dump; the matching binary has it too.
        self.debug_id = self.ids.debug_id or (self.binary.header.debug_id if self.binary else None)
        if not self._is_enough(self.symbols):
            self.symbols = self._find_symbols(self._shelves.symbols)
        self.is_complete = bool(self.binary and self._is_enough(self.symbols))
        if self.is_complete:
            trail.clear()
        self._watch()

    def _find_binary(self, shelf: Shelf[Binary]) -> File[Binary] | None:
        name = self.ids.code_file
        wanted = Wanted("binary", name, self.ids.code_id, name)
        for file in self._matches(wanted, shelf, self.binary_rejects):
            # Two builds can share a time stamp and a size, above all when the stamp is pinned.
            debug_id = file.header.debug_id
            if not debug_id or self.ids.debug_id in (None, debug_id):
                return file
            detail = f"its PDB is {debug_id}, not {self.ids.debug_id}"
            self.binary_rejects.append(Reject("other_build", file.path, file.header.stamp, detail))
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

    def _is_enough(self, file: File[Symbols] | None) -> bool:
        # Microsoft publishes only stripped PDBs for Windows.
        return file is not None and (self.is_system or file.native.coverage == "full")

    def _matches[Native: (Binary, Symbols)](
        self, wanted: Wanted, shelf: Shelf[Native], rejects: list[Reject]
    ) -> Iterator[File[Native]]:
        if not wanted.is_safe:
            return
        seen = set()
        for place in self.places:
            for path in place.candidates(wanted, self.trail):
                stamp = stamp_of(path)
                if stamp is None or not is_file(stamp) or (path, stamp) in seen:
                    continue
                seen.add((path, stamp))
                found = shelf.load(path, stamp, wanted.id)
                if isinstance(found, str):
                    rejects.append(Reject("unreadable", path, stamp, found))
                elif isinstance(found, Header):
                    detail = f"it is {found.id}, not {wanted.id}"
                    same_guid = (
                        wanted.kind == "symbols" and found.id[:_GUID_DIGITS] == wanted.id[:_GUID_DIGITS]
                    )
                    rejects.append(Reject("stale_age" if same_guid else "other_build", path, stamp, detail))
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

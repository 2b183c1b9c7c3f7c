"""The modules that are settled for the dumps of one folder, and keeping that knowledge fresh and small."""

import itertools
import math
import threading
import time
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
lazy from concurrent.futures import CancelledError, ThreadPoolExecutor

from dumpcore._native import Catalog, ModuleKey, Need
from dumpcore.report import Report
from dumpcore.symbols.disk import Stamp, stamp_of
from dumpcore.symbols.explain import Outcome, describe
from dumpcore.symbols.folders import Tree
from dumpcore.symbols.loaded import Shelves
from dumpcore.symbols.search import Search
from dumpcore.symbols.wanted import Download, ModuleIds, Place

# Each request checks every watched path, so modules that the latest requests did not use make way.
_WATCHED_PATHS = 48
_LATEST_REQUESTS = 2

_KEPT_MODULES = 4096
_KEPT_MODULES_WITH_FILES = 128

_PARALLEL_FETCHES = 8

_generations = itertools.count()


class _Walk:
    """The modules provided to one thread's current walk. Keeping them is what makes the walk end."""

    def __init__(self) -> None:
        self.keys: set[ModuleKey] = set()


class Scope:
    """Call `refresh` before each dump or `trim` before each batch, then `provide` what the walk needs.

    `generation` changes whenever a module is forgotten: a report made under another one may be stale.
    """

    def __init__(
        self, places: Sequence[Place], shelves: Shelves, on_download: Callable[[Download], None]
    ) -> None:
        self.catalog = Catalog(is_closed=not places)
        self.generation = next(_generations)
        self.places = places
        self._trees = [place for place in places if isinstance(place, Tree)]
        self._shelves = shelves
        self._on_download = on_download
        self._lock = threading.Lock()
        self._outcomes: OrderedDict[ModuleKey, Outcome] = OrderedDict()
        self._watchers: dict[tuple[str, Stamp | None], set[ModuleKey]] = {}
        self._with_files = 0
        self._next_expiry = math.inf
        self._versions = self._poll()
        self._request = 0
        self._local = threading.local()
        self._walks: weakref.WeakSet[_Walk] = weakref.WeakSet()

    def provide(self, needs: Iterable[Need]) -> None:
        """Settle each module in the catalog: from local files, then from servers where a frame needs it."""
        self.catalog.release()
        searches = [(need, self._search(need.key)) for need in needs]
        self._fetch([search for need, search in searches if need.fetch and search.can_fetch])
        for need, search in searches:
            self._settle(need.key, search)

    def refresh(self) -> None:
        """Forget the modules whose files have appeared, changed or gone."""
        self._notice_new_files()
        with self._lock:
            self._trim(_WATCHED_PATHS)
            stale = [keys for (path, stamp), keys in self._watchers.items() if stamp_of(path) != stamp]
            for key in set().union(*stale):
                self._forget(key)
            if (now := time.monotonic()) >= self._next_expiry:
                self._forget_where(lambda search: search.trail.expires <= now)
                expiries = (outcome.search.trail.expires for outcome in self._outcomes.values())
                self._next_expiry = min(expiries, default=math.inf)

    def trim(self) -> None:
        """Close the files, and forget the least recently used modules if there are too many."""
        self.catalog.release()
        with self._lock:
            self._request += 1
            self._trim(math.inf)

    def describe(self, report: Report, used: Iterable[tuple[int, ModuleKey]]) -> None:
        """Fill in the state of each used module's symbols, their quality, and the files that would help."""
        self._request += 1
        outcomes = []
        for index, key in used:
            with self._lock:
                if outcome := self._outcomes.get(key):
                    self._outcomes.move_to_end(key)
                    outcome.request = self._request
            # Another thread can have it forgotten between this one's walk and now.
            outcomes.append((report.modules[index], outcome or Outcome(self._search(key), 0)))
        describe(report, outcomes)
        # An open PDB stops the linker from replacing it.
        self.catalog.release()

    def search(self, ids: ModuleIds, is_system: bool = False, *, fetch: bool) -> Search:
        """Look now, whatever is settled."""
        self._notice_new_files()
        search = Search(ids, is_system, self.places, self._shelves)
        if fetch and search.can_fetch:
            self._fetch([search])
        return search

    def _search(self, key: ModuleKey) -> Search:
        ids = ModuleIds(key.code_file, key.code_id, key.debug_file, key.debug_id)
        return Search(ids, key.is_system, self.places, self._shelves)

    def _fetch(self, searches: list[Search]) -> None:
        if not searches:
            return
        abandoned = threading.Event()

        def tell(download: Download) -> None:
            if abandoned.is_set() and not download.done:
                raise CancelledError
            self._on_download(download)

        pool = ThreadPoolExecutor(_PARALLEL_FETCHES)
        try:
            list(pool.map(lambda search: search.fetch(tell), searches))
        finally:
            # After Ctrl+C, downloads stop at their next report of progress.
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _settle(self, key: ModuleKey, search: Search) -> None:
        trail, binary, symbols = search.trail, search.binary, search.symbols
        with self._lock:
            self._walk().keys.add(key)
            if key in self._outcomes:
                self._drop(key)
            self._outcomes[key] = Outcome(search, self._request)
            self._with_files += bool(binary or symbols)
            for watch in trail.watches:
                self._watchers.setdefault(watch, set()).add(key)
            self._next_expiry = min(self._next_expiry, trail.expires)
            self.catalog.provide(
                key,
                binary.native if binary else None,
                symbols.native if symbols else None,
                not search.can_fetch,
            )

    def _walk(self) -> _Walk:
        walk: _Walk | None = getattr(self._local, "walk", None)
        if walk is None:
            walk = self._local.walk = _Walk()
            self._walks.add(walk)
        return walk

    def _poll(self) -> list[int]:
        return [tree.poll() for tree in self._trees]

    def _notice_new_files(self) -> None:
        if (versions := self._poll()) != self._versions:
            with self._lock:
                self._versions = versions
                self._forget_where(lambda search: not search.is_complete)

    def _trim(self, watched_paths: float) -> None:
        self._walk().keys.clear()

        def too_many_files() -> bool:
            return self._with_files > _KEPT_MODULES_WITH_FILES or len(self._watchers) > watched_paths

        if not too_many_files() and len(self._outcomes) <= _KEPT_MODULES:
            return
        in_use = set().union(*(walk.keys for walk in self._walks))
        for key, outcome in list(self._outcomes.items()):
            if outcome.request >= self._request - _LATEST_REQUESTS:
                break
            costly = outcome.search.trail.watches and too_many_files()
            if key not in in_use and (costly or len(self._outcomes) > _KEPT_MODULES):
                self._forget(key)

    def _forget_where(self, is_stale: Callable[[Search], bool]) -> None:
        for key in [key for key, outcome in self._outcomes.items() if is_stale(outcome.search)]:
            self._forget(key)

    def _forget(self, key: ModuleKey) -> None:
        self._drop(key)
        self.catalog.forget(key)
        self.generation = next(_generations)

    def _drop(self, key: ModuleKey) -> None:
        search = self._outcomes.pop(key).search
        self._with_files -= bool(search.binary or search.symbols)
        for watch in search.trail.watches:
            self._watchers[watch].remove(key)
            if not self._watchers[watch]:
                del self._watchers[watch]

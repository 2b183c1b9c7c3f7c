"""Reads batches of crashes through the engine."""

import functools
import os
from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing

from dumpcore import _native
from dumpcore.blame.rules import Rules
from dumpcore.errors import DumpcoreError
from dumpcore.intake import Crash, Loader
from dumpcore.intake.crash import current_stamps, is_url
from dumpcore.intake.loading import Source
from dumpcore.symbols import Scope, SymbolFinder
from dumpcore.triage.entries import Entry, Failure, Outcome, Stack, StackModule

_LARGEST_BATCH = 256
# This many batches at the end are split into ones of this size.
_SPLIT_BATCHES, _LAST_BATCH = 2, 32
# A packed or remote dump is held in memory or in a scratch file until its batch ends.
_PACKED_WEIGHT = 16
_PARALLEL_DOWNLOADS = 16
# Distinct stacks and traits are remembered up to this many characters, then forgotten all at once.
_CACHE = 16 << 20


def weight(crash: Crash) -> int:
    """How much of a batch a crash takes up."""
    return 1 if crash.is_plain else _PACKED_WEIGHT


def batches(crashes: Iterable[Crash]) -> Iterator[list[Crash]]:
    """The crashes in order. The first and last batches are small, so that no core waits for another."""
    held = deque[list[Crash]]()
    for batch in _growing_batches(crashes):
        held.append(batch)
        if len(held) > _SPLIT_BATCHES:
            yield held.popleft()
    for batch in held:
        yield from (batch[start : start + _LAST_BATCH] for start in range(0, len(batch), _LAST_BATCH))


def _growing_batches(crashes: Iterable[Crash]) -> Iterator[list[Crash]]:
    batch: list[Crash] = []
    count = filled = 0
    for crash in crashes:
        batch.append(crash)
        filled += weight(crash)
        if filled >= _LARGEST_BATCH or filled > count * count:
            yield batch
            batch, filled, count = [], 0, count + 1
    if batch:
        yield batch


class Reader:
    """Turns crashes into outcomes, from any number of threads.

    With `traits`, it describes each machine. With `stamps`, it notes the state of each file.
    """

    def __init__(self, finder: SymbolFinder, rules: Rules, *, traits: bool, stamps: bool = False) -> None:
        self._stamps = stamps
        self._finder = finder
        self._rules = rules
        self._engine = _native.Batches(traits)
        self._loader = Loader()
        self._scope = functools.lru_cache(32)(self._fresh_scope)
        self._stacks: dict[int, Stack] = {}
        self._traits: dict[int, str] = {}
        self._cached = 0

    def close(self) -> None:
        self._loader.close()

    def read_all(self, work: Iterable[Sequence[Crash]], jobs: int | None) -> Generator[list[Outcome]]:
        """Each batch's outcomes, in order, while `jobs` threads read ahead."""
        jobs = jobs or os.process_cpu_count() or 1
        pending: deque[Future[list[Outcome]]] = deque()
        with closing(self), ThreadPoolExecutor(jobs, "dumpcore-triage") as pool:
            try:
                for batch in work:
                    pending.append(pool.submit(self.read, batch))
                    if len(pending) > 3 * jobs:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                pool.shutdown(cancel_futures=True)

    def read(self, batch: Sequence[Crash]) -> list[Outcome]:
        """One outcome for each crash, in order."""
        outcomes: dict[int, Outcome] = {}
        indirect = _indirect(batch)
        # The engine gives the stamp of a file that it opens itself, at no cost.
        stamps = (
            dict(zip(indirect, current_stamps([*indirect.values()]), strict=True)) if self._stamps else {}
        )
        with ExitStack() as scratch:
            by_folder: defaultdict[str | None, dict[int, Source]] = defaultdict(dict)
            for index, source in enumerate(self._load(batch, indirect, scratch)):
                if isinstance(source, DumpcoreError):
                    outcomes[index] = Failure.of(batch[index], source, stamps.get(index))
                else:
                    by_folder[batch[index].folder][index] = source
            for folder, sources in by_folder.items():
                for index, row, opened in self._walk(self._scope(folder), sources):
                    crash, stamp = batch[index], stamps.get(index, opened)
                    if isinstance(row, DumpcoreError):
                        outcomes[index] = Failure.of(crash, row, stamp)
                        continue
                    key, traits_key, dump_id, head, addresses, build, time, machine = row.facts()
                    stack = self._stacks.get(key) or self._new_stack(key, head, row)
                    if (traits := self._traits.get(traits_key)) is None:
                        traits = self._new_traits(traits_key, row)
                    fields = (crash, stack, dump_id, head, addresses, build, time, machine, traits, stamp)
                    outcomes[index] = tuple.__new__(Entry, fields)  # Half the time of `Entry(...)`.
        return [outcomes[index] for index in range(len(batch))]

    def builds(self, batch: Sequence[Crash]) -> list[str | None]:
        """Each crash's build, where it can be read. No stack is walked."""
        with ExitStack() as scratch:
            sources = self._load(batch, _indirect(batch), scratch)
            return _native.builds([b"" if isinstance(each, DumpcoreError) else each for each in sources])

    def _load(
        self, batch: Sequence[Crash], indirect: dict[int, Crash], scratch: ExitStack
    ) -> list[Source | DumpcoreError]:
        """Each crash as the engine takes it, or the reason why it cannot be had."""

        def load(crash: Crash) -> Source | DumpcoreError:
            try:
                return self._loader.load(crash, scratch).source
            except DumpcoreError as error:
                return error

        if batch and is_url(batch[0].file):
            with ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as pool:
                return list(pool.map(load, batch))
        return [load(crash) if index in indirect else crash.file for index, crash in enumerate(batch)]

    def _walk(
        self, scope: Scope, sources: dict[int, Source]
    ) -> Iterator[tuple[int, _native.Row | DumpcoreError, str | None]]:
        scope.trim()
        try:
            while sources:
                rows, stamps, needs = self._engine.read(scope.catalog, list(sources.values()), self._stamps)
                waiting = {}
                for index, row, stamp in zip(sources, rows, stamps, strict=True):
                    if row is None:
                        waiting[index] = sources[index]
                    else:
                        yield index, row, stamp
                if sources := waiting:
                    scope.provide(needs)
        finally:
            scope.catalog.release()

    def _fresh_scope(self, folder: str | None) -> Scope:
        scope = self._finder.scope(folder)
        scope.refresh()
        return scope

    def _new_stack(self, key: int, head: str, row: _native.Row) -> Stack:
        frames, detail, used = row.stack()
        modules = tuple(
            StackModule(it.code_file, it.code_id, it.debug_file, it.debug_id, it.is_system, binary, coverage)
            for it, binary, coverage in used
        )
        self._make_room(len(frames) + len(head))
        return self._stacks.setdefault(key, Stack(head, frames, modules, detail, self._rules))

    def _new_traits(self, key: int, row: _native.Row) -> str:
        traits = row.traits()
        self._make_room(len(traits))
        return self._traits.setdefault(key, traits)

    def _make_room(self, size: int) -> None:
        self._cached += size
        if self._cached > _CACHE:
            self._stacks, self._traits, self._cached = {}, {}, size


def _indirect(batch: Sequence[Crash]) -> dict[int, Crash]:
    """By index, the crashes that are more than one plain file."""
    return {index: crash for index, crash in enumerate(batch) if crash.companions or not crash.is_plain}

"""Runs the `Reader` on a Dask cluster. Saving, counting and output stay on the machine that asked."""

import functools
import json
import os
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from dumpcore.blame.rules import Rules
from dumpcore.errors import DumpcoreError, RequestError
from dumpcore.intake import Crash
from dumpcore.intake.crash import absolute
from dumpcore.intake.credentials import admit, given_for
from dumpcore.symbols import SymbolFinder
from dumpcore.triage.entries import Outcome
from dumpcore.triage.reading import Reader, weight
from dumpcore.triage.saved import scheme

# Dumps are grouped by build within a window, whose rows are held until they can be given in order.
_WINDOW = 16_384
_TASK_WEIGHT = 1024
_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 120


class _Job(NamedTuple):
    """What a worker needs to make the same `Reader` as the client would."""

    run: str
    symbols: tuple[str, ...]
    project_rules: str
    scheme: str
    traits: bool
    stamps: bool


def read_all(
    address: str,
    symbols: Sequence[str],
    rules: Rules,
    traits: bool,
    stamps: bool,
    work: Iterable[Sequence[Crash]],
) -> Generator[list[Outcome]]:
    """Each batch's outcomes, in order, as `Reader.read_all` gives them."""
    locations = tuple(absolute(each) if os.path.lexists(each) else each for each in symbols)
    job = _Job(uuid.uuid4().hex, locations, json.dumps(rules.project), scheme(rules), traits, stamps)
    with _connect(address) as client:
        pending = deque[_Window]()
        for window in _windows(work):
            # While one window's builds are being learnt, the one before it is read, and a third is given out.
            pending.append(_Window(client, job, window))
            if len(pending) > 1:
                pending[-2].start_reading()
            if len(pending) > 2:
                yield from pending.popleft().outcomes()
        if pending:
            pending[-1].start_reading()
        for last in pending:
            yield from last.outcomes()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise RequestError("missing_extra", "--cluster needs Dask: install dumpcore[cluster]") from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise RequestError(
            "cluster_unavailable", f"no Dask scheduler answers at {address}: {error}"
        ) from error


def _windows(work: Iterable[Sequence[Crash]]) -> Iterator[list[Sequence[Crash]]]:
    window: list[Sequence[Crash]] = []
    size = 0
    for batch in work:
        window.append(batch)
        # A batch that a saved run has answered is empty, but its rows are held all the same.
        size += len(batch) or 256
        if size >= _WINDOW:
            yield window
            window, size = [], 0
    if window:
        yield window


class _Window:
    def __init__(self, client: Any, job: _Job, batches: list[Sequence[Crash]]) -> None:
        self._client = client
        self._job = job
        self._batches = batches
        self._crashes = [crash for batch in batches for crash in batch]
        self._portable = [_portable(crash) for crash in self._crashes]
        self._tasks = self._submit(Reader.builds, range(len(self._crashes)))

    def start_reading(self) -> None:
        builds = dict(self._results())
        self._tasks = self._submit(Reader.read, sorted(builds, key=lambda index: builds[index] or ""))

    def outcomes(self) -> Iterator[list[Outcome]]:
        results = dict(self._results())
        restored = (results[index]._replace(crash=crash) for index, crash in enumerate(self._crashes))
        for batch in self._batches:
            yield [next(restored) for _ in batch]

    def _submit(self, step: Callable[..., Any], order: Iterable[int]) -> list[tuple[list[int], Any]]:
        groups: list[list[int]] = []
        room = 0
        for index in order:
            if room <= 0:
                groups.append([])
                room = _TASK_WEIGHT
            groups[-1].append(index)
            room -= weight(self._crashes[index])
        # Dask searches a task's arguments and measures its result item by item; it leaves bytes alone.
        orders = [_order(self._job, step, [self._portable[at] for at in group]) for group in groups]
        return list(zip(groups, self._client.map(_work, orders, pure=False, key="dumpcore"), strict=True))

    def _results(self) -> Iterator[tuple[int, Any]]:
        # A task changes nothing and its result is taken once, so Dask may repeat it when a worker dies.
        for indices, future in self._tasks:
            yield from zip(indices, pickle.loads(self._wait(future)), strict=True)

    def _wait(self, future: Any) -> bytes:
        while True:
            try:
                return bytes(future.result(_PATIENCE_SECONDS))
            except DumpcoreError:
                raise
            except TimeoutError as error:
                if not self._client.nthreads():
                    raise RequestError("cluster_unavailable", "the cluster has no workers") from error
            except Exception as error:  # Dask hands on whatever a worker or the scheduler raised.
                raise RequestError("cluster_failed", f"the cluster failed: {error!r}") from error


def _portable(crash: Crash) -> Crash:
    """The crash as a worker finds it, from a working folder of its own."""
    companions = tuple(map(_portable, crash.companions))
    folder = crash.folder and absolute(crash.folder)
    return crash._replace(file=absolute(crash.file), folder=folder, companions=companions)


def _order(job: _Job, step: Callable[..., Any], crashes: list[Crash]) -> bytes:
    """A task, with the URLs that hold its files' credentials."""
    given = {given_for(each.file) for crash in crashes for each in (crash, *crash.companions)}
    return pickle.dumps((job, step, crashes, ["".join(url) for url in given if url]))


def _work(order: bytes) -> bytes:
    job, step, crashes, urls = pickle.loads(order)
    for url in urls:
        admit(url)
    return pickle.dumps(step(_reader(job), crashes))


@functools.lru_cache(2)
def _reader(job: _Job) -> Reader:
    rules = Rules(json.loads(job.project_rules))
    if scheme(rules) != job.scheme:
        raise RequestError("cluster_failed", "a worker runs another version of dumpcore")
    return Reader(_finder(job.symbols), rules, traits=job.traits, stamps=job.stamps)


@functools.lru_cache(2)
def _finder(symbols: tuple[str, ...]) -> SymbolFinder:
    """A worker keeps its symbols loaded from task to task, and from run to run."""
    return SymbolFinder(symbols)

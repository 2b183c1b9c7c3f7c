"""One triage from start to end: finding, reading, saving and counting."""

import functools
import itertools
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from dumpcore.blame.rules import active_rules
from dumpcore.errors import RequestError
from dumpcore.intake import Crash, discover
from dumpcore.store import user_store
from dumpcore.triage.buckets import Tally
from dumpcore.triage.entries import Failure, Outcome
from dumpcore.triage.reading import Reader, batches
from dumpcore.triage.saved import load_baseline
from dumpcore.triage.saving import ReadAll, Saving
from dumpcore.urls import path_without_credentials
lazy from dumpcore.analyzer import Analyzer
lazy from dumpcore.graph import Graph
lazy from dumpcore.triage import cluster
lazy from dumpcore.triage.survey import Survey

# Discovery runs this many times as fast as reading, up to a bound, so that progress soon has a total. It does
# not before the readers have this many batches, which they would have to wait for.
_DISCOVERY_PACE, _BATCHES_FIRST = 8, 20
_BATCHES_AHEAD = 1000


@dataclass(frozen=True)
class Plan:
    """What to triage, and how.

    `symbols` repeats the analyzer's locations, for a cluster. `sessions` counts the program's runs.
    """

    paths: Sequence[str]
    symbols: Sequence[str] = ()
    jobs: int | None = None
    save: str | None = None
    baseline: str | None = None
    sessions: int | None = None
    cluster: str | None = None


class Run:
    """Take every batch from `outcomes`, then ask for the `survey`.

    Without `buckets`, there is no survey, and memory does not grow with the input.
    """

    def __init__(self, analyzer: Analyzer, plan: Plan, *, buckets: bool = True) -> None:
        self.done = self.unreadable = 0
        self.total: int | None = None
        self._analyzer = analyzer
        self._plan = plan
        self._buckets = buckets
        self._rules = active_rules()
        self._store = user_store()
        self._tally = Tally()
        self._crashes = discover(plan.paths)
        self._baseline = None
        if plan.baseline is not None:
            # It is read first, since this run may be about to replace it.
            self._baseline = load_baseline(self._store, plan.baseline, self._rules, plan.save)
        self.saving = None
        if plan.save is not None:
            self.saving = Saving(self._store, plan.save, analyzer.finder, self._rules, plan.sessions)

    def outcomes(self) -> Generator[list[Outcome]]:
        """Batches of outcomes, in the order of discovery. Closing it stops the run and saves what is done."""
        read_all, work = self._read_all(), self._work()
        with closing(self.saving.around(read_all, work) if self.saving else read_all(work)) as results:
            for batch in results:
                self.done += len(batch)
                self.unreadable += list(map(type, batch)).count(Failure)
                if self._buckets:
                    self._tally.add(batch)
                yield batch
        if not self.done:
            places = ", ".join(map(path_without_credentials, self._plan.paths))
            raise RequestError("no_dumps", f"found no .dmp, .mdmp, .gz or .zip file in {places}")

    def survey(self, graph: Graph) -> Survey:
        name, sessions = (
            (self.saving.name, self.saving.sessions) if self.saving else (None, self._plan.sessions)
        )
        return Survey(self._analyzer, graph, self._tally, name, sessions, self._baseline)

    def _read_all(self) -> ReadAll:
        stamps = self.saving is not None
        traits = self._buckets or stamps
        if self._plan.cluster is not None:
            return functools.partial(
                cluster.read_all, self._plan.cluster, self._plan.symbols, self._rules, traits, stamps
            )
        reader = Reader(self._analyzer.finder, self._rules, traits=traits, stamps=stamps)
        return functools.partial(reader.read_all, jobs=self._plan.jobs)

    def _work(self) -> Iterator[list[Crash]]:
        source, ahead, found = batches(self._crashes), deque[list[Crash]](), 0
        for given in itertools.count():
            wanted = _DISCOVERY_PACE if given >= _BATCHES_FIRST and len(ahead) < _BATCHES_AHEAD else 1
            more = list(itertools.islice(source, wanted))
            ahead += more
            found += sum(map(len, more))
            if len(more) < wanted:
                self.total = found
                yield from ahead
                return
            yield ahead.popleft()

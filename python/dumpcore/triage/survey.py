"""A finished run's buckets, as the table, the JSON, the page and MCP all show them."""

import functools
from collections import Counter
from typing import Any

from dumpcore.blame import signature
from dumpcore.blame.similarity import Neighbours
from dumpcore.graph import Graph
from dumpcore.graph.crash import Crash
from dumpcore.store import user_store
from dumpcore.triage.buckets import Bucket, Tally
from dumpcore.triage.compare import ALARMING, STATUSES, Baseline, compare
from dumpcore.triage.entries import shown
from dumpcore.triage.traits import Traits
from dumpcore.triage.verdicts import Verdict, Verdicts
lazy from dumpcore.analyzer import Analyzer
lazy from dumpcore.sources.tree import SourceContext

Json = dict[str, Any]

_RELATIVES = 3
# Below this, two stacks share little more than the program's main loop.
_RELATED = 0.25


class Survey:
    """Counting is done; whatever costs more is worked out for the buckets that are shown."""

    def __init__(
        self,
        analyzer: Analyzer,
        graph: Graph,
        tally: Tally,
        name: str | None,
        sessions: int | None,
        baseline: Baseline | None,
    ) -> None:
        self.analyzer = analyzer
        self.graph = graph
        self.tally = tally
        self.name = name
        self.sessions = sessions
        self.baseline = baseline
        self.standings = compare(tally, sessions, baseline) if baseline else {}
        self.buckets = tally.ranked()
        self._traits = Traits(tally)
        self._verdicts = Verdicts(analyzer, user_store(), name)
        self._earlier_verdicts = Verdicts(analyzer, user_store(), baseline.name if baseline else None)
        if baseline:
            earlier = (each for each in baseline.tally.ranked() if each.signature.text in self.standings)
            self.buckets += [each for each in earlier if not self.is_current(each)]
            self.buckets.sort(key=lambda each: STATUSES.index(self.standings[each.signature.text].status))

    @property
    def has_new_buckets(self) -> bool:
        return any(standing.status in ALARMING for standing in self.standings.values())

    def is_current(self, bucket: Bucket) -> bool:
        """Whether this run has the bucket, and not just its baseline."""
        return bucket.signature.text in self.tally.buckets

    def status(self, bucket: Bucket) -> str | None:
        return self.standings[bucket.signature.text].status if self.baseline else None

    def totals(self) -> Json:
        """The run as a whole. `inputs` is the sum of `dumps`, `duplicates` and `unreadable`."""
        tally = self.tally
        statuses = Counter(standing.status for standing in self.standings.values())
        return {
            "run": self.name,
            "baseline": self.baseline and self.baseline.name,
            "signature_version": signature.VERSION,
            "inputs": tally.inputs,
            "dumps": tally.dumps,
            "duplicates": tally.duplicates,
            "unreadable": tally.unreadable,
            "sessions": self.sessions,
            "bucket_count": len(tally.buckets),
            "statuses": {status: statuses[status] for status in STATUSES} if self.baseline else None,
            "warnings": self.baseline.warnings() if self.baseline else [],
        }

    def missing_symbols(self) -> list[Json]:
        """The program's own modules that stacks pass through without full symbols.

        Those that signatures are waiting for come first.
        """
        waiting = Counter[str | None]()
        for bucket in self.tally.buckets.values():
            waiting[bucket.signature.module] += bucket.count * bucket.signature.provisional
        counts = Counter[tuple[str, str | None, str | None]]()
        for module, dumps in self.tally.lacking.items():
            counts[module.code_file, module.debug_file, module.debug_id] += dumps
        ranked = sorted(counts.most_common(), key=lambda pair: -waiting[pair[0][0].lower()])
        return [
            {"module": module, "debug_file": file, "debug_id": debug_id, "dumps": dumps}
            for (module, file, debug_id), dumps in ranked
        ]

    def errors(self) -> list[Json]:
        """The first inputs that could not be read."""
        return [
            {"path": shown(failure.crash.path), "code": failure.code, "message": failure.message}
            for failure in self.tally.failures
        ]

    def describe(self, bucket: Bucket) -> Json:
        """All that is known of a bucket. One that only the baseline has counts 0, and is dated from there."""
        text, members, is_current = bucket.signature.text, bucket.members, self.is_current(bucket)
        count = bucket.count if is_current else 0
        times = [member.captured_at for member in members if member.captured_at]
        machines = {member.machine for member in members if member.machine}
        verdict = self._verdicts_of(bucket).of(bucket)
        return {
            "id": bucket.id,
            "signature": text,
            "kind": bucket.kind,
            "count": count,
            "share": round(count / max(self.tally.dumps, 1), 6),
            "per_1000_sessions": round(1000 * count / self.sessions, 4) if self.sessions else None,
            "machines": len(machines) or None,
            "first_seen": min(times, default=None),
            "last_seen": max(times, default=None),
            "builds": dict(Counter(member.build or "unknown" for member in members).most_common()),
            **self._against_baseline(bucket),
            "needs_symbols": bucket.signature.provisional,
            "grouped_because": list(bucket.signature.reasons),
            "sample": {"dump_id": bucket.sample.dump_id, "path": shown(bucket.sample.path)},
            "verdict": verdict["findings"][0]["summary"] if verdict["findings"] else verdict["problem"],
            "findings": verdict["findings"],
            "stack_frames": verdict["stack_frames"],
            "blamed_frame": bucket.blamed,
            "earlier_problems": self._earlier_problems(bucket, verdict),
            "over_represented": self._traits.excesses(bucket) if is_current else [],
            "relatives": _nearest(bucket, self._neighbours, self.tally, _RELATIVES),
        }

    def source(self, bucket: Bucket) -> SourceContext | None:
        return self._verdicts_of(bucket).source(bucket)

    def save_verdicts(self) -> None:
        self._verdicts.save()

    def _verdicts_of(self, bucket: Bucket) -> Verdicts:
        return self._verdicts if self.is_current(bucket) else self._earlier_verdicts

    def _earlier_problems(self, bucket: Bucket, verdict: Verdict) -> list[Json]:
        if not verdict["crash"] or not self.graph.store.exists():
            return []
        sightings = functools.partial(self._verdicts_of(bucket).sightings, bucket)
        problems = self.graph.problems_like(Crash.model_validate(verdict["crash"]), sightings)
        return [problem.as_json() for problem in problems]

    def _against_baseline(self, bucket: Bucket) -> Json:
        if not self.baseline:
            return dict.fromkeys(["status", "status_reason", "baseline_count", "nearest_in_baseline"])
        before = self.baseline.tally
        status, reason, earlier = self.standings[bucket.signature.text]
        nearest = [] if earlier else _nearest(bucket, self._earlier_neighbours, before, 1, at_least=0)
        return {
            "status": status,
            "status_reason": reason,
            "baseline_count": earlier,
            "nearest_in_baseline": nearest[0] if nearest else None,
        }

    @functools.cached_property
    def _neighbours(self) -> Neighbours:
        return _index(self.tally)

    @functools.cached_property
    def _earlier_neighbours(self) -> Neighbours:
        return _index(self.baseline.tally if self.baseline else Tally())


def _index(tally: Tally) -> Neighbours:
    return Neighbours({bucket.signature.text: bucket.names for bucket in tally.ranked()})


def _nearest(
    bucket: Bucket, neighbours: Neighbours, tally: Tally, count: int, at_least: float = _RELATED
) -> list[Json]:
    return [
        {"id": tally.buckets[text].id, "signature": text, "similarity": round(score, 2)}
        for text, score in neighbours.nearest(bucket.names, count, but=bucket.signature.text)
        if score >= at_least
    ]

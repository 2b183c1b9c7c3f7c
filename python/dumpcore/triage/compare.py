"""Holds a run against a baseline: which buckets are new?"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from dumpcore.blame.signature import THROW
from dumpcore.triage.buckets import Bucket, Tally
from dumpcore.triage.statistics import FALSE_ALARMS, chance_of_excess

# In the order in which they need attention.
Status = Literal["new", "regressed", "rising", "unknown", "steady", "gone"]
STATUSES: tuple[Status, ...] = get_args(Status)
ALARMING = ("new", "regressed")
_SMALL_BASELINE = 100


@dataclass(frozen=True)
class Baseline:
    """A saved run, and the signatures that any saved run has had."""

    name: str
    tally: Tally
    sessions: int | None
    is_complete: bool
    ever_seen: Collection[str]

    def warnings(self) -> list[str]:
        found = []
        if (dumps := self.tally.dumps) < _SMALL_BASELINE:
            # A bug with this share escapes the baseline one time in twenty.
            share = 1 - FALSE_ALARMS ** (1 / dumps) if dumps else 1
            found.append(
                f"The baseline {self.name} is small: with {dumps} dumps it can easily have missed an old bug "
                f"that causes up to {share:.0%} of crashes."
            )
        if not self.is_complete:
            found.append(f"Saving the baseline {self.name} was interrupted: save it again to complete it.")
        return found


class Standing(NamedTuple):
    """A bucket's status, the reason for it, and how many of the baseline's dumps it was held against."""

    status: Status
    reason: str
    baseline_count: int


def compare(tally: Tally, sessions: int | None, baseline: Baseline) -> dict[str, Standing]:
    """The standing of each signature of either run, but for the baseline's that live on under another."""
    now, before = tally.buckets, baseline.tally.buckets
    totals = (tally.dumps, baseline.tally.dumps)
    measure = "share of dumps"
    if sessions and baseline.sessions:
        totals, measure = (max(sessions, totals[0]), max(baseline.sessions, totals[1])), "rate per session"
    kin = _kin(now, before)
    shared = (now.keys() & before.keys()) | (now.keys() & kin.keys())
    untyped = {text.rpartition(" | ")[0] for text in baseline.ever_seen if text.startswith(THROW)}
    in_baseline, in_this_run = _Disguises(baseline.tally, tally), _Disguises(tally, baseline.tally)

    def counted(text: str, buckets: dict[str, Bucket]) -> int:
        return sum(buckets[each].count for each in kin.get(text, [text]) if each in buckets)

    def standing(text: str) -> tuple[Status, str]:
        if text in shared:
            count, earlier = counted(text, now), counted(text, before)
            chance = chance_of_excess(count, totals[0], earlier, totals[1])
            change = f"Its {measure} went from {earlier / totals[1]:.2%} to {count / totals[0]:.2%}"
            if text in kin:
                others = ", ".join(f'"{each}"' for each in sorted(kin[text] - {text})[:3])
                change = f"One run cannot tell it from {others}. Their {change.removeprefix('Its ')}"
            if chance * len(shared) >= FALSE_ALARMS:
                return "steady", f"{change}: no rise beyond chance."
            if disguise := in_baseline.of(now[text]):
                hidden = min(earlier + in_baseline.count(now[text]), totals[1])
                if chance_of_excess(count, totals[0], hidden, totals[1]) * len(shared) >= FALSE_ALARMS:
                    return "unknown", f"{change}, but the baseline's {disguise} may be this crash."
            return "rising", f"{change} (Fisher's exact test, p = {chance:.1g})."
        bucket = now.get(text) or before[text]
        if bucket.signature.provisional:
            return "unknown", "Without symbols it cannot be matched between runs."
        if text in before:
            if disguise := in_this_run.of(bucket):
                return "unknown", f"This run's {disguise} lacks symbols and may be this crash."
            return "gone", "It is in the baseline only."
        if disguise := in_baseline.of(bucket):
            return "unknown", f"The baseline's {disguise} lacks symbols and may be this crash."
        if text in untyped or any(each in baseline.ever_seen for each in (text, *bucket.broad)):
            return "regressed", "It is in another saved run, but not in the baseline."
        return "new", "No saved run has it."

    listed = now.keys() | (before.keys() - kin.keys())
    return {text: Standing(*standing(text), counted(text, before)) for text in listed}


def _kin(now: dict[str, Bucket], before: dict[str, Bucket]) -> dict[str, set[str]]:
    """The signatures that count as one, because one run has a crash only under its broad signature."""
    groups: dict[str, set[str]] = {}
    for own, other in ((now, before), (before, now)):
        for text, bucket in own.items():
            for broad in bucket.broad:
                if broad in other and not (broad in own and text in other):
                    group = groups.get(text, {text}) | groups.get(broad, {broad})
                    groups |= dict.fromkeys(group, group)
    return groups


class _Disguises:
    """One run's buckets that lack symbols, any of which may be a named bucket of the `other` run."""

    def __init__(self, tally: Tally, other: Tally) -> None:
        named = [bucket for bucket in other.buckets.values() if not bucket.signature.provisional]
        recognised = {(bucket.signature.fault, anchor) for bucket in named for anchor in bucket.anchors}
        # A crash at an address that the other run has named is that crash, and no other.
        self._by_place: defaultdict[tuple[str, str | None], list[Bucket]] = defaultdict(list)
        for bucket in tally.buckets.values():
            signature = bucket.signature
            if signature.provisional and signature.module:
                is_known = (signature.fault, signature.anchor) in recognised
                place = signature.anchor if is_known else signature.module
                self._by_place[signature.fault, place].append(bucket)
        self._counts = {key: sum(each.count for each in found) for key, found in self._by_place.items()}

    def of(self, bucket: Bucket) -> str | None:
        """The signature of one bucket that may be the same crash as `bucket`."""
        return next((f'"{self._by_place[key][0].signature.text}"' for key in self._places(bucket)), None)

    def count(self, bucket: Bucket) -> int:
        """How many dumps may be the same crash as `bucket`."""
        return sum(self._counts[key] for key in self._places(bucket))

    def _places(self, bucket: Bucket) -> list[tuple[str, str | None]]:
        signature = bucket.signature
        keys = [(signature.fault, place) for place in (*bucket.anchors, signature.module)]
        return [] if signature.provisional else [key for key in keys if key in self._by_place]

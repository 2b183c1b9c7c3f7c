"""What is over-represented in a bucket: a module, a driver, an OS or a GPU."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from dumpcore.triage.buckets import Bucket, Member, Tally
from dumpcore.triage.statistics import FALSE_ALARMS, chance_of_excess

# Evenly spread samples of these sizes keep the cost of a bucket the same in a run of any size.
_OF_A_BUCKET = 300
_OF_THE_RUN = 5000
_FEWEST = 3
# A difference that is beyond chance but smaller than this leads nowhere.
_SMALLEST_GAP = 0.2
_SHOWN = 6


class Excess(TypedDict):
    """A trait, with the share of the bucket's dumps that have it and the share of the other dumps."""

    kind: str
    value: str
    share: float
    share_elsewhere: float


class Traits:
    """The traits of a whole run, against which each bucket is held."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally

    @functools.cached_property
    def _background(self) -> tuple[set[str], Counter[str]]:
        everyone = [member for bucket in self._tally.buckets.values() for member in _witnesses(bucket)]
        sample = _spread(everyone, _OF_THE_RUN)
        return {member.dump_id for member in sample}, self._count(sample)

    def excesses(self, bucket: Bucket) -> list[Excess]:
        """The traits that the bucket has more often than the other dumps, by more than chance allows."""
        if len(members := _witnesses(bucket)) < _FEWEST:
            return []
        sampled, everywhere = self._background
        overlap = [member for member in members if member.dump_id in sampled]
        others, own = len(sampled) - len(overlap), self._count(overlap)
        sample = _spread(members, _OF_A_BUCKET)
        inside = self._count(sample)
        found = []
        for trait, hits in inside.items() if others else ():
            other_hits = everywhere[trait] - own[trait]
            share, elsewhere = hits / len(sample), other_hits / others
            if hits < _FEWEST or share - elsewhere < _SMALLEST_GAP:
                continue
            if chance_of_excess(hits, len(sample), other_hits, others) * len(inside) < FALSE_ALARMS:
                kind, _, value = trait.partition(": ")
                found.append(
                    Excess(kind=kind, value=value, share=round(share, 3), share_elsewhere=round(elsewhere, 3))
                )
        found.sort(key=lambda each: (each["share_elsewhere"] - each["share"], each["kind"], each["value"]))
        return found[:_SHOWN]

    def _count(self, members: Sequence[Member]) -> Counter[str]:
        counts = Counter[str]()
        for bits, dumps in Counter(member.traits for member in members).items():
            traits = self._tally.vocabulary.decode(bits)
            counts.update(traits if dumps == 1 else dict.fromkeys(traits, dumps))
        return counts


def _witnesses(bucket: Bucket) -> list[Member]:
    """One dump for each machine: a machine that crashes a hundred times says no more about its GPU."""
    return list({member.machine or member.dump_id: member for member in bucket.members}.values())


def _spread(members: list[Member], most: int) -> list[Member]:
    # A dump's id is a hash, so the order of ids is a shuffle that is the same in every run.
    return members if len(members) <= most else sorted(members)[:most]

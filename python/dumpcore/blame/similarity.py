"""How alike two stacks are."""

import heapq
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from dumpcore.blame.names import plain_name
from dumpcore.blame.rules import Rules, active_rules
lazy from dumpcore.report import Frame

_DEPTH = 12
# Each frame counts this much of the one above it: the top says most about a bug, and `main` nothing.
_DECAY = 0.8
_WEIGHTS = [_DECAY**depth for depth in range(_DEPTH)]
# Bounds on the search for relatives, so that its time grows no faster than the number of stacks.
_STACKS_PER_NAME = 50
_CANDIDATES = 12


def stack_names(frames: Sequence[Frame], rules: Rules | None = None) -> tuple[str, ...]:
    """The top of a stack as `similarity` compares it: the program's own functions, each once."""
    rules = rules or active_rules()
    names: dict[str, None] = {}
    for frame in frames:
        if rules.ruling(frame).action == "blame":
            name = plain_name(frame.function) if frame.function else frame.location
            names[sys.intern(name)] = None
            if len(names) == _DEPTH:
                break
    return tuple(names)


def similarity(first: Sequence[str], second: Sequence[str]) -> float:
    """From 0, no function in common, to 1, the same: the weighted Jaccard index of two `stack_names`."""
    ours, theirs = dict(zip(first, _WEIGHTS, strict=False)), dict(zip(second, _WEIGHTS, strict=False))
    shared = sum(min(weight, theirs[name]) for name, weight in ours.items() if name in theirs)
    return shared and shared / (sum(ours.values()) + sum(theirs.values()) - shared)


class Neighbours:
    """Finds the stacks most like a given one, among many that are each known by a key."""

    def __init__(self, stacks: Mapping[str, Sequence[str]]) -> None:
        self._stacks = stacks
        self._holders: defaultdict[str, list[str]] = defaultdict(list)
        for key, names in stacks.items():
            for name in names:
                if len(holders := self._holders[name]) < _STACKS_PER_NAME:
                    holders.append(key)

    def nearest(self, names: Sequence[str], count: int, but: str = "") -> list[tuple[str, float]]:
        """Up to `count` keys other than `but`, each with its similarity, best first."""
        overlap = Counter[str]()
        for name in names:
            overlap.update(self._holders.get(name, ()))
        del overlap[but]
        candidates = [key for key, _ in overlap.most_common(_CANDIDATES)]
        candidates += self._holders.get(names[0], [])[:_CANDIDATES] if names else []
        scores = {key: similarity(names, self._stacks[key]) for key in candidates if key != but}
        return heapq.nlargest(count, scores.items(), key=lambda pair: pair[1])

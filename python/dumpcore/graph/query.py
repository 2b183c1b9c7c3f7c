"""What a search text asks for, and how well a problem answers it."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from sqlite3 import Connection

from dumpcore.graph.index import EVERY_PROBLEM
from dumpcore.graph.terms import asked_weights, stem, weight, words
from dumpcore.graph.thesaurus import Rewording, synonyms

# What a term is worth when it is only in what was learned, only said in other words, or in no problem.
LEARNED = 0.7
REWORDED = 0.8
UNKNOWN = 0.4
# The part of the score that depends on the problem saying little else than the query does.
FOCUS = 0.25
# Above 1, one rare word outweighs several common ones: the subject matters more than the symptom.
STEEPNESS = 2
_RESPELLED_WORDS = 64


class Query:
    """A text's terms, each weighed by how rare it is in this graph."""

    def __init__(self, db: Connection, text: str) -> None:
        weights = asked_weights(text)
        self.terms = frozenset(weights)
        rewordings = [*synonyms(self.terms), *_respellings(text, self.terms)]
        wanted = self.terms.union([EVERY_PROBLEM], *(other for _, other in rewordings))
        self._counts: dict[str, int] = dict(
            db.execute(
                "SELECT term, problems FROM graph_terms WHERE term IN (SELECT value FROM json_each(?))",
                (json.dumps(list(wanted), ensure_ascii=False),),
            ).fetchall()
        )
        self.rewordings = [(said, other) for said, other in rewordings if self.frequency(other)]
        counts = {term: self.frequency([term]) for term in self.terms}
        self._worth = {term: self._rarity(count) * weights[term] for term, count in counts.items()}
        self._reworded_worth = []
        for said, other in self.rewordings:
            rarity = self._rarity(self.frequency(other))
            worth = {
                term: REWORDED * min(rarity, self._rarity(counts[term] or 1)) * weights[term] for term in said
            }
            self._reworded_worth.append((other, worth))
        for _, worth in self._reworded_worth:
            for term in worth:
                self._worth[term] = max(self._worth[term], worth[term])
        self._total = math.fsum(self._worth.values())

    def frequency(self, phrase: Iterable[str]) -> int:
        """At most how many problems hold all these terms."""
        return min(self._counts.get(term, 0) for term in phrase)

    def _rarity(self, count: int) -> float:
        if not count:
            return UNKNOWN * self._rarity(1)
        return math.pow(math.log(1 + (self._counts.get(EVERY_PROBLEM, 0) + 1) / count), STEEPNESS)

    def similarity(self, own: set[str], learned: set[str], own_weight: float) -> float:
        """From 0 to 1: mostly the share of the query that a problem covers. The same text scores 1."""
        shared = self.terms & own
        earned = {term: LEARNED * self._worth[term] for term in self.terms & learned}
        earned |= {term: self._worth[term] for term in shared}
        everything = own | learned
        for other, worth in self._reworded_worth:
            if other <= everything:
                share = 1 if other <= own else LEARNED
                for term, value in worth.items():
                    earned[term] = max(earned.get(term, 0), share * value)
        coverage = math.fsum(earned.values()) / self._total
        focus = min(1, sum(map(weight, shared)) / own_weight) if own_weight else 0
        return float(coverage**0.75 * (1 - FOCUS + FOCUS * focus))


def _respellings(text: str, asked: frozenset[str]) -> Iterator[Rewording]:
    """Two words written as one, and one as two: "nav mesh" and "navmesh"."""
    written = [word for word in words(text)[:_RESPELLED_WORDS] if word.isalpha() and stem(word) in asked]
    for first, second in pairwise(written):
        yield frozenset([stem(first), stem(second)]), frozenset([stem(first + second)])
    for word in written:
        for cut in range(3, min(len(word) - 2, 12)):
            halves = frozenset([stem(word[:cut]), stem(word[cut:])])
            if stem(word) not in halves and all(weight(half) == 1 for half in halves):
                yield frozenset([stem(word)]), halves

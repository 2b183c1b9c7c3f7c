"""What a search text asks for, and how well a problem answers it."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from sqlite3 import Connection

from dumpcore.graph.index import EVERY_PROBLEM
from dumpcore.graph.terms import weight
from dumpcore.graph.thesaurus import Sense, senses
from dumpcore.graph.variants import variants
from dumpcore.graph.wording import Reading, Wording

# What a word is worth when it is only in what was learned, or in no problem.
LEARNED = 0.7
UNKNOWN = 0.7
# What a synonym is worth, one in another script, and another word on the same subject.
SYNONYM = 0.9
TRANSLATED = 0.55
RELATED = 0.55
# A word is less rare than it looks if its synonyms are common: this share of their problems counts too.
POOLED = 0.03
# The part of the score that depends on the problem saying little else than the query does.
FOCUS = 0.2
# Above 1, one rare word outweighs several common ones: the subject matters more than the symptom.
STEEPNESS = 1.8
_REWORDED_TOKENS = 120


class Query:
    """The pieces of a text, weighed by how rare they are in this graph, and the phrases that answer them."""

    def __init__(self, db: Connection, text: str) -> None:
        wording = Wording(text)
        self.terms = wording.terms
        meanings = set(senses(wording.tokens[:_REWORDED_TOKENS]))
        respelled = list(variants(db, wording))
        self._problems, self._frequencies = _frequencies(
            db,
            # The words on a subject include its synonyms.
            {reading.needs for reading in wording.literal + respelled}.union(
                *(sense.translated for sense in meanings), *(sense.related for sense in meanings)
            ),
        )
        # What each phrase earns of each piece, and what the piece is worth in all.
        self._answers: dict[frozenset[str], dict[int, float]] = defaultdict(dict)
        self._worth = [0.0] * len(wording.weights)
        most = self._add_literal(wording, meanings)
        for pieces, needs, strength in self._rewordings(meanings, respelled):
            rarity = self._rarity(self.frequency(needs))
            for piece in pieces:
                self._offer(needs, piece, min(rarity, most[piece]) * wording.weights[piece], strength)
        self._total = math.fsum(self._worth)
        self._by_term = defaultdict(list)
        for needs, values in self._answers.items():
            self._by_term[min(needs)].append((needs, values))

    def frequency(self, phrase: frozenset[str]) -> int:
        """At most how many problems hold all these terms."""
        return self._frequencies.get(phrase, 0)

    def phrases(self) -> dict[frozenset[str], float]:
        """About what each phrase would earn a problem. The parts of one word share its worth."""
        literal = {needs: values for needs, values in self._answers.items() if needs <= self.terms}
        offered = [0.0] * len(self._worth)
        for values in literal.values():
            for piece, value in values.items():
                offered[piece] += value
        return {needs: math.fsum(values.values()) for needs, values in self._answers.items()} | {
            needs: sum(value * min(1, self._worth[piece] / offered[piece]) for piece, value in values.items())
            for needs, values in literal.items()
        }

    def distinct(self, phrases: Iterable[frozenset[str]], limit: int) -> list[frozenset[str]]:
        """The first phrases that answer different pieces, so not two parts of one word."""
        chosen: list[frozenset[str]] = []
        answered: set[int] = set()
        for phrase in phrases:
            if len(chosen) < limit and answered.isdisjoint(self._answers[phrase]):
                chosen.append(phrase)
                answered.update(self._answers[phrase])
        return chosen

    def similarity(self, own: set[str], learned: set[str], own_weight: float) -> float:
        """From 0 to 1: mostly the share of the query that a problem covers. The same text scores 1."""
        earned: dict[int, float] = {}
        everything = own | learned
        for term in everything & self._by_term.keys():
            for needs, values in self._by_term[term]:
                if needs <= everything:
                    share = 1 if needs <= own else LEARNED
                    for piece, value in values.items():
                        if share * value > earned.get(piece, 0):
                            earned[piece] = share * value
        coverage = math.fsum(earned.values()) / self._total if earned else 0
        focus = min(1, sum(map(weight, self.terms & own)) / own_weight) if own_weight else 0
        return float(coverage**0.75 * (1 - FOCUS + FOCUS * focus))

    def _add_literal(self, wording: Wording, meanings: set[Sense]) -> list[float]:
        """Offers the query's own words. Gives each piece's rarity, which other words for it cannot exceed."""
        pooled, most = [0.0] * len(self._worth), [0.0] * len(self._worth)
        for sense in meanings:
            count = sum(map(self.frequency, self._others(sense.same)))
            for piece in sense.pieces:
                pooled[piece] = max(pooled[piece], POOLED * count)
        for pieces, needs, strength in wording.literal:
            count = self.frequency(needs)
            for piece in pieces:
                rarity = strength * self._rarity((count or 1) + pooled[piece])
                most[piece] = max(most[piece], rarity)
                if count:
                    self._offer(needs, piece, rarity * wording.weights[piece], 1)
                else:
                    self._worth[piece] = max(self._worth[piece], UNKNOWN * rarity * wording.weights[piece])
        return most

    def _rewordings(self, meanings: set[Sense], respelled: list[Reading]) -> Iterator[Reading]:
        yield from (reading for reading in respelled if self._others([reading.needs]))
        for pieces, same, translated, related in meanings:
            for phrases, strength in ((same, SYNONYM), (translated, TRANSLATED), (related, RELATED)):
                yield from (Reading(pieces, needs, strength) for needs in self._others(phrases))

    def _others(self, phrases: Iterable[frozenset[str]]) -> list[frozenset[str]]:
        """Those that some problem may hold, and that the query does not."""
        return [each for each in self._frequencies.keys() & phrases if not each <= self.terms]

    def _offer(self, needs: frozenset[str], piece: int, worth: float, strength: float) -> None:
        values = self._answers[needs]
        values[piece] = max(values.get(piece, 0), strength * worth)
        # A word that no problem holds gains worth only as far as its stand-in is good.
        self._worth[piece] = max(self._worth[piece], worth * min(1, strength / SYNONYM) ** 0.5)

    def _rarity(self, count: float) -> float:
        return math.pow(math.log(1 + (self._problems + 1) / count), STEEPNESS)


def _frequencies(db: Connection, phrases: set[frozenset[str]]) -> tuple[int, dict[frozenset[str], int]]:
    """How many problems there are, and how many hold the rarest term of each phrase, if any do."""
    counts = dict(
        db.execute(
            "SELECT term, problems FROM json_each(?) CROSS JOIN graph_terms ON term = value",
            (json.dumps(list({EVERY_PROBLEM}.union(*phrases)), ensure_ascii=False),),
        ).fetchall()
    )
    known = set(counts)
    return counts.get(EVERY_PROBLEM, 0), {
        phrase: min(map(counts.__getitem__, phrase)) for phrase in phrases if phrase and phrase <= known
    }

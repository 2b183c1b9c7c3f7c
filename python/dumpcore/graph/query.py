"""What a search text asks for, and how well a problem answers it."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from dumpcore.graph.index import EVERY_PROBLEM
from dumpcore.graph.rewording import RELATED, SYNONYM, Rewording, rewordings
from dumpcore.graph.terms import is_unspaced, weight
from dumpcore.graph.thesaurus import Sense, phrases, senses
from dumpcore.graph.variants import variants
from dumpcore.graph.wording import Wording

# What a word is worth when it is only in what was learned, or in no problem.
LEARNED = 0.7
UNKNOWN = 0.7
# What a word is worth that could be said of anything, such as "huge" or "replace".
GENERAL = 0.75
# What is left of a stand-in's worth in a problem that is in another language than the query.
TRANSLATED = 0.55
# A word is less rare than it looks if its synonyms are common: this share of their problems counts too.
POOLED = 0.1
# The part of the score that depends on the problem saying little else than the query does.
FOCUS = 0.2
# Above 1, one rare word outweighs several common ones: the subject matters more than the symptom.
STEEPNESS = 1.6
# Below 1, a part of a long query still scores enough to be shown.
CURVE = 0.75
# Hints raise what a problem has earned otherwise, at most to this many times as much.
HINTED = 4
_REWORDED_TOKENS = 120


class _Offer(NamedTuple):
    """What a problem that holds some terms earns of each piece."""

    needs: frozenset[str]
    values: dict[int, float]
    is_literal: bool
    is_hint: bool


class Query:
    """The pieces of a text, weighed by how rare they are in this graph, and the phrases that answer them."""

    def __init__(self, db: Connection, text: str) -> None:
        wording = Wording(text)
        self.terms = wording.terms
        self._is_unspaced = is_unspaced(self.terms)
        meanings = set(senses(wording.tokens[:_REWORDED_TOKENS]))
        others = [
            Rewording(pieces, frozenset([needs]), share) for pieces, needs, share in variants(db, wording)
        ]
        others += rewordings(meanings, is_english=not self._is_unspaced)
        self._problems, self._frequencies = _frequencies(
            db, {reading.needs for reading in wording.literal}.union(*(each.phrases for each in others))
        )
        self._synonyms = frozenset().union(*(each.phrases for each in others if each.strength > RELATED))
        self._weights = list(wording.weights)
        for piece in {piece for sense in meanings if sense.is_general for piece in sense.pieces}:
            self._weights[piece] *= GENERAL
        self._worth = [0.0] * len(self._weights)
        self._offers: list[_Offer] = []
        self._add_others(others, self._add_literal(wording, meanings))
        self._total = math.fsum(self._worth)
        self._offers.sort(key=_best_first)
        self._by_term: dict[str, list[int]] = defaultdict(list)
        for rank, offer in enumerate(self._offers):
            self._by_term[min(offer.needs)].append(rank)
        self._answers: dict[frozenset[str], dict[int, float]] = defaultdict(dict)
        for offer in reversed(self._offers):
            self._answers[offer.needs] |= offer.values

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
        return {
            needs: self._translation(needs) * math.fsum(values.values())
            for needs, values in self._answers.items()
        } | {
            needs: sum(value * min(1, self._worth[piece] / offered[piece]) for piece, value in values.items())
            for needs, values in literal.items()
        }

    def is_close(self, phrase: frozenset[str]) -> bool:
        """Whether a phrase is a word of the query, another form of one, or a synonym."""
        return phrase <= self.terms or phrase in self._synonyms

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
        covered, used = self._answer(own, own | learned)
        if not covered:
            return 0
        focus = min(1, sum(map(weight, own & (self.terms | used))) / own_weight) if own_weight else 0
        return float((covered / self._total) ** CURVE * (1 - FOCUS + FOCUS * focus))

    def _answer(self, own: set[str], held: set[str]) -> tuple[float, set[str]]:
        """What a problem earns, and with which of its terms."""
        translation = max(self._translation(own), self._translation(held))
        earned: dict[int, float] = {}
        spent: dict[str, set[int]] = {}
        most = math.inf
        for rank in sorted(rank for term in held & self._by_term.keys() for rank in self._by_term[term]):
            needs, values, is_literal, is_hint = self._offers[rank]
            if not needs <= held:
                continue
            # A word of the problem stands in for one word of the query, the one that it suits best.
            if not is_literal and any(spent[term].isdisjoint(values) for term in needs & spent.keys()):
                continue
            if is_hint and most == math.inf:
                most = HINTED * math.fsum(earned.values())
            share = (1 if needs <= own else LEARNED) * (1 if is_literal else translation)
            if gains := {at: share * each for at, each in values.items() if share * each > earned.get(at, 0)}:
                earned |= gains
                for term in needs:
                    spent.setdefault(term, set()).update(values)
        return min(most, math.fsum(earned.values())), set(spent)

    def _add_literal(self, wording: Wording, meanings: set[Sense]) -> list[float]:
        """Offers the query's own words. Gives each piece's rarity, which other words for it cannot exceed."""
        pooled, most = [0.0] * len(self._worth), [0.0] * len(self._worth)
        for sense in meanings:
            synonyms = phrases(sense.line, sense.is_english)
            count = sum(map(self.frequency, self._others(synonyms)))
            for piece in sense.pieces:
                pooled[piece] = max(pooled[piece], POOLED * count)
        for pieces, needs, strength in wording.literal:
            count = self.frequency(needs)
            values = {}
            for piece in pieces:
                rarity = strength * self._rarity((count or 1) + pooled[piece])
                most[piece] = max(most[piece], rarity)
                values[piece] = rarity * self._weights[piece]
                self._worth[piece] = max(self._worth[piece], values[piece] * (1 if count else UNKNOWN))
            if count:
                self._offers.append(_Offer(needs, values, is_literal=True, is_hint=False))
        return most

    def _add_others(self, others: list[Rewording], most: list[float]) -> None:
        best: dict[tuple[tuple[int, ...], frozenset[str], bool], float] = {}
        for pieces, stand_ins, strength, is_hint in others:
            for needs in self._others(stand_ins):
                key = pieces, needs, is_hint
                best[key] = max(best.get(key, 0), strength)
        for (pieces, needs, is_hint), strength in best.items():
            rarity = self._rarity(self._frequencies[needs])
            # A word that no problem holds gains worth only as far as its stand-in is good.
            trust = min(1, strength / SYNONYM) ** 0.5
            values = {}
            for piece in pieces:
                worth = min(rarity, most[piece]) * self._weights[piece]
                values[piece] = strength * worth
                self._worth[piece] = max(self._worth[piece], trust * worth)
            self._offers.append(_Offer(needs, values, is_literal=False, is_hint=is_hint))

    def _others(self, stand_ins: Iterable[frozenset[str]]) -> list[frozenset[str]]:
        """Those that some problem may hold, and that the query does not."""
        return [each for each in stand_ins if each in self._frequencies and not each <= self.terms]

    def _translation(self, terms: Iterable[str]) -> float:
        return 1 if is_unspaced(terms) == self._is_unspaced else TRANSLATED

    def _rarity(self, count: float) -> float:
        return math.pow(math.log(1 + (self._problems + 1) / count), STEEPNESS)


def _best_first(offer: _Offer) -> tuple[bool, float, list[int], list[str]]:
    """Hints come last. Equals have an order too, so that a score is the same in every process."""
    return offer.is_hint, -sum(offer.values.values()), list(offer.values), sorted(offer.needs)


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

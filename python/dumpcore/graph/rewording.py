"""What the thesaurus lets stand in for a query's words, and how well."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dumpcore.graph.thesaurus import Phrases, Sense, phrases, situations

# What a synonym is worth, and another word on the same subject or from the same situation.
SYNONYM = 0.95
RELATED = 0.55
# One word belongs to too many situations to tell which is meant.
WORDS_OF_A_SITUATION = 2


class Rewording(NamedTuple):
    """Phrases that each answer some pieces of a query. A hint counts only beside a better match."""

    pieces: tuple[int, ...]
    phrases: Phrases
    strength: float
    is_hint: bool = False


def rewordings(meanings: set[Sense], is_english: bool) -> Iterator[Rewording]:
    # Japanese reports are full of English words, but not the other way round.
    scripts = (True,) if is_english else (True, False)
    for sense in meanings:
        yield from (Rewording(sense.pieces, phrases(sense.line, each), SYNONYM) for each in (True, False))
        yield from (Rewording(sense.pieces, phrases(sense.paragraph, each), RELATED) for each in scripts)
    for situation, members in _situations_of(meanings).items():
        if _word_count(members) >= WORDS_OF_A_SITUATION:
            for sense in members:
                for each in scripts:
                    yield Rewording(sense.pieces, phrases(situation, each), RELATED, is_hint=True)


def _situations_of(meanings: set[Sense]) -> dict[str, list[Sense]]:
    members = defaultdict(list)
    for sense in meanings:
        for situation in situations().get(sense.line, ()):
            members[situation].append(sense)
    return members


def _word_count(meanings: list[Sense]) -> int:
    """How many words have these meanings. A phrase and the words in it are one."""
    count = 0
    seen: set[int] = set()
    for pieces in sorted((sense.pieces for sense in meanings), key=lambda each: (-len(each), each)):
        count += seen.isdisjoint(pieces)
        seen.update(pieces)
    return count

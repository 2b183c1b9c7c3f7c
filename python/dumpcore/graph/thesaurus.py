"""Other words for the same thing. They apply to the query, so the table can change freely."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dumpcore.graph.terms import terms

# Terms of a query, and terms that may stand for them in a problem.
Rewording = tuple[frozenset[str], frozenset[str]]


def synonyms(asked: frozenset[str]) -> Iterator[Rewording]:
    table = _table()
    for term in asked & table.keys():
        for said, group in table[term]:
            if said <= asked:
                yield from ((said, other) for other in group if not other <= asked)


@cache
def _table() -> dict[str, list[tuple[frozenset[str], list[frozenset[str]]]]]:
    """Each phrase with its group, filed under one of its terms."""
    table = defaultdict(list)
    for line in Path(__file__).with_name("thesaurus.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            group = [frozenset(terms(phrase)) for phrase in line.split(",")]
            for phrase in group:
                table[min(phrase)].append((phrase, group))
    return dict(table)

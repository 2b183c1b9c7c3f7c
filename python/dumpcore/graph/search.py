"""Finds the problems most like a text: FTS5 proposes them, and `Query` scores them.

Ranking costs time for every problem that holds a phrase, so only the rarer phrases are ranked. The common
ones are intersected instead, which FTS5 does without visiting each problem.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from sqlite3 import Connection

from dumpcore.graph.index import checksum
from dumpcore.graph.query import Query
from dumpcore.graph.records import Node, get_node

MIN_SIMILARITY = 0.2
RANKED_POSTINGS = 6000
LOOSE_POSTINGS = 1000
RANKED_PHRASES = 60
CANDIDATES = 40
INTERSECTED_WORDS = 10


def search(db: Connection, text: str, limit: int, min_similarity: float) -> list[tuple[float, Node]]:
    """The best problems with their similarity. Among equals, the later indexed comes first."""
    query = Query(db, text)
    if not query.terms:
        return []
    rows = db.execute(
        "SELECT * FROM graph_documents WHERE key IN (SELECT value FROM json_each(?))",
        (json.dumps(list(_candidates(db, query, limit))),),
    )
    scored = []
    for row in rows:
        similarity = query.similarity(set(row["own"].split()), set(row["learned"].split()), row["own_weight"])
        if (similarity := round(similarity, 3)) >= min_similarity:
            scored.append((similarity, row["key"], row["problem"]))
    return [(score, get_node(db, problem)) for score, _, problem in sorted(scored, reverse=True)[:limit]]


def _candidates(db: Connection, query: Query, limit: int) -> Iterator[int]:
    same_text = "SELECT key FROM graph_documents WHERE own_checksum = ? ORDER BY key DESC LIMIT ?"
    yield from _keys(db, same_text, checksum(query.terms), limit)

    phrases = query.phrases()
    # Those that earn most for the problems that they bring in come first.
    ordered = sorted(phrases, key=lambda each: (query.frequency(each) / phrases[each] ** 2, sorted(each)))
    # Rare words on the query's subject are many, and would crowd its own commoner words out of one ranking.
    close = _affordable(query, filter(query.is_close, ordered), RANKED_POSTINGS)
    loose = _affordable(query, ordered, LOOSE_POSTINGS)
    for chosen in dict.fromkeys([close, loose]):
        ranked = json.dumps({_all_of(phrase): phrases[phrase] for phrase in chosen}, ensure_ascii=False)
        yield from _keys(db, _RANKED, ranked, CANDIDATES + limit)
    words = query.distinct([phrase for phrase in ordered if phrase <= query.terms], INTERSECTED_WORDS)
    if any(phrase not in close for phrase in words):
        yield from _intersections(db, words, limit)


def _affordable(query: Query, phrases: Iterable[frozenset[str]], postings: int) -> tuple[frozenset[str], ...]:
    """Those of the first phrases that together stand in no more problems than this."""
    chosen = []
    for phrase in islice(phrases, RANKED_PHRASES):
        if query.frequency(phrase) <= postings:
            chosen.append(phrase)
            postings -= query.frequency(phrase)
    return tuple(chosen)


def _intersections(db: Connection, phrases: list[frozenset[str]], limit: int) -> Iterator[int]:
    """The newest problems that hold the first phrase, then also the next, and so on while any is left."""
    required: frozenset[str] = frozenset()
    for phrase in phrases:
        if keys := _keys(
            db, f"{_MATCHING} ORDER BY rowid DESC LIMIT ?", _all_of(required | phrase), limit + 10
        ):
            required |= phrase
            yield from keys


_MATCHING = "SELECT rowid FROM graph_search WHERE graph_search MATCH ?"
_RANKED = (
    "SELECT graph_search.rowid FROM json_each(?) phrase CROSS JOIN graph_search"
    " WHERE graph_search MATCH phrase.key GROUP BY 1 ORDER BY sum(phrase.value) DESC, 1 DESC LIMIT ?"
)


def _all_of(phrase: Iterable[str]) -> str:
    # A term holds letters and digits only, so quoting it is all the escaping that it needs.
    return "(" + " AND ".join(f'"{term}"' for term in sorted(phrase)) + ")"


def _keys(db: Connection, statement: str, *values: object) -> list[int]:
    return [key for (key,) in db.execute(statement, values)]

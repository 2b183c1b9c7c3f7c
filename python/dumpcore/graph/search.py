"""Finds the problems most like a text: FTS5 proposes them, and `Query` scores them.

BM25 costs time for every problem that holds a term, so only the rarer terms are ranked by it. The common
ones are intersected instead, which FTS5 does without scoring.
"""

import json
from collections.abc import Iterable, Iterator
from sqlite3 import Connection

from dumpcore.graph.index import checksum
from dumpcore.graph.query import LEARNED, Query
from dumpcore.graph.records import Node, get_node
from dumpcore.graph.terms import weight

MIN_SIMILARITY = 0.2
RANKED_POSTINGS = 6000
RANKED_PHRASES = 100
CANDIDATES = 100
RAREST_PHRASES = 20
RAREST_POSTINGS = 10
INTERSECTED_TERMS = 12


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

    known = [frozenset([term]) for term in query.terms if query.frequency([term])]
    phrases = sorted(
        {*known, *(other for _, other in query.rewordings)},
        key=lambda phrase: (query.frequency(phrase) / min(1, sum(map(weight, phrase))), sorted(phrase)),
    )
    rare, postings = [], 0
    for phrase in phrases[:RANKED_PHRASES]:
        if postings + query.frequency(phrase) <= RANKED_POSTINGS:
            rare.append(phrase)
            postings += query.frequency(phrase)
    if rarest := [phrase for phrase in rare[:RAREST_PHRASES] if query.frequency(phrase) <= RAREST_POSTINGS]:
        # BM25 values a rare term less than `Query` does, so it could pass over these.
        yield from _keys(db, _MATCHING, " OR ".join(map(_all_of, rarest)))
    if rare:
        ranked = f"{_MATCHING} ORDER BY bm25(graph_search, 1, {LEARNED}) LIMIT ?"
        yield from _keys(db, ranked, " OR ".join(map(_all_of, rare)), CANDIDATES + limit)
    if len(rare) < len(phrases):
        yield from _intersections(db, [phrase for phrase in phrases if phrase in known], limit)


def _intersections(db: Connection, phrases: list[frozenset[str]], limit: int) -> Iterator[int]:
    """The newest problems that hold the rarest term, then also the next, and so on while any is left."""
    required: frozenset[str] = frozenset()
    for phrase in phrases[:INTERSECTED_TERMS]:
        if keys := _keys(
            db, f"{_MATCHING} ORDER BY rowid DESC LIMIT ?", _all_of(required | phrase), limit + 10
        ):
            required |= phrase
            yield from keys


_MATCHING = "SELECT rowid FROM graph_search WHERE graph_search MATCH ?"


def _all_of(phrase: Iterable[str]) -> str:
    # A term holds letters and digits only, so quoting it is all the escaping that it needs.
    return "(" + " AND ".join(f'"{term}"' for term in sorted(phrase)) + ")"


def _keys(db: Connection, statement: str, *values: object) -> list[int]:
    return [key for (key,) in db.execute(statement, values)]

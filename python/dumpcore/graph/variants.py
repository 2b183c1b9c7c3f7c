"""Other spellings and forms of a query's words, by rule."""

import json
import operator
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, takewhile
from sqlite3 import Connection

from dumpcore.graph.terms import stem, terms, weight
from dumpcore.graph.wording import Reading, Wording, needed

RESPELLED = 0.95
PART = 0.5
MISTYPED = 0.5
_WORDS = 64
_NEIGHBOURS = 4

_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # British and American
        (r"(?<=\w{3})our", "or"),
        (r"(?<=\w{3})or(?=s?$|ed$|ing$|ite|less|ful)", "our"),
        (r"(?<=\w{2}[iy])s(?=e|ing|ation)", "z"),
        (r"(?<=\w{2}[iy])z(?=e|ing|ation)", "s"),
        (r"(?<=\w[tb])re(?=s?$)", "er"),
        (r"(?<=\w[tb])er(?=s?$)", "re"),
        (r"ence(?=s?$)", "ense"),
        (r"ense(?=s?$)", "ence"),
        # Words of up to three letters are not stemmed, but their other forms are.
        (r"^(\w{2,3})$", r"\1s"),
        (r"^(\w{2,3})(?:s|ed|ing)$", r"\1"),
        (r"^(\w\w)(?:ed|ing)$", r"\1e"),
        (r"^(\w\w)y$", r"\1ies"),
        (r"^(\w\w)ie[sd]$", r"\1y"),
        # Loanwords
        ("(?<=...)ー$", ""),
        ("(?<=.)ー(?=.)", ""),
        ("(?<=[エケセテネヘメレゲゼデベペェ])イ", "ー"),
        ("(?<=[エケセテネヘメレゲゼデベペェ])ー", "イ"),
        ("ウィ", "ウイ"),
        ("ウイ", "ウィ"),
        ("ウェ", "ウエ"),
        ("ヴァ", "バ"),
        ("ヴィ", "ビ"),
        ("ヴェ", "ベ"),
        ("ヴォ", "ボ"),
        ("バ", "ヴァ"),
        ("ビ", "ヴィ"),
    )
]
_OTHER_KANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ"))}
_OTHER_KANA |= {katakana: hiragana for hiragana, katakana in _OTHER_KANA.items()}


def variants(db: Connection, wording: Wording) -> Iterator[Reading]:
    words = [(word, pieces) for word, pieces in wording.words[:_WORDS] if word.isalpha()]
    for word, pieces in words:
        yield from (Reading(pieces, needs, strength) for needs, strength in _forms(word))
    for (first, before), (second, after) in pairwise(words):
        if (joined := first + second).isascii():
            yield Reading(before + after, frozenset([stem(joined)]), RESPELLED)
    stems = {min(found): pieces for word, pieces in words if len(found := terms(word)) == 1}
    for asked, term in _neighbours(db, [each for each in stems if len(each) > 3 and weight(each) == 1]):
        if strength := _likeness(asked, term):
            yield Reading(stems[asked], frozenset([term]), strength)


@lru_cache(maxsize=1 << 12)
def _forms(word: str) -> list[tuple[frozenset[str], float]]:
    forms = [(needed(each), RESPELLED) for each in _respellings(word)]
    if not word.isascii():
        if len(word) > 2 and (other := word.translate(_OTHER_KANA)) != word:
            forms.append((needed(other), RESPELLED))
        return forms
    for cut in range(2, min(len(word) - 2, 12)):
        head, tail = word[:cut], word[cut:]
        if cut > 2 and min(weight(stem(head)), weight(stem(tail))) > 0.1:
            forms += ((needed(f"{each} {tail}"), RESPELLED) for each in (head, *_respellings(head)))
        forms += ((needed(part), PART) for part in (head, tail) if len(stem(part)) > 3)
    return forms


def _respellings(word: str) -> set[str]:
    return {pattern.sub(replacement, word) for pattern, replacement in _SPELLINGS} - {word}


def _neighbours(db: Connection, stems: list[str]) -> list[tuple[str, str]]:
    """The graph's terms that come just before and after each stem in the alphabet."""
    nearest = "SELECT term FROM graph_terms WHERE term {} asked.value ORDER BY term {} LIMIT :count"
    statement = " UNION ALL ".join(
        f"SELECT value, term FROM json_each(:stems) asked, graph_terms WHERE term IN ({side})"
        for side in (nearest.format(">", "ASC"), nearest.format("<", "DESC"))
    )
    return db.execute(statement, {"stems": json.dumps(stems), "count": _NEIGHBOURS}).fetchall()


def _likeness(asked: str, term: str) -> float:
    """One starts with the other, as "gyro" and "gyroscope" do, or they differ by a slip of the finger."""
    shared = sum(takewhile(bool, map(operator.eq, asked, term, strict=False)))
    first, second = asked[shared:], term[shared:]
    if shared > 3 and not (first and second):
        return PART
    swapped = first[1::-1] + first[2:] == second
    slipped = swapped or first[1:] in (second, second[1:]) or first == second[1:]
    return MISTYPED if slipped and min(len(asked), len(term)) > 5 else 0

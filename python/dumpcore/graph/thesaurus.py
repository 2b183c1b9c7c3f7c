"""Other words for the same thing. They apply to the query, so the tables in `vocabulary/` can change freely.

A line there holds ways to say one thing, and the lines of a paragraph are about one subject. A Japanese verb
is given by the part that does not inflect. Other words may stand where a phrase has a space.

A line of `situations.txt` lists things that meet in one kind of fault, as its cause, symptom or setting. Each
names a line of the vocabulary: the one that it starts, or else the only one that holds it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dumpcore.graph.terms import KATAKANA, runs, weight, word_terms
from dumpcore.graph.wording import Token, needed

_LOANWORD = re.compile(f"[{KATAKANA}]+")
_GENERAL = "words"
_WORDS_BETWEEN = 2
_CHARACTERS_BETWEEN = 4

Phrases = frozenset[frozenset[str]]


class Sense(NamedTuple):
    """One meaning of some pieces of a query."""

    pieces: tuple[int, ...]
    line: str
    paragraph: str
    is_general: bool
    is_english: bool


class _Entry(NamedTuple):
    phrase: str
    line: str
    paragraph: str
    is_general: bool


def senses(tokens: Sequence[Token]) -> Iterator[Sense]:
    texts = [token.text for token in tokens]
    found = [
        (places, entry)
        for start, text in enumerate(texts)
        for parts, entry in _starting_with(text[:2]).get(text, ())
        if (places := _places(texts, start, parts))
    ]
    spans = {(places[0], places[-1] + 1) for places, entry in found if " " not in entry.phrase}
    for places, entry in found:
        if not _is_inside_a_word(texts, places[0], places[-1] + 1, spans):
            pieces = tuple(tokens[place].piece for place in places)
            yield Sense(pieces, entry.line, entry.paragraph, entry.is_general, entry.phrase.isascii())


@cache
def phrases(lines: str, english: bool) -> Phrases:
    """The terms of each English or other phrase in some lines."""
    return frozenset(needed(phrase) for phrase in _split(lines) if phrase.isascii() == english)


@cache
def situations() -> dict[str, list[str]]:
    """For a line of the vocabulary, the situations that it is in, each as its lines."""
    every = [entry for entries in _entries().values() for entry in entries]
    named = {entry.phrase: entry.line for entry in every}
    named |= {entry.line.partition(", ")[0]: entry.line for entry in every}
    table = defaultdict(list)
    for names in Path(__file__).with_name("situations.txt").read_text(encoding="utf-8").splitlines():
        lines = [named[name] for name in _split(names)]
        situation = "\n".join(lines)
        for line in lines:
            table[line].append(situation)
    return dict(table)


def _places(texts: list[str], start: int, parts: list[list[str]]) -> list[int]:
    """Where the tokens of a phrase stand, if it begins at `start`."""
    places: list[int] = []
    for part in parts:
        # "log in" is not in "log file in use".
        is_tight = not places or (part[0].isascii() and weight(part[0]) < 0.1)
        gap = 0 if is_tight else _WORDS_BETWEEN if part[0].isascii() else _CHARACTERS_BETWEEN
        for at in range(start, start + gap + 1):
            if texts[at : at + len(part)] == part:
                start = at + len(part)
                places += range(at, start)
                break
        else:
            return []
    return places


def _is_inside_a_word(texts: list[str], start: int, end: int, spans: set[tuple[int, int]]) -> bool:
    """手 is not a word of 相手, nor ロック of ブロック, but ロック is one of スピンロック."""
    if end - start == 1 and not texts[start].isascii():
        return any(begin <= start < stop and stop - begin > 1 for begin, stop in spans)
    if not _LOANWORD.fullmatch("".join(texts[start:end])):
        return False
    before = start > 0 and _LOANWORD.match(texts[start - 1])
    after = end < len(texts) and texts[end] != "ー" and _LOANWORD.match(texts[end])
    return end - start < 4 and bool(
        (before and all(stop != start for _, stop in spans))
        or (after and all(begin != end for begin, _ in spans))
    )


@cache
def _starting_with(letters: str) -> dict[str, list[tuple[list[list[str]], _Entry]]]:
    """Phrases by their first token. Stemming them all at once would delay the first search."""
    table = defaultdict(list)
    for entry in _entries().get(letters, ()):
        parts = [list(run) if unspaced else [word_terms(run)[0]] for run, unspaced in runs(entry.phrase)]
        table[parts[0][0]].append((parts, entry))
    return table


@cache
def _entries() -> dict[str, list[_Entry]]:
    entries = defaultdict(list)
    for file in sorted(Path(__file__).with_name("vocabulary").glob("*.txt")):
        for paragraph in file.read_text(encoding="utf-8").strip().split("\n\n"):
            for line in paragraph.splitlines():
                for phrase in _split(line):
                    start = phrase.removeprefix("0x").replace("_", "")[:2]
                    letters = start if start.isascii() and start.isalnum() else start[0]
                    entries[letters].append(_Entry(phrase, line, paragraph, file.stem == _GENERAL))
    return entries


def _split(lines: str) -> list[str]:
    return lines.replace("\n", ", ").split(", ")

"""A query cut into the pieces that a problem can answer. Nothing here is stored, so it can change freely."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from dumpcore.graph.terms import HAN, HANGUL, HIRAGANA, KATAKANA, runs, terms, weight, word_terms

_ONE_SCRIPT = re.compile(
    f"(?P<kanji>[{HAN}]+)|(?P<katakana>[{KATAKANA}]+)|(?P<hiragana>[{HIRAGANA}]+)|[{HANGUL}]+"
)
_KATAKANA_WORD = re.compile(f"[{KATAKANA}]{{3,}}")
# Japanese that is common in any report, like the English that `weight` knows.
_GENERIC = re.compile(
    "発生|場合|状態|途中|最中|瞬間|直後|直前|処理|問題|原因|結果|使用|利用|実行|対象|一部|全部|部分|以上|以下|以降|特定|"
    "非常|自分|自身|必要|可能|不能|失敗|不具合|現象|症状|環境|機能|操作|動作|ゲーム|プレイ(?!ヤ)|エラー|バグ|データ|"
    "[中時後前間際内外上下出入使見行来取持付続止切起落的化性用済未不無非全同他一二目度回方事物合直込掛返過得立当変]"
)
# What a character says, where an ordinary word says 1.
KANJI = 0.5
LONE_KANJI = 0.8
HIRAGANA_LETTER = 0.05
GENERIC = 0.4
# A longer word in katakana is likely to be several.
LOANWORD_LENGTH = 5
# What part of a word says, beside the whole.
ONE_KANJI = 0.9
PART_OF_A_WORD = 0.6
FRAGMENT = 0.15
# The rest of a longer text is taken term by term, which is faster.
_CLOSELY_READ = 600


class Token(NamedTuple):
    """A word's stem, or one character of a script without spaces. Repeats share their `piece`."""

    text: str
    piece: int


class Reading(NamedTuple):
    """Terms that answer some pieces of a query, and how fully."""

    pieces: tuple[int, ...]
    needs: frozenset[str]
    strength: float


class Wording:
    """`weights` tell how much each piece says, and `literal` how the very same words are found."""

    def __init__(self, text: str) -> None:
        self.tokens: list[Token] = []
        self.weights: list[float] = []
        self.literal: list[Reading] = []
        self.words: list[tuple[str, tuple[int, ...]]] = []
        self._term_pieces: dict[str, int] = {}
        self._word_pieces: dict[str, tuple[int, ...]] = {}
        self.terms: set[str] = set()
        for run, unspaced in runs(text):
            if not unspaced:
                pieces = tuple(map(self._add_term, dict.fromkeys(word_terms(run))))
                self.words.append((run.casefold(), pieces))
            elif len(run) > 1 and len(self.tokens) + len(run) < _CLOSELY_READ:
                self._add_stretch(run)
                self.terms.update(terms(run))
            else:
                for term in terms(run):
                    self._add_term(term)
        if not self.tokens:
            for term in terms(text):
                self._add_term(term)
        self.terms.update(self._term_pieces)

    def _add_term(self, term: str) -> int:
        if term not in self._term_pieces:
            self._term_pieces[term] = len(self.weights)
            self.literal.append(Reading(self._new([weight(term)]), frozenset([term]), 1))
        piece = self._term_pieces[term]
        self.tokens.append(Token(term, piece))
        return piece

    def _add_stretch(self, stretch: str) -> None:
        pieces: list[int] = []
        for match in _ONE_SCRIPT.finditer(stretch):
            word = match[0]
            if word not in self._word_pieces:
                own = self._word_pieces[word] = self._new(_character_weights(match))
                self.literal += (
                    Reading(own[start : start + size], needed(word[start : start + size]), strength)
                    for size, strength in _parts(match)
                    for start in range(len(word) - size + 1)
                )
            pieces += self._word_pieces[word]
            self.words.append((word, self._word_pieces[word]))
            if start := match.start():
                seam = slice(start - 1, start + 1)
                self.literal.append(Reading(tuple(pieces[seam]), frozenset([stretch[seam]]), FRAGMENT))
        if HANGUL[0] <= stretch[0] <= HANGUL[-1]:
            # A Korean noun of one syllable is written together with its particle.
            self.literal.append(Reading((pieces[0],), frozenset(stretch[0]), PART_OF_A_WORD))
        self.tokens += map(Token, stretch, pieces, strict=False)

    def _new(self, weights: list[float]) -> tuple[int, ...]:
        self.weights += weights
        return tuple(range(len(self.weights) - len(weights), len(self.weights)))


@lru_cache(maxsize=1 << 16)
def needed(phrase: str) -> frozenset[str]:
    """The fewest terms that show a problem to hold a phrase."""
    found: set[str] = set()
    for run, unspaced in runs(phrase):
        if unspaced:
            triples = [
                word[at : at + 3] for word in _KATAKANA_WORD.findall(run) for at in range(len(word) - 2)
            ]
            pairs = (run[at : at + 2] for at in range(max(1, len(run) - 1)))
            found.update(triples, (pair for pair in pairs if not any(pair in each for each in triples)))
        else:
            found.update(word_terms(run)[:1])
    return frozenset(found)


def _character_weights(word: re.Match[str]) -> list[float]:
    """A word weighs about 1, however many characters spell it."""
    size = len(word[0])
    if word["hiragana"]:
        return [HIRAGANA_LETTER] * size
    each = 1 / min(max(size, 2), LOANWORD_LENGTH) if word["katakana"] else KANJI if size > 1 else LONE_KANJI
    weights = [each] * size
    for generic in _GENERIC.finditer(word[0]):
        # One common character inside a compound is part of another word.
        if len(generic[0]) > 1 or size == 1 or (size % 2 and generic.end() == size):
            weights[generic.start() : generic.end()] = [each * GENERIC] * len(generic[0])
    return weights


def _parts(word: re.Match[str]) -> Iterator[tuple[int, float]]:
    """The lengths of the parts by which a word is found, each with its strength."""
    size = len(word[0])
    if size > 1 or word["kanji"]:
        yield min(size, 4 if word["katakana"] else 2), 1
    if word["kanji"] and size > 1:
        yield 1, ONE_KANJI
    if word["katakana"] and size > 3:
        yield 3, PART_OF_A_WORD
    if word["katakana"] and size > 2:
        yield 2, FRAGMENT

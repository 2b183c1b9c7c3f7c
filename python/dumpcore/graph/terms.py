"""From text to search terms. Terms are stored, so changing them takes a new store version."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

lazy from snowballstemmer.porter_stemmer import PorterStemmer  # type: ignore[import-untyped]

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
HIRAGANA = "\u3041-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff"
HANGUL = "\uac00-\ud7a3"
_CJK = HAN + HIRAGANA + KATAKANA + HANGUL

_RUN = re.compile(f"([{_CJK}]+)|[^\\W{_CJK}]+")
_UNSPACED = re.compile(f"[{_CJK}]")
_NUMBER = re.compile(
    r"(?<![0-9a-z])(?:0x[0-9a-f`]+|(?=[a-f]{0,15}[0-9])[0-9a-f]{8}(?:`?[0-9a-f]{1,8})?|-[0-9]{9,10})(?![0-9a-z])",
    re.IGNORECASE,
)
# NTSTATUS, HRESULT, DXGI and language runtimes' codes. Any other long number in hex is an address.
_CODE = re.compile(r"(?:0{8}|f{8})?((?:c0[0-4]|80[0-9]|887|e0[0-9a-f])[0-9a-f]{5}|400[01]00[0-9a-f]{2})")
_IDENTIFIER_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_STANDS_ALONE = re.compile(f"[{HAN}]")
_LOANWORD = re.compile(f"[{KATAKANA}]{{2,}}")
_LONGEST_TERM = 64

_GRAMMAR = (
    "a an the of in on at to for from by with without and or but if when while as is are was were be been "
    "being has have had do does did it its this that these those there their they then than so not no into "
    "after before during once because which who whose what where how why can cannot could will would i we "
    "you my our s t get gets got make makes cause causes still any every some up out off too very"
)
# Words that are common in any report, however few problems in one graph hold them.
_GENERIC = (
    "crash die kill error fail failure bug problem issue game happen occur trigger trip hit raise give take "
    "go goes went come keep kept leave left put set use try run turn bring hold held let need want see seem "
    "look work start stop end break become call return play other another same own each all both only just "
    "even again already yet ever never always often sometimes now here more most less much many few one two "
    "first last next new old long short high low right over under through between back down across along "
    "about around against inside outside within until since due like such thing something someone anything "
    "nothing way case time part bit mid whether whenever itself them he she his her your should may might"
)
# A word of two characters yields one pair, and a long word in katakana many, so its pairs count less.
_SCRIPT_WEIGHTS = (
    (re.compile(f"[{KATAKANA}]{{3}}"), 0.3),
    (re.compile(f"[{KATAKANA}]+"), 0.1),
    (re.compile(f"[{HAN}]"), 0.4),
    (re.compile(f"[{HAN}]+|[{HANGUL}]{{2}}"), 0.7),
    (re.compile(f"[{HAN}][{HIRAGANA}]|[{HANGUL}]"), 0.2),
    (re.compile(f"[{_CJK}]+"), 0.08),
)


def terms(text: str) -> list[str]:
    """The different terms of a text, in order. Only blank text has none."""
    found: list[str] = []
    for run, unspaced in runs(text):
        found += _pairs(run) if unspaced else word_terms(run)
    if not found and (bare := text.strip()):
        # Punctuation, emoji or a lone address can still match the very same text.
        return [hashlib.sha256(bare.encode(errors="replace")).hexdigest()[:16]]
    return list(dict.fromkeys(found))


def runs(text: str) -> Iterator[tuple[str, bool]]:
    """A text's words and its stretches of Chinese, Japanese or Korean, with whether it is such a stretch."""
    return ((run[0], bool(run[1])) for run in _RUN.finditer(_normalized(text)))


def is_unspaced(found: Iterable[str]) -> bool:
    """Whether any of these terms is Chinese, Japanese or Korean."""
    return bool(_UNSPACED.search("".join(found)))


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    # Porter's algorithm is frozen, unlike its successor, so stored terms stay valid.
    word = word[:_LONGEST_TERM]
    return str(PorterStemmer().stemWord(word)) if len(word) > 3 and word.isascii() else word


@lru_cache(maxsize=1 << 16)
def weight(term: str) -> float:
    """How much a term says, however rare it is. An ordinary word says 1."""
    if term.isascii():
        return _word_weights().get(term, 0.3 if len(term) == 1 else 1)
    return next((share for script, share in _SCRIPT_WEIGHTS if script.fullmatch(term)), 1)


@lru_cache(maxsize=1)
def _word_weights() -> dict[str, float]:
    return {
        stem(word): share for table, share in ((_GRAMMAR, 0.08), (_GENERIC, 0.4)) for word in table.split()
    }


def _normalized(text: str) -> str:
    return _NUMBER.sub(_code_or_nothing, unicodedata.normalize("NFKC", text))


def _code_or_nothing(match: re.Match[str]) -> str:
    number = match[0].lower().replace("`", "")
    decimal = number.removeprefix("-").isdecimal() and not number.startswith("0")
    # Exit codes are printed in decimal, signed or not.
    digits = f"{int(number) % (1 << 32):08x}" if decimal and len(number) in (10, 11) else number
    if code := _CODE.fullmatch(digits.removeprefix("0x")):
        return f" {code[1]} "
    return match[0] if decimal else " "


def _pairs(run: str) -> Iterator[str]:
    """These scripts do not mark where a word ends, so each two neighbouring characters are a term."""
    yield from map("".join, pairwise(run))
    for loanword in _LOANWORD.findall(run):
        # Katakana has few letters, so its pairs are shared by many words that its triples tell apart.
        yield from (loanword[start : start + 3] for start in range(len(loanword) - 2))
    yield from _STANDS_ALONE.findall(run)
    if len(run) == 1 or HANGUL[0] <= run[0] <= HANGUL[-1]:
        yield run[0]


@lru_cache(maxsize=1 << 16)
def word_terms(word: str) -> tuple[str, ...]:
    """A word's stem, and those of its parts if it is an identifier."""
    if not word.isascii():
        parts = unicodedata.normalize("NFKD", word.casefold())
        plain = "".join(c if c.isalnum() else " " for c in parts if not unicodedata.combining(c))
        return tuple(stem(part.lower()) for part in plain.split())
    whole = word.replace("_", "").lower()
    if _CODE.fullmatch(whole):
        return (whole,)
    return tuple(stem(part.lower()) for part in (whole, *_IDENTIFIER_PART.findall(word)) if part)

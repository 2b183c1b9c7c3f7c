"""Random changes to bytes and to text."""

import re
from collections.abc import Sequence
from random import Random

Span = tuple[int, int]

_EXTREMES = (0, 1, 2, 8, 0x7F, 0x80, 0xFF, 0x100, 0x1000, 0x7FFF, 0x8000, 0xFFFF, 0x7FFF_FFFF, 0x8000_0000)
_NUMBERS = [
    *(f"{sign}{value}" for sign in ("", "-") for value in (0, 1, 2**31, 2**32 - 1, 2**63, 2**64 - 1, 2**64)),
    *(prefix + "f" * digits for prefix in ("", "0x") for digits in (7, 8, 16, 17)),
    *("fffffff0", "fffffffffffffff0", "8000000000000000", "9" * 5000, "1e999", "nan", "\u0663", "\u00b2"),
]
_LETTERS = [*"\0\r\n\t <>&;#\"'`\\/%{}[]()*+-.,:!$@=^", "\r\n", "\ufeff", "\u0130", "\u00df", "\U0001f4a5"]
_TOKEN = re.compile(r"\w+|\W")


def how_many(random: Random, most: int) -> int:
    """From one to `most`, and more often few."""
    return int((most + 1) ** random.random())


def used_spans(content: bytes, page: int) -> list[Span]:
    """Each page, less the zeros that pad it."""
    spans = ((at, len(content[at : at + page].rstrip(b"\0"))) for at in range(0, len(content), page))
    return [span for span in spans if span[1]]


def edit_bytes(random: Random, content: bytes, spans: Sequence[Span], most: int) -> bytes:
    """Changes up to `most` fields. A small span is hit as often as a large one."""
    data = bytearray(content)
    for _ in range(how_many(random, most)):
        start, size = random.choice(spans)
        width = random.choice((1, 2, 4, 4, 8, 8))
        at, other = (start + int(random.random() * size) // min(width, 4) * min(width, 4) for _ in "ab")
        old = int.from_bytes(data[at : at + width], "little")
        match random.randrange(8):
            case 0:
                new = random.choice(_EXTREMES)
            case 1:
                new = -1 - random.choice(_EXTREMES)
            case 2:
                new = (1 << 8 * width - random.randrange(2)) - how_many(random, 64)
            case 3:
                new = old + random.choice((-8, -1, 1, 8)) * how_many(random, 64)
            case 4:
                new = old ^ 1 << random.randrange(8 * width)
            case 5:
                new = random.getrandbits(64)
            case _:
                width *= how_many(random, 8)
                new = int.from_bytes(data[other : other + width], "little")
        data[at : at + width] = (new % (1 << 8 * width)).to_bytes(width, "little")
    return bytes(data[: random.randrange(len(content)) if random.random() < 0.02 else len(content)])


def edit_text(random: Random, text: str, words: Sequence[str] = (), most: int = 8) -> str:
    """Drops, repeats and replaces tokens, with `words` among the replacements."""
    tokens = _TOKEN.findall(text)
    for _ in range(how_many(random, most)):
        at, other = (random.randrange(len(tokens) + 1) for _ in "ab")
        length = how_many(random, 12)
        match random.randrange(8):
            case 0:
                del tokens[at : at + length]
            case 1:
                tokens[at:at] = tokens[other : other + length]
            case 2:
                tokens.insert(at, "".join(tokens[at : at + length])[:100] * how_many(random, 2000))
            case 3:
                tokens.insert(at, random.choice(_LETTERS))
            case 4 | 5:
                numbers = (index for index in range(at, len(tokens)) if tokens[index][:1].isdigit())
                at = next(numbers, at)
                tokens[at : at + 1] = [random.choice(_NUMBERS)]
            case _:
                tokens[at : at + random.randrange(2)] = [random.choice(words or tokens or _LETTERS)]
    return "".join(tokens)


def saved(random: Random, text: str) -> bytes:
    """In one of the ways that a text file is saved, now and then with a broken byte."""
    encoding = random.choice(("utf-8", "utf-8", "utf-8-sig", "utf-16"))
    content = text.replace("\n", random.choice(("\n", "\r\n"))).encode(encoding)
    return edit_bytes(random, content, [(0, len(content))], 4) if text and random.random() < 0.2 else content

"""Strings of the crashed program: from the dump, else its binary, else the names in its PDB."""

import re

from dumpcore.diagnosis.scene import Scene

_LONGEST = 1024
# MSVC names a string literal after its width, its length, a hash and its first bytes.
_LITERAL = r"\?\?_C@_([01])(\d|[A-P]+@)[A-P]+@(.*)@"
_LITERAL_BYTE = r"\?\$[A-P]{2}|\?.|."
_PUNCTUATION = ",/\\:. \n\t'-"


def text_at(scene: Scene, address: int, letter_size: int | None = None) -> str | None:
    """The string at `address`. A cut one ends in "...". With no `letter_size`, its first letter tells."""
    data = scene.read_constant(address, _LONGEST)[0]
    if not data:
        return next(filter(None, map(literal, scene.facts.publics_at(address))), None)
    return decoded(data, letter_size or (2 if data[1:2] == b"\0" else 1))


def decoded(data: bytes, letter_size: int) -> str:
    whole = data[: len(data) - len(data) % letter_size]
    text, end, _ = whole.decode("utf-16-le" if letter_size == 2 else "utf-8", "replace").partition("\0")
    return text if end else f"{text}..."


def literal(symbol: str) -> str | None:
    """The text in the linker's name for a string literal, which holds no more than its start."""
    if not (match := re.fullmatch(_LITERAL, symbol)):
        return None
    wide, length, spelled = match.groups()
    data = bytes(map(_byte, re.findall(_LITERAL_BYTE, spelled)))
    text = data.decode("utf-16-be" if wide == "1" else "utf-8", "replace").partition("\0")[0]
    size = int(length) + 1 if length.isdigit() else _number(length[:-1])
    return text if size - len(data) <= 1 + int(wide) else f"{text}..."


def _number(letters: str) -> int:
    return int("".join(f"{ord(letter) - ord('A'):x}" for letter in letters), 16)


def _byte(token: str) -> int:
    if len(token) == 4:
        return _number(token[2:])
    if len(token) == 2:
        return ord(_PUNCTUATION[int(token[1])]) if token[1] in "0123456789" else ord(token[1]) % 128 + 128
    return ord(token) % 256

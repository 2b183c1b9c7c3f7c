"""Finds text in a source tree."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dumpcore import _native
from dumpcore.errors import RequestError
from dumpcore.sources.text import SourceText, legacy_encoding, shown

_EXTENSIONS = (
    *("c", "cc", "cpp", "cxx", "c++", "cppm", "ixx", "cu", "asm", "ispc", "cs", "rs", "py"),
    *("h", "hh", "hpp", "hxx", "h++", "cuh", "inl", "inc", "ipp", "tpp", "idl"),
    *("hlsl", "hlsli", "usf", "ush"),
    *("txt", "cmake", "vcxproj", "props", "ini", "json", "uplugin", "uproject"),
)
_GENERATED = ("Binaries", "Intermediate", "Saved", "DerivedDataCache", "CMakeFiles", "node_modules")
_GENERATED_AT_ROOT = ("build", "out", "obj")
_SELECTION = (_EXTENSIONS, _GENERATED, _GENERATED_AT_ROOT)

LONGEST_QUERY = 1000


@dataclass(frozen=True)
class Match:
    file: str
    line: int
    match: str


@dataclass(frozen=True)
class Matches:
    """`total` counts every matching line in the tree; `unreadable` the files and folders left out."""

    matches: list[Match]
    total: int
    unreadable: int


def search(root: Path, query: str, *, ignore_case: bool = False, offset: int = 0, limit: int = 50) -> Matches:
    """The lines that hold `query`, ordered by path and line."""
    if not query.strip() or len(query) > LONGEST_QUERY or not {"\n", "\r", "\0"}.isdisjoint(query):
        message = (
            f"The query must be one line of text, not blank and at most {LONGEST_QUERY} characters long."
        )
        raise RequestError("invalid_request", message)
    legacy = None
    if (encoding := legacy_encoding()) and not query.isascii():
        with suppress(UnicodeEncodeError):
            legacy = query.encode(encoding)
    lines, total, unreadable = _native.search_files(
        root, _SELECTION, query, legacy, ignore_case, offset + limit
    )
    matches = [
        Match(shown(path), line, shown(SourceText.decode(text).text)) for path, line, text in lines[offset:]
    ]
    return Matches(matches, total, unreadable)


def list_files(root: Path) -> list[str]:
    """The files that a search would read."""
    return _native.list_files(root, _SELECTION)

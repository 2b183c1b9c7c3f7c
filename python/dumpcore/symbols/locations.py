"""From `--symbols` values and `_NT_SYMBOL_PATH` to the places that are searched."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from dumpcore.errors import SymbolError
from dumpcore.symbols.folders import Tree
from dumpcore.symbols.stores import Store, is_marked_store
from dumpcore.symbols.wanted import Place
lazy from dumpcore.symbols.servers import Server

MICROSOFT = "https://msdl.microsoft.com/download/symbols"

# A debugger looks in a plain entry and in its `dll` and `symbols\dll` folders. An entry can be a whole drive.
_ENVIRONMENT_DEPTH = 2


def parse_locations(locations: Iterable[str | os.PathLike[str]]) -> list[Place]:
    """What the user names must exist. `_NT_SYMBOL_PATH` serves many tools: its bad entries are skipped."""
    places: list[Place] = []
    named = _SymbolPath(strict=True)
    for location in [os.fspath(each) for each in locations]:
        for entry in [location] if os.path.exists(location) else _entries(location):
            places += named.places(entry)
    inherited = _SymbolPath(strict=False)
    for entry in _entries(os.environ.get("_NT_SYMBOL_PATH", "")):
        with suppress(SymbolError):
            places += inherited.places(entry)
    unique: dict[tuple[type, str], Place] = {}
    for place in places:
        unique.setdefault((type(place), place.label), place)
    return list(unique.values())


def is_plain_path(location: str) -> bool:
    """Whether a `--symbols` value is a file or folder, and so depends on the working folder."""
    return os.path.exists(location) or not re.search(r"[*;]|://|^microsoft$", location, re.IGNORECASE)


def redact(location: str) -> str:
    """A `--symbols` value without the passwords and signatures of its URLs."""
    return re.sub(r"(://[^?;*]*)\?[^;*]*", r"\1", re.sub(r"://(?:(?!://).)*@", "://", location))


def _entries(path: str) -> list[str]:
    return [entry for piece in path.split(";") if (entry := piece.strip().strip('"'))]


class _SymbolPath:
    """Reads the entries of one symbol path in order: `cache*` holds for those after it."""

    def __init__(self, strict: bool) -> None:
        self._strict = strict
        self._cache: str | None = None

    def places(self, entry: str) -> list[Place]:
        keyword, *tokens = entry.split("*")
        match keyword.lower(), tokens:
            case "cache", [folder]:
                self._cache = _downstream(folder)
                return [Store(self._cache)] if self._cache else []
            case ("srv", [*chain]) | ("symsrv", [_, *chain]) if chain:
                return list(self._chain(chain))
            case "microsoft", []:
                return list(self._chain([MICROSOFT]))
        return list(self._chain([entry])) if _is_url(entry) else self._folder(entry)

    def _chain(self, tokens: list[str]) -> Iterator[Place]:
        """Stores from near to far. What is found is kept in the nearest that can be written."""
        # To a debugger a bare `srv*` means Microsoft's server, but here only a named server is contacted.
        if self._strict and not any(tokens):
            raise SymbolError("symbol_path_invalid", "srv* names no store; for Microsoft's, pass 'microsoft'")
        cache = self._cache
        tokens = [token.strip() for token in tokens if token.strip()]
        for position, token in enumerate(tokens, 1):
            if _is_url(token):
                yield Server(token, cache)
            elif position == len(tokens):
                yield Store(self._existing(token), cache)
            elif not _is_foreign(token):
                yield Store(_absolute(token), cache)
                cache = cache or _downstream(token)

    def _folder(self, entry: str) -> list[Place]:
        path = self._existing(entry)
        if os.path.isfile(path):
            return [Tree(os.path.dirname(path), depth=0)]
        if is_marked_store(path):
            return [Store(path, self._cache)]
        return [Store(path), Tree(path) if self._strict else Tree(path, _ENVIRONMENT_DEPTH)]

    def _existing(self, entry: str) -> str:
        path = _absolute(entry)
        if os.path.exists(path) or not (self._strict or _is_foreign(entry)):
            return path
        # What follows a stray separator in a password looks like a path that ends in `@host/...`.
        shown = (
            redact(entry) if "://" in entry else "..." + entry[entry.rfind("@") :] if "@" in entry else entry
        )
        raise SymbolError(
            "symbol_path_invalid",
            f"no such symbol folder: {shown} (expected a folder, an http(s) URL, a srv* path or 'microsoft')",
            {"path": shown},
        )


def _is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def _is_foreign(path: str) -> bool:
    """Whether it is a URL of another kind, or a Windows path on another system."""
    return "://" in path or (os.name != "nt" and bool(re.match(r"[A-Za-z]:|\\\\", path)))


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _downstream(folder: str) -> str | None:
    """None, for dumpcore's own cache, when `folder` is empty or could not be written."""
    if not folder or _is_foreign(folder):
        return None
    path = existing = _absolute(folder)
    while not os.path.exists(existing) and existing != os.path.dirname(existing):
        existing = os.path.dirname(existing)
    return path if os.path.isdir(existing) and os.access(existing, os.W_OK) else None

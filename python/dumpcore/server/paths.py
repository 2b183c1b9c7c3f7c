"""Checks the paths that a call names."""

import os
from pathlib import Path
from typing import Literal

from dumpcore.errors import RequestError, SourceError
from dumpcore.server.registry import Registry
from dumpcore.sources.root import checked_root
from dumpcore.symbols import is_plain_path

Kind = Literal["file", "folder", "file or folder"]
_EXISTS = {"file": os.path.isfile, "folder": os.path.isdir, "file or folder": os.path.exists}


def existing(argument: str, path: str, code: str, kind: Kind) -> str:
    """The path, if it is absolute and there. The caller does not know the server's working folder."""
    # Explorer's "Copy as path" adds the quotes.
    path = path.strip().strip('"')
    if not Path(path).is_absolute():
        message = f"{argument} must be an absolute path on the server's machine, not {path!r}."
    elif not _EXISTS[kind](path):
        message = f"{argument}: there is no {kind} {path}. Check the path."
    else:
        return path
    raise RequestError(code, message, {"path": path})


def given_root(source_root: str) -> Path:
    return checked_root(existing("source_root", source_root, "source_root_invalid", "folder"))


def given_symbols(symbol_root: str | None) -> tuple[str, ...]:
    if not symbol_root:
        return ()
    symbol_root = symbol_root.strip().strip('"')
    if is_plain_path(symbol_root):
        existing("symbol_root", symbol_root, "symbol_path_invalid", "file or folder")
    return (symbol_root,)


def find_root(registry: Registry, dump_id: str | None, source_root: str | None) -> Path | None:
    """The dump's source root, else the one given, else the server's."""
    root = registry.get(dump_id).options.source_root if dump_id else None
    root = root or source_root or registry.defaults.source_root
    return given_root(root) if root else None


def require_root(registry: Registry, dump_id: str | None, source_root: str | None) -> Path:
    if root := find_root(registry, dump_id, source_root):
        return root
    message = "Give source_root, or the dump_id of a dump that was registered with one."
    raise SourceError("invalid_request", message, {"missing_fields": ["source_root"]})

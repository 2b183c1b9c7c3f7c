"""From the path that a PDB records to a file on this machine."""

import ntpath
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Literal

from dumpcore.errors import SourceError
from dumpcore.sources.lookup import Folder
from dumpcore.sources.root import checked_root

MappedBy = Literal["recorded_path", "source_path_map", "path_suffix", "file_name", "checksum"]

# Microsoft's runtime and SDK. A project's own `main.cpp` or `memory.h` is not one of these.
_TOOLCHAIN = re.compile(
    r"\\(vctools|minkernel|onecore|windows kits|vc\\tools\\msvc|vc\\include)\\", re.IGNORECASE
)


@dataclass(frozen=True)
class Location:
    """`others` fit the recorded path as well. With no `path`, they are why it is ambiguous."""

    path: Path | None = None
    mapped_by: MappedBy | None = None
    others: list[Path] = field(default_factory=list)


class PathMap:
    """Nothing outside the root, or outside the map's folders where there is no root, is ever looked at."""

    def __init__(
        self, root: str | os.PathLike[str] | None, prefixes: Mapping[str, str | os.PathLike[str]]
    ) -> None:
        self.root = checked_root(root) if root else None
        self._folder = Folder(self.root) if self.root else None
        entries = [(_lower(_names(prefix)), self._destination(folder)) for prefix, folder in prefixes.items()]
        self._prefixes = sorted(entries, key=lambda entry: -len(entry[0]))

    def locate(self, recorded: str, matches_build: Callable[[Path], bool | None]) -> Location:
        """`matches_build` compares a file with the PDB's checksum; it settles ties."""
        names = _names(recorded)
        rest = _after(_lower(_names(str(self.root))), names)
        if self._folder and rest and (files := self._folder.descend(rest)):
            return _choose(files, "recorded_path", matches_build)
        for prefix, (folder, start) in self._prefixes:
            if rest := _after(prefix, names):
                return _choose(folder.descend([*start, *rest]), "source_path_map", matches_build)
        if self._folder and names and not _TOOLCHAIN.search(ntpath.normpath(recorded)):
            return _infer(self._folder, names, matches_build)
        return Location()

    def _destination(self, given: str | os.PathLike[str]) -> tuple[Folder, Sequence[str]]:
        text = os.fspath(given).replace("\\", "/")
        if self._folder is None:
            return Folder(checked_root(text)), ()
        root = self._folder.root
        path = Path(os.path.realpath(root / text))
        if not path.is_relative_to(root) or not path.is_dir():
            message = (
                f"The source map points to {given}, which is not a folder inside the source root {root}."
            )
            raise SourceError(
                "invalid_request", message, {"path": os.fspath(given), "source_root": str(root)}
            )
        return self._folder, path.relative_to(root).parts


def _infer(folder: Folder, names: list[str], matches_build: Callable[[Path], bool | None]) -> Location:
    """The file that shares the longest end of its path with the recorded one."""
    whole = folder.with_suffix(names)
    shared = {
        file: _shared_end(names, file.parts[len(folder.root.parts) :])
        for file in {*whole, *folder.named(names[-1])}
    }
    most = max(shared.values(), default=0)
    best = sorted(file for file, count in shared.items() if count == most)
    # `src/a.cpp` is the working file and `backup/src/a.cpp` a copy, even if only the copy matches the build.
    direct = [file for file in best if file in whole]
    if len(direct) == 1 and (most > 1 or len(best) == 1):
        return Location(direct[0], "path_suffix", [file for file in best if file != direct[0]])
    return _choose(best, "path_suffix" if most > 1 else "file_name", matches_build)


def _shared_end(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = zip(reversed(_lower(one)), reversed(_lower(other)), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _choose(files: list[Path], mapped_by: MappedBy, matches_build: Callable[[Path], bool | None]) -> Location:
    if len(files) == 1:
        return Location(files[0], mapped_by)
    if len(built := list(filter(matches_build, files))) == 1:
        return Location(built[0], "checksum", [file for file in files if file != built[0]])
    return Location(others=built or files)


def _names(path: str) -> list[str]:
    """A Windows path's components, with `.` and `..` worked out on the text alone."""
    names = ntpath.normpath(path).removeprefix("\\\\?\\").split("\\")
    return [name for name in names if name not in ("", ".", "..")]


def _lower(names: Sequence[str]) -> list[str]:
    return [name.lower() for name in names]


def _after(prefix: list[str], names: list[str]) -> list[str]:
    """What follows `prefix` in `names`; nothing if they do not start with it."""
    # A path from Unreal's own stack has its user's name hidden.
    fits = all(name in (start, "<user>") for start, name in zip(prefix, _lower(names), strict=False))
    return names[len(prefix) :] if fits else []

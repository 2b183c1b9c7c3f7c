"""One input, found but not yet opened."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from dumpcore import _native
from dumpcore.errors import DumpError

# Stands between an archive and a name inside it, as in a Java URL.
MEMBER_MARK = "!/"
DUMP_SUFFIXES = (".dmp", ".mdmp")
# Unless long paths are turned on, Windows says that a folder of this length, with its `\*`, does not exist.
_LONG_PATH = 256


class Crash(NamedTuple):
    """Where a crash lies: in `file`, which is a path or a URL, or in that zip archive's `member`.

    `folder` is set when symbols or binaries lie beside it. `stamp` is set where the listing gave one.
    `companions` holds Unreal's crash context, if one came with the dump. With an `error`, there is nothing to
    open. `neighbours` are the names that matter in its folder, where they have been listed.
    """

    file: str
    folder: str | None = None
    member: str | None = None
    stamp: str | None = None
    error: DumpError | None = None
    companions: tuple[Crash, ...] = ()
    is_bundle: bool = False
    neighbours: tuple[str, ...] | None = None

    @property
    def path(self) -> str:
        """Its name in a row, which `locate` takes back."""
        return self.file if self.member is None else f"{self.file}{MEMBER_MARK}{self.member}"

    @property
    def is_plain(self) -> bool:
        """Whether it is made of local files, which the engine can read where they lie."""
        return not (self.member or self.error or self.is_bundle or is_url(self.file) or is_gzip(self.file))


def current_stamps(crashes: Sequence[Crash]) -> list[str | None]:
    """For each, text that changes when its files do, or None if that cannot be told."""
    on_disk = iter(_native.stamps([crash.file for crash in crashes if crash.stamp is None]))
    stamps = [next(on_disk) if crash.stamp is None else crash.stamp for crash in crashes]
    if companions := [each for crash in crashes for each in crash.companions]:
        more = iter(current_stamps(companions))
        endings = ["".join(f" {next(more)}" for _ in crash.companions) for crash in crashes]
        return [stamp and stamp + ending for stamp, ending in zip(stamps, endings, strict=True)]
    return stamps


def is_url(path: str) -> bool:
    return "://" in path


def absolute(path: str) -> str:
    """A path or URL that means the same from any working folder."""
    file, mark, member = path.partition(MEMBER_MARK)
    return path if is_url(path) else os.path.abspath(file) + mark + member  # noqa: PTH100 - keeps links


def is_gzip(name: str) -> bool:
    return name[-3:].lower() == ".gz" or ("?" in name and _asks_for(name, ".gz"))


def is_zip(name: str) -> bool:
    return name[-4:].lower() == ".zip" or ("?" in name and _asks_for(name, ".zip"))


def _asks_for(name: str, suffix: str) -> bool:
    return is_url(name) and name.partition("?")[0].lower().endswith(suffix)


def is_dump(name: str) -> bool:
    """Whether a file of this name is taken for a dump: `x.dmp`, `x.mdmp`, either with `.gz`, or `x.gz`."""
    name = name.lower()
    if name.endswith(DUMP_SUFFIXES):
        # macOS keeps a file's attributes in `._name` wherever the file system has no place for them.
        return not name.startswith("._")
    return name.endswith(".gz") and (is_dump(name[:-3]) or "." not in name[:-3])


def unreadable(error: Exception) -> DumpError:
    """A failure of the file system, an archive or a remote store, as dumpcore reports it."""
    if isinstance(error, DumpError):
        return error
    if isinstance(error, FileNotFoundError):
        if os.name == "nt" and len(absolute(str(error.filename))) >= _LONG_PATH:
            advice = "turn on LongPathsEnabled in Windows, or start the path with \\\\?\\"
            return DumpError("file_not_found", f"it does not exist, or its path is too long: {advice}")
        return DumpError("file_not_found", "the file does not exist")
    reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return DumpError("file_unreadable", f"it cannot be read: {reason}")

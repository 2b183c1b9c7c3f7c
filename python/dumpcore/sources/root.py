"""The source root, and the rule that nothing outside it is touched."""

import os
import re
import sys
from pathlib import Path, PureWindowsPath

from dumpcore.errors import SourceError
from dumpcore.files import is_portable_name

# `git~1` is the short name that NTFS gives `.git`.
_PRIVATE_FOLDERS = frozenset({".git", "git~1", ".hg", ".svn", ".dumpcore"})
_WSL_DRIVE = re.compile(r"/mnt/[a-z]")


def checked_root(folder: str | os.PathLike[str]) -> Path:
    """The folder with its links resolved, if it exists and is narrow enough to be one project."""
    given = os.fspath(folder)
    details = {"path": given}
    if not os.path.isdir(given):  # noqa: PTH112 (false for any name that the system refuses)
        raise SourceError("source_root_invalid", f"The source root {given} is not a folder.", details)
    root = Path(given).resolve()
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (no error without a home)
    if root == root.parent or home.is_relative_to(root) or _WSL_DRIVE.fullmatch(str(root)):
        message = f"{given} is a drive or holds the home folder. Give the project's own folder as the root."
        raise SourceError("source_root_invalid", message, details)
    if _is_private(root):
        message = f"{given} is version-control data. Give the project's own folder as the root."
        raise SourceError("source_root_invalid", message, details)
    return root


def inside(root: Path, path: str) -> Path:
    """Where `path` leads, with links resolved. It is relative to `root` or absolute, with either slash.

    The text is judged before the disk is asked, because on Windows merely resolving `\\\\host\\x` connects.
    """

    def refuse(reason: str) -> SourceError:
        message = f"{path!r} {reason}. Give a path inside {root}."
        return SourceError("invalid_path", message, {"path": path, "source_root": str(root)})

    given = Path(path.replace("\\", "/"))
    drive = PureWindowsPath(path).drive
    if drive and (sys.platform != "win32" or not given.is_absolute() or _is_foreign_share(drive, root)):
        raise refuse("names another drive, a device or a share")
    names = given.parts[1:] if given.anchor else given.parts
    if given.is_relative_to(root):
        names = given.relative_to(root).parts
    if any(name != ".." and not is_portable_name(name) for name in names):
        raise refuse("is not a plain file name on Windows")
    target = Path(os.path.realpath(root / given))
    if not target.is_relative_to(root):
        raise refuse("is outside the source root")
    if _is_private(target) or _is_private(given):
        raise refuse("is version-control or dumpcore data")
    return target


def _is_foreign_share(drive: str, root: Path) -> bool:
    return drive.startswith("\\\\") and drive.lower() != root.drive.lower()


def _is_private(path: Path) -> bool:
    return not _PRIVATE_FOLDERS.isdisjoint(name.lower() for name in path.parts)

"""Finds the crashes under the paths that the user gave, in an order that never varies."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
lazy import glob

from dumpcore.errors import DumpError, RequestError
from dumpcore.intake import crashpad
from dumpcore.intake.crash import MEMBER_MARK, Crash, is_dump, is_url, is_zip, unreadable
from dumpcore.intake.credentials import admit, admit_beside
from dumpcore.intake.neighbours import names_beside
from dumpcore.intake.unreal import (
    CONTEXT_NAME,
    is_bundle_file,
    is_bundle_name,
    is_context,
    is_own_dump,
    paired,
    split,
)
from dumpcore.symbols.folders import module_files
from dumpcore.urls import Url
lazy from dumpcore.intake.archives import members
lazy from dumpcore.intake.remote import remote_files


def discover(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Crash]:
    """Every crash under `paths`: a folder's files by name, then its folders by name.

    A path that does not exist fails at once. Whatever cannot be read further down is a crash with an error.
    """
    given = [match for path in paths for match in expand(os.fspath(path))]
    _check_logins([Url.of(path) for path in given if is_url(path)])
    named = list(map(_name_of, given))
    beside = functools.lru_cache(64)(_look_into)
    return (crash for path in named for crash in _under(path, beside))


def locate(path: str | os.PathLike[str]) -> Crash:
    """The one crash that a path names: a file, a row's `path`, or a folder or archive that holds just one."""
    path = _name_of(os.fspath(path))
    file, member = _split(path)
    if member is None and (is_zip(path) or Path(path).is_dir()):
        crashes = iter(_under(path, _look_into))
        crash, second = next(crashes, None), next(crashes, None)
        if crash is None:
            raise DumpError("no_dumps", f"{path} holds no dump")
        if second is not None:
            advice = f"name one, such as {crash.path}, or triage them all"
            raise DumpError("several_dumps", f"{path} holds several dumps: {advice}")
        if crash.error:
            raise crash.error
    else:
        crash = _completed(Crash(file, member=member))
    return crash._replace(folder=None if is_url(file) else str(Path(crash.file).parent), stamp=None)


def _name_of(path: str) -> str:
    """The path, less a URL's credentials."""
    if not is_url(path):
        return path
    file, member = _split(path)
    return admit(file) if member is None else f"{admit(file)}{MEMBER_MARK}{member}"


def _check_logins(urls: list[Url]) -> None:
    """One path may hold other files for another user, and their names would not tell them apart."""
    users: dict[str, str] = {}
    for url in urls:
        if (user := url.login.partition(":")[0]) != users.setdefault(url.name, user):
            raise RequestError("invalid_request", f"{url.name} is given for two users: triage each by itself")


def _completed(crash: Crash) -> Crash:
    """A file that was named, as a listing of its folder would give it."""
    folder, name = split(crash.file)
    if crash.member:
        listed = _unpacked([crash._replace(member=None)])
        return next((it for it in listed if it.member == crash.member), crash)
    if is_url(crash.file):
        # No listing is at hand, so the context is assumed. A missing one does no harm.
        if is_own_dump(name):
            return crash._replace(companions=(Crash(admit_beside(crash.file, CONTEXT_NAME)),))
        return crash
    if not is_dump(name) and not is_context(name):
        return crash._replace(is_bundle=is_bundle_file(crash.file))
    names = names_beside(crash.file)
    # On Windows a file may be named in another letter case than its folder lists.
    name = next((each for each in names if os.path.normcase(each) == os.path.normcase(name)), name)
    crash = crash._replace(file=folder + name, neighbours=tuple(names))
    if not any(map(is_context, names)):
        return crash
    crashes = paired(crash._replace(file=folder + each) for each in names)
    return next(
        (it for it in crashes if crash.file in (it.file, *(each.file for each in it.companions))), crash
    )


def _split(path: str) -> tuple[str, str | None]:
    if is_url(path) and (signed := re.match(r"(?i)([^?]*\.zip\?.*?)!/(.*)", path)):
        return signed[1], signed[2]
    # A path that has been through `Path` on Windows has its slashes turned.
    at = path.replace("\\", "/").lower().find(".zip" + MEMBER_MARK)
    if at < 0 or os.path.lexists(path):
        return path, None
    end = at + len(".zip")
    return path[:end], path[end + len(MEMBER_MARK) :].replace("\\", "/")


def expand(path: str) -> list[str]:
    """What a path stands for, which must exist. The shells of Windows leave wildcards and `~` to programs."""
    if is_url(path) or os.path.lexists(_split(path)[0]):
        return [path]
    # In `"C:\my crashes\"`, as tab completion writes it, the last quote counts as escaped.
    pattern = os.path.expanduser(path.removesuffix('"'))  # noqa: PTH111
    # On Windows, brackets are more often part of a folder's name than a set of characters.
    for each in (pattern.replace("[", "[[]"), pattern):
        if matches := sorted(glob.glob(each, recursive=True)):  # noqa: PTH207 - the pattern may be absolute
            return matches
    raise RequestError("file_not_found", f"{path} does not exist", {"path": path})


def _under(path: str, beside: Callable[[str], tuple[str | None, bool]]) -> Iterable[Crash]:
    file, member = _split(path)
    if is_url(path):
        found = [Crash(file, member=member)] if member else remote_files(path)
        found = [_completed(found[0])] if [it.path for it in found] == [path] else paired(found)
    elif os.path.isdir(path):  # noqa: PTH112 - a shell's wildcard brings thousands of paths
        return _walk(path)
    else:
        folder, has_context = beside(os.path.dirname(file) or ".")  # noqa: PTH120
        crash = Crash(file, folder, member)
        found = [crash if is_dump(file) and not (has_context or member) else _completed(crash)]
    return _unpacked(found)


def _look_into(folder: str) -> tuple[str | None, bool]:
    """The folder if it holds symbols or binaries, and whether it holds a crash context."""
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208
        return folder if module_files(names) else None, any(map(is_context, names))
    return None, False


def _unpacked(files: Iterable[Crash]) -> Iterator[Crash]:
    for crash in files:
        if crash.member is None and not crash.error and is_zip(crash.file):
            yield from members(crash)
        else:
            yield crash


def _walk(root: str) -> Iterator[Crash]:
    pending, seen = [root], set()
    while pending:
        folder = pending.pop()
        try:
            # Links are followed, but no folder is entered twice. Some file systems have no inode numbers.
            status = os.stat(folder)  # noqa: PTH116 - each Unreal crash is a folder
            identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(folder)
            if identity in seen:
                continue
            seen.add(identity)
            crashes, folders = _list(folder)
        except OSError as error:
            yield Crash(folder, error=unreadable(error))
            continue
        yield from crashes
        pending += reversed(folders)


def _list(folder: str) -> tuple[Iterator[Crash], list[str]]:
    inputs, others, folders, special, plain = [], [], [], set(), set()
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if is_dump(name) or is_zip(name):
                if entry.is_file(follow_symlinks=False) or Path(entry).is_file():
                    inputs.append(name)
                    continue
                if not Path(entry).is_dir():
                    inputs.append(name)
                    special.add(name)
                    continue
            if entry.is_file(follow_symlinks=False):
                others.append(name)
                plain.add(name)
            elif entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and Path(entry).is_dir()):
                folders.append(name)
            else:
                others.append(name)
    if crashpad.MARK in others:
        folders = [name for name in folders if name not in crashpad.OTHER_FOLDERS]
    prefix = os.path.join(folder, "")  # noqa: PTH118 - rows keep the path as it was given
    beside = folder if module_files(others) else None
    # Opening a pipe would wait for ever.
    not_a_file = DumpError("file_unreadable", "it is a broken link, a pipe or a device")
    crashes = (
        Crash(prefix + name, error=not_a_file) if name in special else Crash(prefix + name, beside)
        for name in sorted(inputs)
    )
    found = (_unreal_file(prefix, name, beside, name in plain) for name in sorted(others))
    if unreal := list(filter(None, found)):
        return _unpacked(paired([*crashes, *unreal])), [prefix + name for name in sorted(folders)]
    return _unpacked(crashes), [prefix + name for name in sorted(folders)]


def _unreal_file(prefix: str, name: str, beside: str | None, is_file: bool) -> Crash | None:
    if is_context(name) and (is_file or Path(prefix + name).is_file()):
        return Crash(prefix + name, beside)
    if ("." not in name or is_bundle_name(name)) and is_bundle_file(prefix + name):
        return Crash(prefix + name, beside, is_bundle=True)
    return None

"""Decides which program a command means, and whether it may run."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PureWindowsPath

from dumpcore.errors import WorkspaceError
from dumpcore.workspace.words import split

_BATCH = (".bat", ".cmd")
_EXTENSIONS = (".exe", ".com", *_BATCH) if sys.platform == "win32" else ("", ".sh")
_ANY_EXTENSION = re.compile(r"\.(exe|com|bat|cmd|sh)$")
# cmd.exe reads a batch file's arguments again at each use, and no quoting survives `%~1` or `call`.
_UNSAFE_IN_BATCH = re.compile(r'["%!^&|<>\x00-\x1f]')
# Arguments whose only use is to start some other program.
_LAUNCHERS: dict[str, list[tuple[str, ...]]] = {
    "cmake": [("-E", "env"), ("-E", "chdir"), ("-E", "time"), ("-E", "cmake_llvm_rc")],
    "ctest": [("--launch",), ("--test-command",)],
    "dotnet": [("exec",)],
}


@dataclass(frozen=True)
class Command:
    """A command that may run. `name` is its program as the allowlist spells it, in lower case."""

    text: str
    name: str
    program: Path
    arguments: list[str]
    folder: Path

    def invocation(self) -> list[str] | str:
        """What to hand the operating system."""
        words = [str(self.program), *self.arguments]
        if self.program.suffix.lower() not in _BATCH:
            return words
        shell = PureWindowsPath(os.environ.get("SYSTEMROOT", "C:\\Windows"), "System32", "cmd.exe")
        return f'"{shell}" /d /v:off /s /c "{" ".join(map(_quoted_for_batch, words))}"'


def allowed_command(
    text: str, folder: Path, allowlist: Sequence[str], was_patched: Callable[[Path], bool]
) -> Command:
    """An allowlist entry is a name to find on PATH, or the absolute path of one program."""
    given, *arguments = split(text)
    name = _name(given)
    details = {"command": text, "normalized_executable": name, "allowlist": list(map(_name, allowlist))}

    def refuse(message: str) -> WorkspaceError:
        return WorkspaceError("policy_violation", message, details)

    entries = [entry for entry in allowlist if _name(entry) == name]
    if not entries:
        raise refuse(f"{given} is not on the allowlist. Use a program that is, or ask the user to add it.")
    programs = [program for entry in entries for program in _installed(entry, folder)]
    if PureWindowsPath(given).name != given:
        wanted = os.path.normcase(os.path.normpath(folder / given))
        programs = [each for each in programs if wanted in _spellings(each)]
        if not programs:
            raise refuse(
                f"{given} is not the {name} on PATH. Call it by its bare name, "
                "or ask the user to add its full path to the allowlist."
            )
    if not programs:
        raise FileNotFoundError(
            f"{given} is not on the server's PATH, and the allowlist gives no path for it"
        )
    program = programs[0]
    if was_patched(program):
        raise refuse(f"{program} was written by apply_patch, so it does not count as {name}.")
    if program.suffix.lower() in _BATCH and any(map(_UNSAFE_IN_BATCH.search, [str(program), *arguments])):
        raise refuse(f'{program.name} is a batch file, whose arguments cannot hold " % ! ^ & | < or >.')
    used = {*pairwise(arguments), *((argument,) for argument in arguments)}
    if launcher := next((each for each in _LAUNCHERS.get(name, []) if each in used), None):
        raise refuse(f"`{name} {' '.join(launcher)}` starts another program. Call that program directly.")
    return Command(text, name, program, arguments, folder)


def _name(program: str) -> str:
    return _ANY_EXTENSION.sub("", PureWindowsPath(program).name.lower())


def _installed(entry: str, folder: Path) -> Iterator[Path]:
    """The programs that an entry stands for. `shutil.which` will not do: on Windows it tries `.` first."""
    if Path(entry).is_absolute():
        candidates = [Path(entry)]
    else:
        stem = entry[: len(_name(entry))]
        places = [Path(place.strip('"')) for place in os.get_exec_path()]
        trusted = [
            place for place in places if place.is_absolute() and os.path.realpath(place) != str(folder)
        ]
        candidates = [place / f"{stem}{extension}" for place in trusted for extension in _EXTENSIONS]
    return (each for each in candidates if os.access(each, os.X_OK) and each.is_file())


def _spellings(program: Path) -> set[str]:
    paths = (program, program.with_suffix(""), program.resolve())
    return {os.path.normcase(os.path.normpath(path)) for path in paths}


def _quoted_for_batch(word: str) -> str:
    if word and not re.search(r"[\s,;=()]", word):
        return word
    # The program that the batch file hands this to would read a lone final backslash as escaping the quote.
    backslashes = len(word) - len(word.rstrip("\\"))
    return '"' + word + "\\" * backslashes + '"'

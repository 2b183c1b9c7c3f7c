"""Which frames are to blame: the built-in table, and a project's additions to it."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple
lazy import tomllib

from dumpcore.blame import known_frames
from dumpcore.blame.names import plain_name
from dumpcore.errors import RequestError
lazy from dumpcore.files import as_utf8
lazy from dumpcore.report import Frame

RULES_FILE = "dumpcore-rules.toml"
Action = Literal["skip", "prefix", "blame"]
_SUBJECTS = ("functions", "modules")
_ACTIONS: tuple[Action, ...] = ("blame", "prefix", "skip")


class Ruling(NamedTuple):
    """What a signature does with a frame, and what the frame is taken for."""

    action: Action
    why: str


class _Patterns:
    """Wildcard patterns, matched without a regular expression where that will do: compiling is slow."""

    def __init__(self, patterns: Sequence[str]) -> None:
        patterns = [_folded(pattern) for pattern in patterns]
        self._exact = {pattern for pattern in patterns if "*" not in pattern}
        pieces = [pattern.split("*") for pattern in patterns if "*" in pattern]
        self._starts = tuple(parts[0] for parts in pieces if parts[1:] == [""])
        self._others = [(max(parts, key=len), parts) for parts in pieces if parts[1:] != [""]]

    def match(self, name: str) -> bool:
        return (
            name in self._exact
            or name.startswith(self._starts)
            or any(
                longest in name and re.fullmatch(".*".join(map(re.escape, parts)), name)
                for longest, parts in self._others
            )
        )


def _folded(name: str) -> str:
    return name.lower().replace(" ", "_")


class Rules:
    """The built-in table, behind a project's own patterns: `{"skip": {"functions": [...]}, ...}`."""

    def __init__(self, project: Mapping[str, Mapping[str, Sequence[str]]] | None = None) -> None:
        self.project = project or {}
        self._table = [
            (subject, _Patterns(patterns), Ruling(action, f"listed in {RULES_FILE}"))
            for action in _ACTIONS
            for subject, patterns in self.project.get(action, {}).items()
        ]
        built_in: list[tuple[str, Action, dict[str, str]]] = [
            ("modules", "prefix", known_frames.PREFIX_MODULES),
            ("modules", "skip", known_frames.SKIP_MODULES),
            ("functions", "skip", known_frames.SKIP_FUNCTIONS),
            ("raised", "skip", known_frames.SKIP_WHEN_RAISED),
        ]
        self._table += [
            (subject, _Patterns(patterns.split()), Ruling(action, why))
            for subject, action, groups in built_in
            for why, patterns in groups.items()
        ]
        self._look_up = lru_cache(maxsize=1 << 16)(self._search)

    def ruling(self, frame: Frame, *, raised: bool = False, system: Collection[str] = ()) -> Ruling:
        """What to do with a frame.

        `raised` says that the program stopped itself. `system` names more of Windows' own modules.
        """
        if frame.module is None:
            return Ruling("skip", "outside every module")
        if frame.role == "reporting":
            return Ruling("skip", "Unreal's reporting")
        if ruling := self._look_up(frame.module, frame.function, raised):
            return ruling
        return Ruling("skip", "Windows") if frame.module in system else _OWN_CODE

    def first_to_blame(
        self, frames: Sequence[Frame], *, raised: bool = False, system: Collection[str] = ()
    ) -> Frame | None:
        blamed = (
            each for each in frames if self.ruling(each, raised=raised, system=system).action == "blame"
        )
        return next(blamed, None)

    def is_own_module(self, module: str, system: Collection[str] = ()) -> bool:
        """Whether a module can hold code to blame, as Windows, the runtime and drivers cannot."""
        ruling = self._look_up(module, None, False)
        return ruling.action == "blame" if ruling else module not in system

    def _search(self, module: str, function: str | None, raised: bool) -> Ruling | None:
        name = _folded(plain_name(function)) if function else None
        subjects = {"modules": _folded(module), "functions": name, "raised": name if raised else None}
        for subject, patterns, ruling in self._table:
            if (text := subjects[subject]) and patterns.match(text):
                return ruling
        return None


_OWN_CODE = Ruling("blame", "the program's own code")


def active_rules() -> Rules:
    """The rules in force: with the file that `DUMPCORE_RULES` names, or the working folder's, if any."""
    named = os.environ.get("DUMPCORE_RULES")
    path = Path(named or RULES_FILE)
    try:
        return _parse(path.read_bytes() if named or path.exists() else b"")
    except (OSError, ValueError) as error:
        raise RequestError("invalid_rules", f"cannot use the signature rules in {path}: {error}") from error


@lru_cache(maxsize=4)
def _parse(content: bytes) -> Rules:
    if not content:
        return Rules()
    project = tomllib.loads(as_utf8(content).decode())
    for action, section in project.items():
        if action not in _ACTIONS or not isinstance(section, dict):
            raise ValueError(f"`{action}` is not one of the sections [skip], [prefix] and [blame]")
        for subject, patterns in section.items():
            if subject not in _SUBJECTS:
                raise ValueError(f"[{action}] takes `functions` and `modules`, not `{subject}`")
            if not isinstance(patterns, list) or not all(isinstance(each, str) for each in patterns):
                raise ValueError(f"`{subject}` in [{action}] must be a list of strings")
    return Rules(project)


_RUNTIMES = _Patterns(known_frames.SKIP_MODULES["the C++ runtime"].split())
_GPU_VENDORS = {name: _Patterns(patterns.split()) for name, patterns in known_frames.GRAPHICS_DRIVERS.items()}


def is_runtime_module(module: str) -> bool:
    """Whether a module is a C or C++ runtime."""
    return _RUNTIMES.match(module.lower())


def gpu_vendor(module: str) -> str | None:
    """Whose graphics driver a module is, given its name in lower case."""
    return next((name for name, patterns in _GPU_VENDORS.items() if patterns.match(module)), None)


def blamed_frame(
    frames: Sequence[Frame], *, raised: bool = False, system: Collection[str] = ()
) -> Frame | None:
    """The first frame past Windows, drivers, the runtime, allocators, containers and reporting code.

    With `raised` (an assert, abort or throw), helpers with names like `fatal` are passed over too.
    `system` is a report's `system_modules`.
    """
    return active_rules().first_to_blame(frames, raised=raised, system=system)

"""A report's frames, joined to the source files on this machine."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from dumpcore.blame.frames import main_frame
from dumpcore.errors import SourceError
from dumpcore.report import Frame, Report
from dumpcore.report.base import Model
from dumpcore.sources.build import built_file
from dumpcore.sources.mapping import Location, MappedBy, PathMap
from dumpcore.sources.text import ENCODING_VARIABLE, SourceText, read_bytes

_NAMED_CANDIDATES = 5
_WARNED_FILES = 5


class SourceLine(Model):
    line: int
    text: str


class SourceContext(Model):
    """The lines around a frame. `checksum` says whether the file is the one that was compiled."""

    file: str
    recorded_file: str
    mapped_by: MappedBy | None
    checksum: Literal["matches", "changed", "unknown"]
    origin: dict[str, str] | None
    warnings: list[str]
    focus_line: int
    lines: list[SourceLine]


class SourceTree:
    """Thread-safe. With neither a root nor a map it finds no file, but still says what the PDB knows."""

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        path_map: Mapping[str, str | os.PathLike[str]] | None = None,
    ) -> None:
        self._map = PathMap(root, path_map or {})

    def attach(self, report: Report) -> None:
        """Set each frame's `local_file`, and warn about the doubtful files of the stack that matters."""
        locations: dict[str, Location] = {}
        for thread in report.threads:
            for frame in thread.stack_frames:
                if frame.file:
                    if frame.file not in locations:
                        locations[frame.file] = self._locate(report, frame, frame.file)
                    if path := locations[frame.file].path:
                        frame.local_file = str(path)
        doubts = []
        for recorded, frame in {frame.file: frame for frame in report.stack_frames if frame.file}.items():
            location = locations[recorded]
            if location.path:
                doubts += _doubts(location, recorded, _matches_build(report, frame, location.path))
            elif location.others:
                doubts.append(_ambiguity(location, recorded))
        report.warnings += doubts[:_WARNED_FILES]
        if len(doubts) > _WARNED_FILES:
            report.warnings.append(
                f"{len(doubts) - _WARNED_FILES} more doubts about source files are left out."
            )

    def context(self, report: Report, frame: Frame, before: int = 20, after: int = 20) -> SourceContext:
        """Read the frame's file as it is now. Raises `SourceError` if there is none to read."""
        if not frame.file or not frame.line:
            message = (
                f"Frame {frame.index} ({frame.function or frame.module or frame.address}) has no line. "
                "Choose a frame that has one, or supply this module's PDB."
            )
            raise SourceError("source_mapping_failed", message, {"frame_index": frame.index})
        built = built_file(report, frame)
        location = self._locate(report, frame, frame.file)
        if location.path is None:
            facts = {
                "origin": built.origin,
                "candidates": list(map(str, location.others[:_NAMED_CANDIDATES])),
            }
            details = {"file": frame.file, "line": frame.line} | {key: it for key, it in facts.items() if it}
            raise SourceError("source_mapping_failed", self._why_not(location, frame.file), details)
        data = read_bytes(location.path)
        matches = built.matches(data)
        source = SourceText.decode(data)
        lines = source.lines()
        warnings = _doubts(location, frame.file, matches)
        if frame.line > len(lines):
            warnings.append(f"The frame is at line {frame.line}, but the file has only {len(lines)} lines.")
        if source.encoding == "ascii":
            warnings.append(f"The file is not UTF-8. Name its code page in {ENCODING_VARIABLE}.")
        focus = max(1, min(frame.line, len(lines)))
        numbers = range(max(1, focus - before), min(len(lines), focus + after) + 1)
        return SourceContext(
            file=str(location.path),
            recorded_file=frame.file,
            mapped_by=location.mapped_by,
            checksum="unknown" if matches is None else "matches" if matches else "changed",
            origin=built.origin,
            warnings=warnings,
            focus_line=focus,
            lines=[SourceLine(line=number, text=lines[number - 1]) for number in numbers],
        )

    def excerpt(self, report: Report) -> SourceContext | None:
        """A few lines at the frame to blame, if its file was found."""
        if (frame := main_frame(report)) and frame.local_file:
            with suppress(SourceError):
                return self.context(report, frame, 3, 2)
        return None

    def _locate(self, report: Report, frame: Frame, recorded: str) -> Location:
        return self._map.locate(recorded, lambda path: _matches_build(report, frame, path))

    def _why_not(self, location: Location, recorded: str) -> str:
        if location.others:
            return _ambiguity(location, recorded)
        if self._map.root is None:
            return f"{recorded} is the build machine's path. Give the source root that holds this file."
        return f"{recorded} is not under {self._map.root}. Check the source root and the source path map."


def _matches_build(report: Report, frame: Frame, path: Path) -> bool | None:
    with suppress(SourceError):
        return built_file(report, frame).matches(read_bytes(path))
    return None


def _doubts(location: Location, recorded: str, matches: bool | None) -> list[str]:
    doubts = []
    if matches is False:
        doubts.append(f"{location.path} has changed since the build, so its line numbers may be off.")
    if location.mapped_by == "file_name" and not matches:
        doubts.append(f"{location.path} shares only its name with {recorded}, and may be another file.")
    if location.others:
        doubts.append(f"{recorded} is ambiguous: {location.path} was chosen over {_listed(location.others)}.")
    return doubts


def _ambiguity(location: Location, recorded: str) -> str:
    return f"{recorded} is ambiguous: it may be {_listed(location.others)}. Give a source path map to choose."


def _listed(paths: list[Path]) -> str:
    more = f" and {len(paths) - _NAMED_CANDIDATES} more" if len(paths) > _NAMED_CANDIDATES else ""
    return ", ".join(map(str, paths[:_NAMED_CANDIDATES])) + more

"""A program's logs, read from their ends, so that their size does not matter."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from dumpcore.errors import RequestError
from dumpcore.intake import Log
lazy from dumpcore.logs.entries import read_page
lazy from dumpcore.logs.levels import RANKS

Level = Literal["all", "warning", "error"]


class Page(NamedTuple):
    """Lines in the log's order. Earlier ones end at the offset `before`, which is None at the log's start."""

    lines: list[str]
    before: int | None


class Logs(NamedTuple):
    """A crash's logs. `scrub` makes their text fit to show."""

    files: Sequence[Log] = ()
    scrub: Callable[[str], str] = str

    def named(self, name: str = "") -> Log:
        """The log called `name` in the report; by default the first."""
        if log := next((it for it in self.files if name.lower() in ("", it.name.lower())), None):
            return log
        known = ", ".join(log.name for log in self.files)
        advice = f"its logs are {known}" if known else "none lies beside its dump, and log_paths names none"
        raise RequestError("file_not_found", f"This crash has no log{f' {name}' if name else ''}: {advice}.")

    def read(
        self,
        name: str = "",
        *,
        level: Level = "all",
        contains: str = "",
        before: int | None = None,
        limit: int = 100,
        room: int | None = None,
    ) -> Page:
        """The last `limit` lines before an offset that are of `level` or worse and hold `contains`.

        They take about `room` characters at most. A page may be short, or empty, where matches are far apart.
        """
        if level not in RANKS or limit < 1:
            raise RequestError("invalid_request", "level must be all, warning or error, and limit at least 1")
        log = self.named(name)
        try:
            return Page(*read_page(log, self.scrub, RANKS[level], contains.lower(), before, limit, room))
        except OSError as error:
            raise RequestError(
                "file_unreadable", f"The log {log.name} cannot be read: {error.strerror}."
            ) from error


def gather(paths: Iterable[str | os.PathLike[str]], beside: Iterable[Log]) -> list[Log]:
    """The logs that were named, then those that came with the dump, each once and with a name of its own."""
    named = [Path(paths)] if isinstance(paths, str | os.PathLike) else map(Path, paths)
    logs: dict[object, Log] = {}
    for log in [*(Log(path.name, str(path)) for path in named), *beside]:
        is_taken = any(other.name == log.name for other in logs.values())
        file = os.path.realpath(log.content) if isinstance(log.content, str) else log.name
        logs.setdefault(file, log._replace(name=f"{log.name} ({len(logs) + 1})") if is_taken else log)
    return list(logs.values())

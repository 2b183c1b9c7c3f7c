"""The files beside a dump that belong to its crash."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dumpcore.intake.crash import is_dump
from dumpcore.intake.unreal import is_context, is_own_dump, split

_MOST_LOGS = 4


def is_log(name: str) -> bool:
    return name[-4:].lower() == ".log" or name.lower() == "output_log.txt"


def names_beside(file: str) -> list[str]:
    """The dumps, crash contexts and logs in a file's folder. Among many dumps, only enough to show that."""
    folder, own = split(file)
    is_unreal = is_own_dump(own) or is_context(own)
    names, dumps = [], 0
    with suppress(OSError), os.scandir(folder or ".") as entries:
        for entry in entries:
            if (is_dump(entry.name) or is_log(entry.name) or is_context(entry.name)) and entry.is_file():
                names.append(entry.name)
                dumps += is_dump(entry.name)
                if dumps > 1 and not is_unreal:
                    log = f"{_stem(own)}.log"
                    return [own, *[log] * Path(folder, log).is_file(), *filter(is_dump, names)]
    return sorted(names)


def logs_of(dump: str, names: Iterable[str]) -> list[str]:
    """Which of a folder's `names` are a dump's logs: all if the folder is one crash's, else its namesake."""
    names = list(names)
    is_alone = is_own_dump(dump) or not any(is_dump(name) and name != dump for name in names)
    logs = [
        name for name in names if is_log(name) and (is_alone or _stem(name).lower() == _stem(dump).lower())
    ]
    # Unreal keeps earlier runs' logs beside the last one.
    return sorted(name for name in logs if "-backup-" not in name)[:_MOST_LOGS]


def _stem(name: str) -> str:
    return name.removesuffix(".gz").rpartition(".")[0]

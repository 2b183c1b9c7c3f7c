"""Runs a program with no shell and a deadline, and can end everything that it started."""

import io
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from dumpcore.workspace.transcript import Transcript

if sys.platform == "win32":
    from dumpcore.workspace.tree_windows import ProcessTree

    # cl.exe writes to a pipe in the OEM code page; clang and CMake, in the same build, write UTF-8.
    OTHER_ENCODING = "oem"
else:
    from dumpcore.workspace.tree_posix import ProcessTree

    OTHER_ENCODING = "utf-8"

_POLL_SECONDS = 0.05
# A helper that stays on purpose, such as an MSBuild node, keeps the pipes open after the program ends.
_DRAIN_SECONDS = 2
_LONGEST_LINE = 16_384


@dataclass(frozen=True)
class Outcome:
    """How a run ended. `exit_code` is None if it was stopped."""

    exit_code: int | None
    timed_out: bool
    stdout: str
    stderr: str
    seconds: float


def run(
    command: Sequence[str] | str,
    *,
    timeout: float,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    keep: int = 200_000,
    cancel: threading.Event | None = None,
    on_line: Callable[[str, str], None] = lambda stream, line: None,
) -> Outcome:
    """Run `command` to its end, its timeout or `cancel`. Raises `OSError` if it cannot start.

    A string is a finished Windows command line. Each stream keeps `keep` characters, from its head and
    its tail; `on_line` sees every line, with its stream's name, on another thread.
    """
    started = time.monotonic()
    cancel = cancel or threading.Event()
    transcripts = {"stdout": Transcript(keep), "stderr": Transcript(keep)}

    def read(stream: str, pipe: IO[bytes]) -> None:
        with io.TextIOWrapper(pipe, "utf-8", errors="surrogateescape") as text:
            while line := _decoded(text.readline(_LONGEST_LINE)):
                transcripts[stream].add(line)
                on_line(stream, line)

    pipe = subprocess.PIPE
    tree = ProcessTree(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe
    )
    process = tree.process
    readers = [
        threading.Thread(target=read, args=(stream, getattr(process, stream)), daemon=True)
        for stream in transcripts
    ]
    try:
        for reader in readers:
            reader.start()
        while process.poll() is None and time.monotonic() - started < timeout:
            if cancel.wait(_POLL_SECONDS):
                break
    finally:
        exit_code = process.poll()
        if exit_code is None:
            tree.kill()
            process.wait()
        tree.close()
    drained_by = time.monotonic() + _DRAIN_SECONDS
    for reader in readers:
        reader.join(max(0, drained_by - time.monotonic()))
    return Outcome(
        exit_code,
        timed_out=exit_code is None and not cancel.is_set(),
        stdout=transcripts["stdout"].text(),
        stderr=transcripts["stderr"].text(),
        seconds=time.monotonic() - started,
    )


def _decoded(line: str) -> str:
    """A line that was not UTF-8 is read again in the other encoding."""
    try:
        line.encode()
    except UnicodeEncodeError:
        return line.encode(errors="surrogateescape").decode(OTHER_ENCODING, "replace")
    return line

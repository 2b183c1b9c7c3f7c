"""Times whole processes, and lays the results out as a table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from scripts.benchmark.peers import Peers

Command = Sequence[str | Path]
Clock = Literal["wall", "cpu"]

DUMPCORE: Command = (sys.executable, "-c", "from dumpcore.cli import main; main()")
HEADER = "| Row | dumpcore | Beside | Its figure | Ratio | Target | Holds |\n|---|--:|---|--:|--:|---|---|"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_megabytes: float
    output: bytes


@dataclass(frozen=True)
class Line:
    """One comparison. A line with no target only gives the scale."""

    row: str
    ours: str
    beside: str
    theirs: str
    ratio: float
    target: str = ""
    holds: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "yes", False: "**no**", None: ""}[self.holds]
        cells = (self.row, self.ours, self.beside, self.theirs, f"{self.ratio:.2f}", self.target, verdict)
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Bench:
    """`inputs` holds what is too large to commit, and `work` what the benchmark makes from it."""

    inputs: Path
    work: Path
    peers: Peers
    rounds: int
    clock: Clock
    seed: int = 0

    def run(self, command: Command, one_core: bool = False) -> Run:
        """Runs the command with an empty dumpcore home, and its output going to a file."""
        core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))] if one_core else []
        with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as output:
            environment = os.environ | {"DUMPCORE_HOME": home, "_NT_SYMBOL_PATH": ""}
            environment.pop("PYTHONDONTWRITEBYTECODE", None)
            with Path(home, "errors").open("w+") as errors:
                started = time.perf_counter()
                process = subprocess.Popen([*core, *command], stdout=output, stderr=errors, env=environment)
                _, process.returncode, usage = os.wait4(process.pid, 0)
                wall = time.perf_counter() - started
                if process.returncode:
                    errors.seek(0)
                    raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
            output.seek(0)
            seconds = wall if self.clock == "wall" else usage.ru_utime + usage.ru_stime
            return Run(seconds, usage.ru_maxrss / 1024, output.read())

    def best(self, *commands: Command, one_core: bool = False) -> list[Run]:
        """Each command's fastest run. They take turns, so that a busy spell costs them all alike."""
        best = [self.run(command, one_core) for command in commands]
        for _ in range(self.rounds - 1):
            for index, command in enumerate(commands):
                best[index] = min(best[index], self.run(command, one_core), key=lambda run: run.seconds)
        return best


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f} ms"

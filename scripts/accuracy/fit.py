"""Fits the weights of the engine's stack search to the sets, and writes them into its source."""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from scripts.accuracy.samples import SampleSet, recorded_sets
from scripts.accuracy.stacks import stage
from scripts.accuracy.unreal import unreal_sets
from scripts.fixtures.model import FIXTURES

WEIGHTS = FIXTURES.parent / "rust/engine/src/unwind/scan/weights"
COMMAND = "cargo run --quiet --release -p dumpcore-engine --features fitting --example fit_scan"
# Idle workers and look-alike crashes would otherwise outvote everything else.
MOST_ALIKE = 4
FRAMES_AT_FULL_WEIGHT = 12
JUDGING_MAZES = tuple(f"maze-{seed}" for seed in range(26, 39))


@dataclass(frozen=True)
class Table:
    """One file of weights. A set counts once in each of `states`, unless `counts` has a glob of SET/STATE."""

    name: str
    states: tuple[str, ...]
    counts: dict[str, float]
    flags: list[str]

    def count(self, name: str) -> float:
        return next((count for glob, count in self.counts.items() if fnmatch(name, glob)), 1)


# The mazes are many and alike, and the hand-written programs few. Only Unreal's have real Windows' frames.
WRITTEN = dict.fromkeys(("findings-*", "game*", "shapes-*", "shop-*"), 2.0)
# The mazes' own frames are all alike, and would mislead a search that has to guess them.
WITHOUT_PROGRAM = {"maze-*": 0, "tracker-*": 0, "unreal*": 1.5, **WRITTEN}
TABLES = (
    Table("x64-bare", ("nothing",), WITHOUT_PROGRAM, ["--bare"]),
    Table("x64-system", ("system",), WITHOUT_PROGRAM, []),
    Table("x64", ("all", "program", "pdb"), {"maze-*/all": 0, "maze-*": 0.35, "shop-*": 2}, []),
    Table("x86", ("nothing",), {}, ["--bare"]),
)


def is_for_fitting(name: str) -> bool:
    """The large PDBs are tests of speed, and the studio and some mazes are kept for judging the weights."""
    return name not in ("large", "huge", *JUDGING_MAZES) and not name.startswith("studio-")


def examples(samples: SampleSet, files: list[Path], set_weight: float) -> Iterator[dict[str, Any]]:
    seen: Counter[tuple[int, ...]] = Counter()
    for sample in samples.samples:
        stacks = []
        for thread, addresses in sample.stacks.items():
            # Modules move by whole multiples of 64 KiB.
            shape = tuple(address & 0xFFFF for address in addresses)
            seen[shape] += 1
            if seen[shape] <= MOST_ALIKE:
                weight = set_weight * min(1, (FRAMES_AT_FULL_WEIGHT / len(addresses)) ** 0.5) / seen[shape]
                stacks.append({"os_thread_id": thread, "addresses": addresses, "weight": weight})
        if stacks:
            yield {"dump": str(sample.dump), "files": list(map(str, files)), "stacks": stacks}


def training(sets: list[SampleSet], table: Table, scratch: Path) -> str:
    """What `fit_scan` reads: the sets in each of the table's states that they can be in."""
    found: list[dict[str, Any]] = []
    for samples in (it for it in sets if table.name.startswith(it.arch)):
        for state in table.states if samples.folder else ("nothing",):
            if count := table.count(f"{samples.name}/{state}"):
                folders = stage(samples, state, scratch / samples.name / state)
                found += examples(samples, sorted(file for it in folders for file in it.iterdir()), count)
    return json.dumps(found)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.accuracy.fit", description=__doc__)
    parser.add_argument("--inputs", type=Path, required=True, help="as for scripts.accuracy")
    parser.add_argument("tables", nargs="*", default=[it.name for it in TABLES], help="default: all")
    parser.add_argument("--hold-out", nargs="+", default=[], help="globs of SET/SAMPLE to leave out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        roots = (FIXTURES, options.inputs)
        sets = [found for root in roots for found in recorded_sets(root, is_for_fitting)]
        sets += unreal_sets(options.inputs / "unreal", Path(scratch))
        sets = [samples.where(options.hold_out, False) for samples in sets]
        for table in (it for it in TABLES if it.name in options.tables):
            given = training(sets, table, Path(scratch, table.name))
            fitted = subprocess.check_output([*COMMAND.split(), "--", *table.flags], input=given, text=True)
            (WEIGHTS / f"{table.name}.in").write_text(fitted)


if __name__ == "__main__":
    main()

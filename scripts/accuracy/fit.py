"""Fits the weights of the engine's stack search to the sets, and writes them into its source."""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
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


def examples(samples: SampleSet, files: list[Path]) -> Iterator[dict[str, Any]]:
    seen: Counter[tuple[int, ...]] = Counter()
    for sample in samples.samples:
        stacks = []
        for thread, addresses in sample.stacks.items():
            # Modules move by whole multiples of 64 KiB.
            shape = tuple(address & 0xFFFF for address in addresses)
            seen[shape] += 1
            if seen[shape] <= MOST_ALIKE:
                weight = min(1, (FRAMES_AT_FULL_WEIGHT / len(addresses)) ** 0.5) / seen[shape]
                stacks.append({"os_thread_id": thread, "addresses": addresses, "weight": weight})
        if stacks:
            yield {"dump": str(sample.dump), "files": list(map(str, files)), "stacks": stacks}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.accuracy.fit", description=__doc__)
    parser.add_argument("--inputs", type=Path, required=True, help="as for scripts.accuracy")
    parser.add_argument("--arch", default="x64")
    parser.add_argument("--hold-out", nargs="+", default=[], help="globs of SET/SAMPLE to leave out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        roots = (FIXTURES, options.inputs)
        sets = [found for root in roots for found in recorded_sets(root, lambda name: name != "large")]
        sets += unreal_sets(options.inputs / "unreal", Path(scratch))
        found: list[dict[str, Any]] = []
        for samples in (samples for samples in sets if samples.arch == options.arch):
            for state in ("program", "pdb", "nothing") if samples.folder else ("nothing",):
                (folder,) = stage(samples, state, Path(scratch, samples.name, state))
                found += examples(samples.where(options.hold_out, False), sorted(folder.iterdir()))
        fitted = subprocess.run(
            COMMAND.split(), input=json.dumps(found), stdout=subprocess.PIPE, text=True, check=True
        )
    (WEIGHTS / f"{options.arch}.in").write_text(fitted.stdout)


if __name__ == "__main__":
    main()

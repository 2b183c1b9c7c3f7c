"""Scores the stacks of any x86 or ARM64 binary with a PDB, by emulating each of its functions for a while."""

import argparse
import random
import re
import shutil
import tempfile
from pathlib import Path

import dumpcore
from scripts.fixtures.emulator import Emulator, Stop
from scripts.fixtures.toolchain import tool
from tests.truth import addresses, differences

# Funclets run in another function's frame, and the compiler's helpers build or take down their caller's.
NOT_FUNCTIONS = re.compile(r"\$|EH_|alloca_|chkstk|_cookie|NLG|unwind")
TEXT_RVA = 0x1000
MOST_FUNCTIONS, MOST_INSTRUCTIONS = 200, 300


def stops(binary: Path) -> list[Stop]:
    listing = tool("llvm-pdbutil", "dump", "--publics", "--symbols", binary.with_suffix(".pdb"))
    emulator = Emulator(
        binary, {name: int(size) for name, size in re.findall(r"`__imp__(\w+)@(\d+)`", listing)}
    )
    functions = re.findall(r"S_[GL]PROC32 .*?`(.*)`\n.*addr = 0001:(\d+)", listing)
    entries = sorted({TEXT_RVA + int(offset) for name, offset in functions if not NOT_FUNCTIONS.search(name)})
    chance = random.Random(1)
    chosen = chance.sample(entries, min(len(entries), MOST_FUNCTIONS))
    return [stop for entry in chosen for stop in emulator.run(entry, MOST_INSTRUCTIONS, chance)]


def wrong_per_100(found: list[Stop], files: list[Path]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            shutil.copy(file, folder)
        analyzer = dumpcore.Analyzer(symbols=[folder])
        wrong = sum(differences(it.stack, addresses(analyzer.analyze(it.dump).threads[0])) for it in found)
    return float(100 * wrong / sum(len(stop.stack) for stop in found))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.accuracy.emulated", description=__doc__)
    parser.add_argument("binaries", nargs="+", type=Path, help="each with its PDB beside it")
    binaries = parser.parse_args().binaries
    print("| Binary | Stops | Binary and PDB | PDB | Binary | Nothing |\n|---|--:|--:|--:|--:|--:|")
    for binary in binaries:
        found, pdb = stops(binary), binary.with_suffix(".pdb")
        scores = (f"{wrong_per_100(found, files):.1f}" for files in ([binary, pdb], [pdb], [binary], []))
        print(f"| {binary.parent.name}/{binary.name} | {len(found)} | {' | '.join(scores)} |", flush=True)


if __name__ == "__main__":
    main()

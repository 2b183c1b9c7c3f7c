"""Prints missed plus invented frames per 100 true ones, on all threads, and how far names agree."""

import argparse
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from scripts.accuracy.names import compare_names
from scripts.accuracy.samples import SampleSet, recorded_sets
from scripts.accuracy.stacks import STATES, convert_set, score_dumpcore, score_peer, stage
from scripts.accuracy.unreal import unreal_sets
from scripts.benchmark.peers import Peers
from scripts.fixtures.model import FIXTURES

NAME_OUTCOMES = ("same", "different", "as dump_syms", "as llvm-symbolizer", "as neither")


def print_stacks(sets: list[SampleSet], options: argparse.Namespace, scratch: Path) -> None:
    print("| Set | At hand | dumpcore: wrong per 100 | Exact stacks | minidump-stackwalk: wrong | Exact |")
    print("|---|---|--:|--:|--:|--:|")
    for samples in sets:
        for state in options.states:
            if not samples.folder and state != "nothing":
                continue
            work = scratch / samples.name / state
            folders = stage(samples, state, work)
            ours = score_dumpcore(samples, folders, print if options.verbose else None)
            peer = (
                score_peer(samples, folders, Peers(options.peers), work / "store") if options.peers else "|"
            )
            print(f"| {samples.name} | {state} | {ours} | {peer} |", flush=True)


def print_names(sets: list[SampleSet], options: argparse.Namespace, scratch: Path) -> None:
    print(
        "| Set | The two agree: dumpcore too | Does not | They differ: as dump_syms | As llvm | As neither |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    peers = Peers(options.peers)
    for samples in sets:
        if samples.folder:
            store = scratch / samples.name / "names"
            convert_set(samples, [samples.folder], peers, store)
            counts = compare_names(samples.folder, peers, store, print if options.verbose else None)
            print(f"| {samples.name} | {' | '.join(str(counts[key]) for key in NAME_OUTCOMES)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.accuracy", description=__doc__)
    parser.add_argument("sets", nargs="*", default=["*"], help="folder names or globs, such as 'shapes-*'")
    parser.add_argument("--inputs", type=Path, help="a folder of further sets, with crash folders in unreal/")
    parser.add_argument("--peers", type=Path, help="the folder of minidump-stackwalk and dump_syms")
    parser.add_argument("--states", nargs="+", choices=STATES, default=list(STATES), help="what is at hand")
    parser.add_argument("--only", nargs="+", default=["*"], help="globs of SET/SAMPLE to score")
    parser.add_argument("--names", action="store_true", help="compare names and lines instead of stacks")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="print each wrong answer beside the truth"
    )
    options = parser.parse_args()
    if options.names and not options.peers:
        parser.error("--names needs --peers")

    def wanted(name: str) -> bool:
        # The large PDB is a test of speed, and costs the peer gigabytes.
        return name != "large" and any(fnmatch(name, pattern) for pattern in options.sets)

    with tempfile.TemporaryDirectory() as scratch:
        sets = [*recorded_sets(FIXTURES, wanted)]
        if options.inputs:
            sets += recorded_sets(options.inputs, wanted)
            if wanted("unreal") or wanted("unreal-other-threads"):
                found = unreal_sets(options.inputs / "unreal", Path(scratch))
                sets += [samples for samples in found if samples.samples and wanted(samples.name)]
        sets = [chosen for samples in sets if (chosen := samples.where(options.only)).samples]
        if not sets:
            parser.error(f"no set is named {' or '.join(options.sets)}")
        (print_names if options.names else print_stacks)(sets, options, Path(scratch))


if __name__ == "__main__":
    main()

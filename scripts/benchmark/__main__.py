"""Runs dumpcore beside its peers, on Linux, and prints a Markdown table. Use a release build."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from scripts.benchmark.features import features
from scripts.benchmark.many_dumps import bulk, bulk_unreal, bulk_unreal_folders, whole_report
from scripts.benchmark.measure import HEADER, Bench, Line
from scripts.benchmark.one_dump import full_dump, large_pdb, small_dump
from scripts.benchmark.peers import Peers

ROWS: dict[str, Callable[[Bench], Iterator[Line]]] = {
    "bulk-x64": partial(bulk, name="bulk-x64"),
    "bulk-x86": partial(bulk, name="bulk-x86"),
    "bulk-unreal": bulk_unreal,
    "bulk-unreal-folders": bulk_unreal_folders,
    "report": whole_report,
    "large": large_pdb,
    "full": full_dump,
    "small": small_dump,
    "features": features,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmark", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"default: all of {', '.join(ROWS)}")
    parser.add_argument(
        "--inputs", type=Path, required=True, help="holds bulk-x64, bulk-x86, large, huge and unreal"
    )
    parser.add_argument("--peers", type=Path, required=True, help="the folder of the peers' programs")
    parser.add_argument("--work", type=Path, default=Path("target/benchmark"), help="keeps the copied dumps")
    parser.add_argument("--rounds", type=int, default=5, help="the fastest of this many runs counts")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    parser.add_argument("--seed", type=int, default=0, help="for the inputs of the row `features`")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    bench = Bench(
        options.inputs, options.work, Peers(options.peers), options.rounds, options.clock, options.seed
    )
    print(HEADER)
    for row in options.rows or ROWS:
        for line in ROWS[row](bench):
            print(line, flush=True)


if __name__ == "__main__":
    main()

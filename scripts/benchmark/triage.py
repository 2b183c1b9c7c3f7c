"""Times triage at 10,000 and 100,000 dumps: alike and all different, saved, and on a local cluster."""

import argparse
import struct
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from scripts.benchmark.dumps import multiplied
from scripts.benchmark.measure import Bench, Command
from scripts.benchmark.peers import Peers
from scripts.benchmark.streams import streams
from scripts.fixtures.minidump import EXCEPTION, MODULES

CONTEXT_IN_EXCEPTION, RIP_IN_CONTEXT, CODEVIEW_IN_MODULE = 164, 0xF8, 80
FIRST_CODE, PLACES_A_BUILD = 0x1000, 5000


def all_different(originals: Sequence[Path], count: int, folder: Path) -> Path:
    """Each dump stops at an address of its own, in builds that have no symbols: one bucket a dump."""
    folder.mkdir(parents=True, exist_ok=True)
    for first, original in enumerate(originals):
        data = bytearray(original.read_bytes())
        module, exception = streams(data)[MODULES].offset + 4, streams(data)[EXCEPTION].offset
        (base,) = struct.unpack_from("<Q", data, module)
        (codeview,) = struct.unpack_from("<I", data, module + CODEVIEW_IN_MODULE)
        (context,) = struct.unpack_from("<I", data, exception + CONTEXT_IN_EXCEPTION)
        for index in range(first, count, len(originals)):
            if not (file := folder / f"{index:05}.dmp").exists():
                build, place = divmod(index, PLACES_A_BUILD)
                struct.pack_into("<I", data, codeview + len("RSDS"), build)
                struct.pack_into("<Q", data, context + RIP_IN_CONTEXT, base + FIRST_CODE + place)
                file.write_bytes(data)
    return folder


def show(bench: Bench, forms: dict[str, Command], one: Path, many: Path, count: int) -> None:
    """The forms take turns, and each is compared with the first."""
    # A child's peak memory starts from its parent's, so this process must not read the output.
    command: Command = [
        "sh",
        "-c",
        'exec "$@" > "$0"',
        bench.work / "output",
        sys.executable,
        "-m",
        "dumpcore",
    ]
    runs = bench.best(*([*command, each, *words] for words in forms.values() for each in (one, many)))
    rates = [
        (count - 1) / (large.seconds - small.seconds)
        for small, large in zip(runs[::2], runs[1::2], strict=True)
    ]
    for title, rate, large in zip(forms, rates, runs[1::2], strict=True):
        cells = f"{count:,} | {rate:,.0f} | {rate / rates[0]:.0%} | {large.peak_megabytes:.0f} MB"
        print(f"| {title} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmark.triage", description=__doc__)
    parser.add_argument("source", type=Path, help="the bulk-x64 set")
    parser.add_argument("--counts", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--work", type=Path, default=Path("target/benchmark"), help="keeps 4 GB of copies")
    parser.add_argument("--rounds", type=int, default=3, help="the fastest of this many runs counts")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    parser.add_argument("--workers", type=int, help="also time a local cluster of this many, by the wall")
    options = parser.parse_args()
    bench = Bench(options.source, options.work, Peers(Path()), options.rounds, options.clock)
    originals = sorted(options.source.glob("*.dmp"))
    one = multiplied(originals, 1, options.work / "alike-1")
    table: Command = ["--symbols", options.source]
    rows: Command = [*table, "--format", "jsonl"]
    forms: dict[str, Command] = {"rows": rows, "rows, saved": [*rows, "--save", "run"], "table": table}
    print("| Run | Dumps | A second | Of the first form | Peak memory |\n|---|--:|--:|--:|--:|")
    for count in options.counts:
        alike = multiplied(originals, count, options.work / f"alike-{count}")
        different = all_different(originals, count, options.work / f"different-{count}")
        for name, folder in (("240 stacks", alike), ("no two alike", different)):
            show(bench, {f"{name}: {form}": words for form, words in forms.items()}, one, folder, count)
        if options.workers:
            from distributed import LocalCluster

            with (
                tempfile.TemporaryDirectory() as scratch,
                LocalCluster(  # type: ignore[no-untyped-call]
                    n_workers=options.workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                    local_directory=scratch,
                ) as cluster,
            ):
                words = [*rows, "--cluster", cluster.scheduler_address]
                show(bench, {"240 stacks: rows, on a cluster": words}, one, alike, count)


if __name__ == "__main__":
    main()

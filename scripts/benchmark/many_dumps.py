"""The rows that run over a folder: bulk triage and whole reports."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from scripts.benchmark.dumps import in_folders, multiplied
from scripts.benchmark.measure import Bench, Command, Line, Run, milliseconds

BULK_COUNT, UNREAL_COUNT, REPORT_COUNT, TOOL_COUNT = 10_000, 2_000, 300, 100
LIBRARY = "rust-minidump as a library"


def bulk(bench: Bench, name: str) -> Iterator[Line]:
    source, store = bench.inputs / name, bench.work / f"{name}-store"
    originals = sorted(source.glob("*.dmp"))
    bench.peers.convert(originals, source.glob("*"), store)
    yield from _triage(bench, name, originals, BULK_COUNT, ["--symbols", source], store)


def bulk_unreal(bench: Bench) -> Iterator[Line]:
    yield from _triage(bench, "bulk-unreal", unreal_dumps(bench), UNREAL_COUNT, [], bench.work / "no-symbols")


def bulk_unreal_folders(bench: Bench) -> Iterator[Line]:
    """dumpcore gets each dump in its crash folder, with its XML. The peer reads dumps only."""
    originals = unreal_dumps(bench)
    (ours, _), (theirs, _) = _per_dump(
        bench,
        originals,
        UNREAL_COUNT,
        "bulk-unreal",
        lambda folder: [sys.executable, "-m", "dumpcore", in_folders(folder, originals), "--format", "jsonl"],
        lambda folder: [bench.peers.program("minidump-peer"), "bulk", bench.work / "no-symbols", folder],
    )
    ratio = theirs / ours
    yield Line("bulk-unreal-folders", _rate(ours), LIBRARY, _rate(theirs), ratio, "2 or more", ratio >= 2)


def whole_report(bench: Bench) -> Iterator[Line]:
    (ours, _), (theirs, _) = _per_dump(
        bench,
        unreal_dumps(bench),
        REPORT_COUNT,
        "report",
        lambda folder: [sys.executable, "-m", "scripts.benchmark.probe", "reports", folder],
        lambda folder: [bench.peers.program("minidump-peer"), "report", bench.work / "no-symbols", folder],
        one_core=True,
    )
    yield Line(
        "report",
        milliseconds(ours),
        LIBRARY,
        milliseconds(theirs),
        theirs / ours,
        "2 or more",
        theirs >= 2 * ours,
    )


def unreal_dumps(bench: Bench) -> list[Path]:
    return sorted((bench.inputs / "unreal").rglob("*.dmp"))


def _triage(
    bench: Bench, row: str, originals: list[Path], count: int, options: Command, store: Path
) -> Iterator[Line]:
    (ours, run), (theirs, _) = _per_dump(
        bench,
        originals,
        count,
        row,
        lambda folder: [sys.executable, "-m", "dumpcore", folder, "--format", "jsonl", *options],
        lambda folder: [bench.peers.program("minidump-peer"), "bulk", store, folder],
    )
    rows = [json.loads(line) for line in run.output.splitlines()]
    if len({each["dump_id"] for each in rows if each["ok"] and each["stack_frames"]}) != count:
        raise SystemExit(f"{row}: dumpcore did not walk {count} different dumps")
    yield Line(row, _rate(ours), LIBRARY, _rate(theirs), theirs / ours, "2 or more", theirs >= 2 * ours)
    listing = bench.work / f"{row}.list"
    listing.write_text("\0".join(map(str, sorted((bench.work / row).iterdir())[:TOOL_COUNT])))
    each: Command = ["xargs", "-0", "-a", listing, "-P", str(os.cpu_count()), "-I{}"]
    tool = (
        bench.run([*each, bench.peers.program("minidump-stackwalk"), "--json", "{}", store]).seconds
        / TOOL_COUNT
    )
    yield Line(row, _rate(ours), "minidump-stackwalk, a process per dump", _rate(tool), tool / ours)


def _per_dump(
    bench: Bench,
    originals: list[Path],
    count: int,
    name: str,
    *commands: Callable[[Path], Command],
    one_core: bool = False,
) -> list[tuple[float, Run]]:
    """Each command's seconds a dump, less the time that it takes on one dump, and its run on them all."""
    folders = (
        multiplied(originals, count, bench.work / name),
        multiplied(originals, 1, bench.work / f"{name}-one"),
    )
    runs = bench.best(*(command(folder) for command in commands for folder in folders), one_core=one_core)
    if any(run.output.count(b"\n") != count for run in runs[::2]):
        raise SystemExit(f"{name}: a command did not print a line for each of {count} dumps")
    return [
        ((many.seconds - one.seconds) / (count - 1), many)
        for many, one in zip(runs[::2], runs[1::2], strict=True)
    ]


def _rate(seconds: float) -> str:
    return f"{1 / seconds:,.0f} a second"

"""The rows that time one report: from a large PDB, from a full dump, and as a whole process."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from scripts.benchmark.dumps import with_full_memory
from scripts.benchmark.many_dumps import unreal_dumps
from scripts.benchmark.measure import DUMPCORE, Bench, Line, milliseconds
from scripts.fixtures.model import FIXTURES
from tests import truth

SMALL_DUMP = FIXTURES / "game" / "null_owner.dmp"
FULL_GIGABYTES = 20
PROBE = (sys.executable, "-m", "scripts.benchmark.probe")
PYDANTIC = "import pydantic\nclass Model(pydantic.BaseModel):\n    field: int\nModel(field=1)"


def large_pdb(bench: Bench) -> Iterator[Line]:
    exe, store = bench.inputs / "large" / "large.exe", bench.work / "large-store"
    if not exe.exists():
        raise SystemExit(f"make {exe.parent} with python -m scripts.benchmark.large_pdb")
    (case,) = truth.cases("large/*", bench.inputs)
    frames = [frame for frame in case.crashing_thread.stack_frames if frame.module == exe.name]
    offsets = [frame.module_offset for frame in frames if not frame.inlined]
    (llvm,) = bench.best(["llvm-symbolizer-19", "--relative-address", f"--obj={exe}", *offsets])
    answers = [
        bench.run([*PROBE, "first", bench.clock, case.dump]).output.split(None, 2)
        for _ in range(bench.rounds)
    ]
    seconds, megabytes = (
        min(float(answer[0]) for answer in answers),
        max(float(answer[1]) for answer in answers),
    )
    report = json.loads(answers[0][2])
    lines = [frame["line"] for frame in report["threads"][report["crashing_thread"]]["stack_frames"]]
    if lines[: len(frames)] != [frame.line for frame in frames]:
        raise SystemExit("large: dumpcore's stack is not the true one")
    ratio, time, memory = llvm.seconds / seconds, milliseconds(seconds), f"{megabytes:.0f} MB more"
    yield Line("large", time, "llvm-symbolizer", milliseconds(llvm.seconds), ratio, "5 or more", ratio >= 5)
    peak = llvm.peak_megabytes
    yield Line(
        "large", memory, "llvm-symbolizer", f"{peak:.0f} MB", peak / megabytes, "under 50 MB", megabytes < 50
    )
    convert = bench.run([bench.peers.program("dump_syms"), "--inlines", "-s", store, exe])
    walk = bench.run([bench.peers.program("minidump-stackwalk"), "--json", case.dump, store])
    shutil.rmtree(store)
    both = convert.seconds + walk.seconds
    figure = f"{milliseconds(both)}, {max(convert.peak_megabytes, walk.peak_megabytes):,.0f} MB"
    yield Line("large", time, "dump_syms, then minidump-stackwalk", figure, both / seconds)


def full_dump(bench: Bench) -> Iterator[Line]:
    def report(dump: Path, symbols: Path) -> tuple[float, object]:
        answers = (
            bench.run([*PROBE, "repeat", bench.clock, symbols, dump]).output for _ in range(bench.rounds)
        )
        seconds, text = min((float(seconds), text) for seconds, text in (it.split(None, 1) for it in answers))
        return seconds, [thread["stack_frames"] for thread in json.loads(text)["threads"]]

    crashes = [("the demo game", SMALL_DUMP), *(("Unreal", dump) for dump in unreal_dumps(bench)[-1:])]
    for name, original in crashes:
        full = with_full_memory(original, FULL_GIGABYTES, bench.work / "full" / "full.dmp")
        (large, stacks), (small, true_stacks) = (
            report(dump, original.parent) for dump in (full, Path(shutil.copy(original, full.parent)))
        )
        shutil.rmtree(full.parent)
        if stacks != true_stacks:
            raise SystemExit(f"full: the stacks of {name} differ between its two dumps")
        row, ratio = f"full, {FULL_GIGABYTES} GB, {name}", large / small
        yield Line(
            row, milliseconds(large), "its small dump", milliseconds(small), ratio, "2 or less", ratio <= 2
        )


def small_dump(bench: Bench) -> Iterator[Line]:
    store = bench.work / "small-store"
    bench.peers.convert([SMALL_DUMP], SMALL_DUMP.parent.iterdir(), store)
    ours, python, tool = (
        run.seconds
        for run in bench.best(
            [*DUMPCORE, "analyze", "--json", SMALL_DUMP],
            [sys.executable, "-c", PYDANTIC],
            [bench.peers.program("minidump-stackwalk"), "--json", SMALL_DUMP, store],
        )
    )
    beside = "Python with one pydantic model"
    yield Line(
        "small",
        milliseconds(ours),
        beside,
        milliseconds(python),
        ours / python,
        "2 or less",
        ours <= 2 * python,
    )
    yield Line("small", milliseconds(ours), "minidump-stackwalk", milliseconds(tool), ours / tool)

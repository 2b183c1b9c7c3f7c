"""Each feature through the library, the command line and MCP, on a large input beside a smaller one."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import psutil
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from dumpcore import Analyzer
from scripts.benchmark.dumps import with_full_memory
from scripts.benchmark.measure import DUMPCORE, Bench, Line, milliseconds
from scripts.benchmark.one_dump import FULL_GIGABYTES, SMALL_DUMP
from scripts.benchmark.probe import CLOCKS
from scripts.benchmark.sizes import GAME, add_modules, add_threads, make_builds, restamped

FEATURES = ("report", "variables", "triage")
MOST_ROUNDS = 3
DUMPS_A_BUILD = 40
# Ten times the job, with room for noise.
MOST_GROWTH = 13

# Gives the seconds that a feature takes on a dump or a folder.
Timer = Callable[[str, Path], float]


@dataclass(frozen=True)
class Input:
    """`write` makes it anew at a path, so that no cache has seen it."""

    name: str
    symbols: Path
    write: Callable[[Path], object]
    features: tuple[str, ...] = FEATURES


def features(bench: Bench) -> Iterator[Line]:
    chance = Random(bench.seed)
    bench.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        folder = Path(scratch).resolve()
        small = _dump("a 20 KB dump", SMALL_DUMP, chance)
        times = {small: _measure(bench, small, folder)}
        for large, smaller in _pairs(bench, small, chance, folder):
            times |= {each: _measure(bench, each, folder) for each in (large, smaller) if each not in times}
            for what, seconds in times[large].items():
                beside = times[smaller][what]
                figures = (milliseconds(seconds), smaller.name, milliseconds(beside), seconds / beside)
                holds = seconds <= MOST_GROWTH * beside
                yield Line(f"{what}, {large.name}", *figures, f"{MOST_GROWTH} or less", holds)


def _pairs(bench: Bench, small: Input, chance: Random, folder: Path) -> Iterator[tuple[Input, Input]]:
    def grown(count: int, what: str, grow: Callable[[bytearray, int, Random], None]) -> Input:
        data = bytearray(SMALL_DUMP.read_bytes())
        grow(data, count, chance)
        return Input(f"{count:,} {what}", GAME, lambda out: out.write_bytes(restamped(bytes(data), chance)))

    def full(out: Path) -> None:
        small.write(out)
        with_full_memory(out, FULL_GIGABYTES, out)

    def mixed(builds: int) -> Input:
        symbols, crashes = folder / f"builds-{builds}", sorted(GAME.glob("*.dmp"))
        of_build = make_builds(builds, symbols)

        def write(out: Path) -> None:
            out.mkdir()
            for index in range(builds * DUMPS_A_BUILD):
                dump = of_build(chance.choice(crashes), chance.randrange(builds))
                (out / f"{index}.dmp").write_bytes(restamped(dump, chance))

        return Input(f"{builds * DUMPS_A_BUILD:,} dumps of {builds} builds", symbols, write, ("triage",))

    yield grown(2000, "threads", add_threads), grown(200, "threads", add_threads)
    yield grown(1500, "modules", add_modules), grown(150, "modules", add_modules)
    yield Input(f"a {FULL_GIGABYTES} GB dump", GAME, full), small
    yield mixed(50), mixed(5)
    if not (pdb := bench.inputs / "huge" / "large.pdb").exists():
        raise SystemExit(f"make {pdb.parent} with python -m scripts.benchmark.large_pdb --units 620")
    yield _dump(f"a {pdb.stat().st_size / 1e9:.1f} GB PDB", pdb.with_name("crash.dmp"), chance), small


def _dump(name: str, dump: Path, chance: Random) -> Input:
    return Input(
        name, dump.parent.resolve(), lambda out: out.write_bytes(restamped(dump.read_bytes(), chance))
    )


def _measure(bench: Bench, given: Input, folder: Path) -> dict[str, float]:
    """The fastest round of each feature through each front."""
    times: dict[str, list[float]] = {}
    with _server(bench, given.symbols, folder) as server:
        fronts: dict[str, Timer] = {
            "library": partial(_library, bench, Analyzer(given.symbols)),
            "command": partial(_command, bench, given.symbols),
            "MCP": server,
        }
        for feature in given.features * min(bench.rounds, MOST_ROUNDS):
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                given.write(path := Path(scratch, "input" if given.features == ("triage",) else "input.dmp"))
                for front, timer in fronts.items():
                    times.setdefault(f"{feature}, {front}", []).append(timer(feature, path))
    return {what: min(seconds) for what, seconds in times.items()}


def _library(bench: Bench, analyzer: Analyzer, feature: str, path: Path) -> float:
    started = CLOCKS[bench.clock]()
    if feature == "triage":
        is_named = all(any(frame.file for frame in row.stack_frames) for row in analyzer.triage(path))
    else:
        report = analyzer.analyze(path, variables=feature == "variables")
        report.model_dump_json()
        is_named = report.symbol_quality == "good"
    if not is_named:
        raise SystemExit(f"features: the {feature} of {path} lacks names")
    return CLOCKS[bench.clock]() - started


def _command(bench: Bench, symbols: Path, feature: str, path: Path) -> float:
    words = {
        "report": ["analyze", "--json"],
        "variables": ["analyze", "--json", "--variables"],
        "triage": ["triage"],
    }
    return bench.run([*DUMPCORE, *words[feature], path, "--symbols", symbols]).seconds


@contextmanager
def _server(bench: Bench, symbols: Path, folder: Path) -> Iterator[Timer]:
    words = ["-m", "dumpcore", "serve", "--symbols", str(symbols), "--workspace", str(folder)]
    environment = os.environ | {"DUMPCORE_HOME": str(folder / "home")}
    client = Client(StdioServerParameters(command=sys.executable, args=words, env=environment))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        (server,) = psutil.Process().children()
        # Linux numbers the clock of a process's processor time so.
        clock = time.CLOCK_MONOTONIC if bench.clock == "wall" else ~server.pid << 3 | 2

        def call(tool: str, **arguments: object) -> Any:
            answer = portal.call(client.call_tool, tool, arguments)
            if answer.is_error:
                raise SystemExit(f"features: {tool} failed: {answer.content}")
            return answer.structured_content

        def timer(feature: str, path: Path) -> float:
            started = time.clock_gettime(clock)
            if feature == "triage":
                call("triage_dumps", paths=[str(path)])
            else:
                dump_id = call("analyze_dump", dump_path=str(path))["dump_id"]
                if feature == "variables":
                    call("get_frame_variables", dump_id=dump_id)
            return time.clock_gettime(clock) - started

        yield timer

"""The MCP server's warm calls beside a tool that does nothing, and code search beside ripgrep.

python -m scripts.benchmark.server calls [DUMP] [--source-root DIR]
python -m scripts.benchmark.server search FOLDER [--files 50000]
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import anyio
from cyclopts import App
from mcp import Client, StdioServerParameters

from dumpcore.sources.search import search as search_tree
from scripts.benchmark.measure import HEADER, Line, milliseconds

app = App(help=__doc__)

_NO_OP = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("nothing", log_level="WARNING")
@server.tool()
def nothing() -> str:
    return ""
server.run("stdio")
"""
_TOOLS = (
    *("analyze_dump", "get_exception_info", "get_stack_trace"),
    *("get_thread_list", "get_module_list", "get_source_context"),
)


@app.command
def calls(
    dump: Path = Path("fixtures/game/null_owner.dmp"),
    source_root: Path = Path("fixtures/src"),
    rounds: int = 200,
) -> None:
    """The median round trip over stdio. The tools take turns."""
    with tempfile.TemporaryDirectory() as home:
        times = anyio.run(_round_trips, dump.resolve(), source_root.resolve(), rounds, home)
    floor = statistics.median(times.pop("nothing"))
    print(HEADER)
    for tool, seconds in times.items():
        print(_line(tool, statistics.median(seconds), "A no-op tool", floor, 5))


async def _round_trips(dump: Path, source_root: Path, rounds: int, home: str) -> dict[str, list[float]]:
    def client(*arguments: str) -> Client:
        environment = os.environ | {"DUMPCORE_HOME": home}
        return Client(StdioServerParameters(command=sys.executable, args=list(arguments), env=environment))

    times = defaultdict(list)
    async with client("-m", "dumpcore", "serve") as ours, client("-c", _NO_OP) as idle:
        first = await ours.call_tool(
            "analyze_dump", {"dump_path": str(dump), "source_root": str(source_root)}
        )
        if first.is_error:
            sys.exit(str(first.content))
        known = {"dump_id": first.structured_content["dump_id"]}
        turns: list[tuple[Client, str, dict[str, Any]]] = [(ours, tool, known) for tool in _TOOLS]
        turns.append((ours, "analyze_dump", {"dump_path": str(dump)}))
        for server, tool, arguments in [(idle, "nothing", {}), *turns] * rounds:
            started = time.perf_counter()
            if not (await server.call_tool(tool, arguments)).is_error:
                times[tool + " by path" * ("dump_path" in arguments)].append(time.perf_counter() - started)
    return times


@app.command
def search(folder: Path, files: int = 50_000, rounds: int = 7) -> None:
    """The fastest search for a rare and a common word. A `folder` that is not there is filled with C++."""
    if not folder.exists():
        _fill(folder, files)
    print(HEADER)
    for query in ("Actor4242_", "return"):
        ours, theirs = [], []
        for _ in range(rounds):
            started = time.perf_counter()
            total = search_tree(folder.resolve(), query).total
            between = time.perf_counter()
            counts = subprocess.run(["rg", "-FcI", query, folder], capture_output=True, check=False).stdout
            theirs.append(time.perf_counter() - between)
            ours.append(between - started)
            if total != sum(map(int, counts.split())):
                sys.exit(f"ripgrep finds another number of lines with {query} than {total}")
        print(_line(f"Search, {total:,} matches", min(ours), "`rg --count`", min(theirs), 1.5))


def _fill(folder: Path, files: int) -> None:
    chance = random.Random(0)
    for number in range(files):
        file = folder / f"Module{number % 50}" / f"Part{number % 1000}" / f"File{number}.cpp"
        file.parent.mkdir(parents=True, exist_ok=True)
        names = [f"Actor{chance.randrange(files)}_{index}" for index in range(chance.randrange(10, 80))]
        body = "(World& world) {\n    world.Tick(0.016f);\n    return world.frame;\n}\n\n"
        file.write_text("".join(f"int {name}{body}" for name in names))


def _line(row: str, ours: float, beside: str, theirs: float, most: float) -> Line:
    ratio = ours / theirs
    return Line(row, milliseconds(ours), beside, milliseconds(theirs), ratio, f"under {most}", ratio < most)


if __name__ == "__main__":
    app()

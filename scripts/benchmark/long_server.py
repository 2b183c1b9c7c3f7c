"""A server's memory and open files as it analyses many dumps of many builds.

python -m scripts.benchmark.long_server [--dumps 10000] [--builds 500]
"""

import os
import random
import sys
import tempfile
from pathlib import Path

import anyio
import cyclopts
import psutil
from mcp import Client, StdioServerParameters

from scripts.benchmark.sizes import GAME, make_builds, restamped


def main(*, dumps: int = 10_000, builds: int = 500) -> None:
    """Print them after each tenth of the dumps. The builds come in random order."""
    with tempfile.TemporaryDirectory() as folder:
        anyio.run(_serve, Path(folder), dumps, builds)


async def _serve(folder: Path, dumps: int, builds: int) -> None:
    of_build = make_builds(builds, folder / "builds")
    (folder / "dumps").mkdir()
    words = ["-m", "dumpcore", "serve", "--symbols", str(folder / "builds")]
    environment = os.environ | {"DUMPCORE_HOME": str(folder / "home")}
    chooser, crashes = random.Random(0), sorted(GAME.glob("*.dmp"))
    async with Client(StdioServerParameters(command=sys.executable, args=words, env=environment)) as client:
        (server,) = psutil.Process().children()
        print("| Dumps | Resident MB | Open files | Threads |\n|---|---|---|---|")
        for index in range(1, dumps + 1):
            content = of_build(chooser.choice(crashes), chooser.randrange(builds))
            (dump := folder / f"dumps/{index}.dmp").write_bytes(restamped(content, chooser))
            answer = await client.call_tool("analyze_dump", {"dump_path": str(dump)})
            if answer.is_error or answer.structured_content["symbol_quality"] != "good":
                sys.exit(f"Dump {index} was not named: {answer.structured_content}")
            if index % 10 == 0:
                await client.call_tool(
                    "get_frame_variables", {"dump_id": answer.structured_content["dump_id"]}
                )
            dump.unlink()
            if index % max(dumps // 10, 1) == 0:
                memory = server.memory_info().rss >> 20
                print(f"| {index} | {memory} | {server.num_fds()} | {server.num_threads()} |", flush=True)


if __name__ == "__main__":
    cyclopts.run(main)

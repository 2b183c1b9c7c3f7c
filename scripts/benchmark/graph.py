"""The debugging graph's search quality and speed.

python -m scripts.benchmark.graph quality [--problems 10000] [--misses]
python -m scripts.benchmark.graph speed [--problems 100000]
python -m scripts.benchmark.graph start [--problems 100000] [--rounds 9]
"""

import json
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import anyio
import psutil
from cyclopts import App
from mcp import Client, StdioServerParameters

from dumpcore.graph import Graph
from scripts.benchmark.graph_problems import labelled, look_alikes

app = App(help=__doc__)


@contextmanager
def filled(problems: Sequence[str], solutions: bool = False) -> Iterator[Graph]:
    """A graph of these problems in a folder of its own, which is the workspace of any server started."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, DEBUG_DATA_DIR=folder):
        nodes = [{"id": f"p{n}", "type": "problem", "content": text} for n, text in enumerate(problems)]
        solved = range(len(problems) if solutions else 0)
        nodes += [{"id": f"s{n}", "type": "solution", "content": f"Guard case {n}"} for n in solved]
        edges = [{"id": f"e{n}", "type": "solves", "from": f"s{n}", "to": f"p{n}"} for n in solved]
        for name, lines in (("nodes", nodes), ("edges", edges)):
            Path(folder, f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
        graph = Graph()
        started = time.perf_counter()
        graph.import_folder(folder)
        print(f"{len(problems):,} problems, imported in {time.perf_counter() - started:.1f} s")
        yield graph


def overlap_ranking(problems: Sequence[str], split: Callable[[str], list[str]]) -> Callable[[str], list[str]]:
    """The five problems with the highest Jaccard index of words."""
    sets = [(problem, set(split(problem.lower()))) for problem in problems]

    def best(query: str) -> list[str]:
        asked = set(split(query.lower()))
        scores = ((len(asked & held) / len(asked | held), problem) for problem, held in sets if asked & held)
        return [problem for _, problem in sorted(scores, reverse=True)[:5]]

    return best


@app.command
def quality(problems: int = 10_000, misses: bool = False) -> None:
    """How often a paraphrase has its problem in the top 5, under default settings."""
    sets = {name: labelled(name) for name in sorted({pair.part for pair in labelled()})}
    # The labelled problems are the oldest, which loses them every tie.
    texts = [pair.problem for pair in labelled()]
    texts += look_alikes(problems - len(texts))
    with filled(texts) as graph:

        def ours(query: str) -> list[str]:
            return [match.content for match in graph.search(query, 5)]

        def without_thesaurus(query: str) -> list[str]:
            with mock.patch("dumpcore.graph.query.senses", return_value=[]):
                return ours(query)

        rankings = {
            "dumpcore": ours,
            "  without its thesaurus": without_thesaurus,
            "word overlap": overlap_ranking(texts, re.compile(r"\w+").findall),
            "  with character pairs": overlap_ranking(texts, _words_and_pairs),
        }
        for part, pairs in sets.items():
            print(part)
            for name, rank in rankings.items():
                missed = [pair for pair in pairs if pair.problem not in rank(pair.query)]
                shares = []
                for language, ascii_only in (
                    ("English", {True}),
                    ("Japanese", {False}),
                    ("all", {True, False}),
                ):
                    total, lost = (
                        sum(p.query.isascii() in ascii_only for p in each) for each in (pairs, missed)
                    )
                    shares.append(f"{language} {total - lost}/{total} ({1 - lost / total:.0%})")
                print(f"  {name:26}{'   '.join(shares)}")
                if misses and rank is ours:
                    print(*(f"    {pair.query} -> {pair.problem}" for pair in missed), sep="\n")


def _words_and_pairs(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text) + re.findall(r"(?=([^\x00-\x7f]{2}))", text)


@app.command
def speed(problems: int = 100_000) -> None:
    """Round trips over stdio, on an empty graph and on one whose problems have a solution each."""
    texts = look_alikes(problems + 100)
    for count in (0, problems):
        with filled(texts[:count], solutions=True):
            anyio.run(_round_trips, texts[problems:])


async def _round_trips(new_problems: Sequence[str]) -> None:
    def similar(text: str) -> dict[str, Any]:
        return {"action": "query", "queryType": "similar-problems", "parameters": {"pattern": text}}

    calls = {
        "create a problem": [{"action": "create", "nodeType": "problem", "content": t} for t in new_problems],
        "search, paraphrases": [similar(pair.query) for pair in labelled()],
        "search, common words": [similar(text) for text in new_problems],
        "recent activity": [{"action": "query", "queryType": "recent-activity"}] * 20,
    }
    async with Client(_server()) as client:
        await client.list_tools()
        for name, batch in calls.items():
            times = []
            for arguments in batch:
                started = time.perf_counter()
                result = await client.call_tool("debug_thinking", arguments)
                times.append((time.perf_counter() - started) * 1000)
                if result.is_error:
                    sys.exit(str(result.content))
            tail = statistics.quantiles(times, n=20)[-1]
            print(f"  {name:24}{statistics.median(times):7.1f} ms median {tail:7.1f} ms 95th percentile")


@app.command
def start(problems: int = 100_000, rounds: int = 9) -> None:
    """The server's processor time until it lists its tools, on an empty graph and a full one by turns."""
    with ExitStack() as graphs:
        servers = {}
        for count in (0, problems):
            graphs.enter_context(filled(look_alikes(count), solutions=True))
            servers[count] = _server()
        turns = [[anyio.run(_start_seconds, each) for each in servers.values()] for _ in range(rounds)]
    for count, times in zip(servers, zip(*turns, strict=True), strict=True):
        spread = f"from {min(times):.2f} to {max(times):.2f}"
        print(f"{count:9,} problems: {statistics.median(times):.2f} s median, {spread}")


async def _start_seconds(server: StdioServerParameters) -> float:
    async with Client(server) as client:
        await client.list_tools()
        (process,) = psutil.Process().children()
        return float(sum(process.cpu_times()[:2]))


def _server() -> StdioServerParameters:
    """A server on the graph that was last filled."""
    return StdioServerParameters(
        command=sys.executable, args=["-m", "dumpcore", "serve"], env=dict(os.environ)
    )


if __name__ == "__main__":
    app()

"""Compares dumpcore's names, lines and inlined calls with llvm-symbolizer's and dump_syms'."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from dumpcore import Analyzer
from scripts.benchmark.peers import Peers
from tests import truth


class Call(NamedTuple):
    function: str
    file: str
    line: int | None


Places = dict[tuple[str, str, bool], list[Call]]
"""The calls at a module's offset, innermost first. The flag is set where a thread stopped there."""


def compare_names(
    folder: Path, peers: Peers, store: Path, show: Callable[[str], None] | None
) -> Counter[str]:
    """Counts distinct places. The truth files hold llvm-symbolizer's answers, and `store` dump_syms'."""
    analyzer = Analyzer(symbols=[folder], cdb="never")
    llvm: Places = {}
    breakpad: Places = {}
    ours: Places = {}
    for case in truth.cases(f"{folder.name}/*", folder.parent):
        llvm |= _places(case.threads)
        ours |= _places(analyzer.analyze(case.dump).threads)
        breakpad |= _peer_places(peers.stackwalk(case.dump, store))
    counts: Counter[str] = Counter()
    for place in sorted(llvm.keys() & breakpad.keys() & ours.keys()):
        if not llvm[place][-1].line:
            continue
        if _agree(llvm[place], breakpad[place]):
            outcome = "same" if ours[place] == llvm[place] else "different"
        elif _agree(ours[place], breakpad[place]):
            outcome = "as dump_syms"
        else:
            outcome = "as llvm-symbolizer" if ours[place] == llvm[place] else "as neither"
        counts[outcome] += 1
        if show and outcome in ("different", "as neither"):
            answers = {"dumpcore": ours, "llvm-symbolizer": llvm, "dump_syms": breakpad}
            lines = (f"  {name:<16}{[*map(tuple, places[place])]}" for name, places in answers.items())
            show("\n".join([f"{folder.name}: {place[0]}+{place[1]} ({outcome})", *lines]))
    return counts


def _call(function: str | None, file: str | None, line: int | None) -> Call:
    return Call(function or "", PureWindowsPath(file or "").name.lower(), line or None)


def _places(threads: Iterable[Any]) -> Places:
    places: Places = {}
    for thread in threads:
        calls, stopped = [], True
        for frame in thread.stack_frames:
            calls.append(_call(frame.function, frame.file, frame.line))
            if not frame.inlined:
                if frame.module:
                    places[frame.module, frame.module_offset, stopped] = calls
                calls, stopped = [], False
    return places


def _peer_places(report: Any) -> Places:
    return {
        (frame["module"], hex(int(frame["module_offset"], 16) + (frame["frame"] > 0)), frame["frame"] == 0): [
            _call(call["function"], call["file"], call["line"]) for call in [*(frame["inlines"] or ()), frame]
        ]
        for thread in report["threads"]
        for frame in thread["frames"]
        if frame["module"]
    }


def _agree(calls: list[Call], breakpad: list[Call]) -> bool:
    """dump_syms adds parameter lists, and spaces template arguments in its own way."""
    return len(calls) == len(breakpad) and all(
        call.function.replace(" ", "") in other.function.replace(" ", "") and call[1:] == other[1:]
        for call, other in zip(calls, breakpad, strict=True)
    )

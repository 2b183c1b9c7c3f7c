"""Scores dumpcore's and minidump-stackwalk's stacks on one set, with one choice of files at hand."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from dumpcore import Analyzer
from dumpcore.report import Report
from scripts.accuracy.samples import Sample, SampleSet
from scripts.benchmark.peers import Peers
from scripts.fixtures.wine import system_folder
from tests import truth

PROGRAM_FILES = (".exe", ".dll", ".pyd", ".pdb")
STATES = {"all": PROGRAM_FILES, "program": PROGRAM_FILES, "pdb": (".pdb",), "system": (), "nothing": ()}
"""The program's files that are at hand. `all` and `system` have the system's DLLs too."""


@dataclass
class Score:
    wrong_frames: int = 0
    true_frames: int = 0
    exact_stacks: int = 0
    stacks: int = 0

    def add(self, true: list[int], found: list[int]) -> None:
        self.wrong_frames += truth.differences(true, found)
        self.true_frames += len(true)
        self.exact_stacks += true == found
        self.stacks += 1

    def __str__(self) -> str:
        return f"{100 * self.wrong_frames / self.true_frames:.1f} | {self.exact_stacks}/{self.stacks}"


def stage(samples: SampleSet, state: str, scratch: Path) -> list[Path]:
    """The folders that hold what is at hand in `state`."""
    folder = scratch / "files"
    folder.mkdir(parents=True)
    for file in samples.folder.iterdir() if samples.folder else ():
        if file.suffix in STATES[state]:
            shutil.copy(file, folder)
    return [folder, system_folder(samples.arch)] if state in ("all", "system") else [folder]


def score_dumpcore(samples: SampleSet, folders: list[Path], show: Callable[[str], None] | None) -> Score:
    analyzer, score = Analyzer(symbols=folders, cdb="never"), Score()
    for sample in samples.samples:
        # As bytes, so that the files beside the dump are not at hand.
        report = analyzer.analyze(sample.dump.read_bytes())
        walked = {thread.os_thread_id: truth.unfolded(thread) for thread in report.threads}
        for thread, true in sample.stacks.items():
            found = _judged(sample, thread, walked.get(thread, []))
            score.add(true, found)
            if show and found != true:
                show(f"{samples.name}/{sample.name}, thread {thread}")
                show(_side_by_side(true, found, report, thread))
    return score


def score_peer(samples: SampleSet, folders: list[Path], peers: Peers, store: Path) -> Score:
    score = Score()
    convert_set(samples, folders, peers, store)
    for sample in samples.samples:
        # It prints a caller's address less one.
        walked = {
            thread["thread_id"]: [
                int(frame["offset"], 16) + (frame["frame"] > 0) for frame in thread["frames"]
            ]
            for thread in peers.stackwalk(sample.dump, store)["threads"]
        }
        for thread, true in sample.stacks.items():
            score.add(true, _judged(sample, thread, walked.get(thread, [])))
    return score


def convert_set(samples: SampleSet, folders: list[Path], peers: Peers, store: Path) -> None:
    files = [file for folder in folders for file in folder.iterdir()]
    peers.convert((sample.dump for sample in samples.samples if files), files, store)


def _judged(sample: Sample, thread: int, found: list[int]) -> list[int]:
    """Without the frames above the truth's first, where the truth leaves those out."""
    if thread != sample.open_top:
        return found
    true = sample.stacks[thread]
    if not found or found[0] == true[0]:
        return found
    return found[SequenceMatcher(None, true, found, False).get_matching_blocks()[0].b :]


def _side_by_side(true: list[int], found: list[int], report: Report, thread_id: int) -> str:
    """A line for each frame: `-` marks a missed one and `+` an invented one."""
    thread = next(thread for thread in report.threads if thread.os_thread_id == thread_id)
    frames = {int(frame.address, 16): frame for frame in thread.stack_frames}

    def line(mark: str, address: int) -> str:
        module = next((it for it in report.modules if 0 <= address - int(it.base, 16) < it.size), None)
        place = f"{module.module}+{address - int(module.base, 16):#x}" if module else hex(address)
        frame = frames.get(address) if mark != "-" else None
        note = f"{frame.trust:<14}{frame.function or ''}" if frame else ""
        return f"  {mark} {place:<48} {note}".rstrip()

    lines = []
    for tag, start, end, found_start, found_end in SequenceMatcher(None, true, found, False).get_opcodes():
        lines += [line(" " if tag == "equal" else "-", address) for address in true[start:end]]
        lines += [line("+", address) for address in found[found_start:found_end] if tag != "equal"]
    return "\n".join([*lines, f"    ended: {thread.walk_end}"])

"""Dumps whose true stacks are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

from dumpcore.report import Thread
from scripts.fixtures.model import Arch
from tests import truth

# One stack overflow has more frames than a whole set of other dumps, and would decide the rate alone.
DEEPEST_STACK = 256


@dataclass(frozen=True)
class Sample:
    """`stacks` holds each judged thread's addresses by its id. `open_top` names a thread whose truth leaves
    out the frames that reported the crash."""

    name: str
    dump: Path
    stacks: dict[int, list[int]]
    open_top: int | None = None


@dataclass(frozen=True)
class SampleSet:
    """`folder` holds the program's binaries and PDBs, where there are any."""

    name: str
    samples: list[Sample]
    arch: Arch = "x64"
    folder: Path | None = None

    def where(self, patterns: list[str], match: bool = True) -> SampleSet:
        """The samples whose "set/name" fits one of the globs, or else those that fit none."""

        def fits(sample: Sample) -> bool:
            return any(fnmatch(f"{self.name}/{sample.name}", pattern) for pattern in patterns)

        return replace(self, samples=[sample for sample in self.samples if fits(sample) == match])


def _is_sound(thread: Thread) -> bool:
    """Wine's unwinder takes a jump after a call for an epilog, and then finds callers in no module."""
    return all(frame.module for frame in thread.stack_frames[1:])


def recorded_sets(root: Path, wanted: Callable[[str], bool]) -> Iterator[SampleSet]:
    """A set for each folder in `root` that has truth files, as scripts.fixtures writes them."""
    for folder in sorted({file.parent for file in root.glob("*/*.truth.json") if wanted(file.parent.name)}):
        cases = truth.cases(f"{folder.name}/*", root)
        samples = []
        for case in cases:
            stacks = {it.os_thread_id: truth.addresses(it) for it in case.threads if _is_sound(it)}
            judged = {thread: stack for thread, stack in stacks.items() if len(stack) <= DEEPEST_STACK}
            samples.append(Sample(case.dump.stem, case.dump, judged))
        yield SampleSet(folder.name, samples, cases[0].truth["arch"], folder)

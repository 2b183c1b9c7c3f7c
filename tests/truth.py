"""The fixtures' dumps and what is true of them. docs/fixtures.md says where the truth comes from."""

import json
import shutil
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

FIXTURES = Path(__file__).parent.parent / "fixtures"
SUFFIXES = {"dump": (), "pdb": (".pdb",), "binaries": (".exe", ".dll"), "all": (".pdb", ".exe", ".dll")}


@dataclass(frozen=True)
class TrueFrame:
    """Has the fields of a report's Frame. System frames have no function, file or line."""

    address: str
    module: str | None
    module_offset: str | None
    function: str | None = None
    file: str | None = None
    line: int | None = None
    inlined: bool = False


@dataclass(frozen=True)
class TrueThread:
    """A crashed thread's `stack_frames` start at the fault; `handler_frames` start where the thread waits."""

    os_thread_id: int
    name: str | None
    cpu_user_time_seconds: float
    cpu_kernel_time_seconds: float
    stack_frames: list[TrueFrame]
    handler_frames: list[TrueFrame] | None


@dataclass(frozen=True)
class Case:
    """One dump. Parametrize with `ids=str`."""

    dump: Path
    truth_file: Path

    def __str__(self):
        return f"{self.truth_file.parent.name}/{self.dump.stem}"

    @property
    def folder(self):
        return self.dump.parent

    @cached_property
    def truth(self):
        """The whole file: arch, dump_type, exception, crashing_thread, unloaded_modules, expected, values."""
        return json.loads(self.truth_file.read_text(encoding="utf-8"))

    @property
    def expected(self):
        return self.truth["expected"]

    @cached_property
    def threads(self):
        """In the dump's order."""
        return [
            TrueThread(
                thread["os_thread_id"],
                thread["name"],
                thread["cpu_user_time_seconds"],
                thread["cpu_kernel_time_seconds"],
                self._frames(thread["stack"]),
                thread["stack_from_thread_context"] and self._frames(thread["stack_from_thread_context"]),
            )
            for thread in self.truth["threads"]
        ]

    @property
    def crashing_thread(self):
        index = self.truth["crashing_thread"]
        return None if index is None else self.threads[index]

    def copy(self, folder, files="all"):
        """The case in `folder`, with `files` beside it: "dump" (none), "pdb", "binaries" or "all"."""
        folder.mkdir(parents=True, exist_ok=True)
        for file in self.folder.iterdir():
            if file.suffix in SUFFIXES[files]:
                shutil.copyfile(file, folder / file.name)
        return replace(self, dump=shutil.copyfile(self.dump, folder / self.dump.name))

    def score(self, report):
        """Wrong frames and true frames, over all threads."""
        reported = {thread.os_thread_id: thread for thread in report.threads}
        wrong = sum(wrong_frames(true, reported[true.os_thread_id]) for true in self.threads)
        return wrong, sum(len(addresses(true)) for true in self.threads)

    def _frames(self, stack):
        return [
            TrueFrame(
                place["address"], place["module"], place["module_offset"], **call, inlined=remaining > 0
            )
            for place in map(self.truth["places"].__getitem__, stack)
            for remaining, call in reversed([*enumerate(reversed(place["calls"] or [{}]))])
        ]


def cases(pattern="*/*", root=FIXTURES):
    """The cases whose "build/name" matches a glob, such as "shapes-*/*"."""
    files = sorted(Path(root).glob(f"{pattern}.truth.json"))
    return [Case(file.with_name(file.name.replace(".truth.json", ".dmp")), file) for file in files]


def case(name):
    """One case, such as "game/null_owner"."""
    (found,) = cases(name)
    return found


def addresses(thread):
    """The address of each physical frame of a true or a reported thread."""
    return [int(frame.address, 16) for frame in thread.stack_frames if not frame.inlined]


def wrong_frames(true, reported):
    """How many physical frames a report's thread misses, plus how many it invents."""
    return differences(addresses(true), unfolded(reported))


def differences(expected, found):
    """How many addresses must be added to or taken from `found` to give `expected`."""
    if expected == found:
        return 0
    matched = sum(block.size for block in SequenceMatcher(None, expected, found, False).get_matching_blocks())
    return len(expected) + len(found) - 2 * matched


def unfolded(thread):
    """A reported thread's physical addresses, with each folded cycle written out again."""
    folds = {fold.before_index: fold for fold in thread.folds or ()}
    found = []
    for frame in thread.stack_frames:
        if (fold := folds.get(frame.index)) and fold.cycle_length:
            for _ in range(fold.omitted):
                found.append(found[-fold.cycle_length])
        if not frame.inlined:
            found.append(int(frame.address, 16))
    return found

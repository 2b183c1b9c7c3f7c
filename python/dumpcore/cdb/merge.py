"""Merges cdb's stack into dumpcore's, by address. What dumpcore knows exactly is never overruled."""

from collections.abc import Sequence

from dumpcore.cdb.transcript import CdbFrame
from dumpcore.report import Frame, Module, Thread

# A physical frame, last, after the calls that are inlined into it.
_Group = list[Frame]


def merge(thread: Thread, theirs: Sequence[CdbFrame], modules: Sequence[Module]) -> int:
    """Returns how many physical frames cdb named or added."""
    ours = _groups(thread.stack_frames)
    fold_starts = {frame.index: group for group in ours for frame in group[:1]}
    # A folded stack has gaps, which cdb's frames would seem to fill.
    groups = ours if thread.folds else _rewalk(ours, theirs, modules, thread.walk_end == "thread_start")
    by_address = {frame.address: frame for frame in reversed(theirs)}
    for group in groups:
        if group[-1].function is None and (frame := by_address.get(_address(group))) and frame.calls:
            _name(group, frame)
    thread.stack_frames = [frame for group in groups for frame in group]
    for index, each in enumerate(thread.stack_frames):
        each.index = index
    for fold in thread.folds or ():
        if start := fold_starts.get(fold.before_index):
            fold.before_index = start[0].index
    return sum(group[-1].trust == "cdb" for group in groups)


def _groups(frames: Sequence[Frame]) -> list[_Group]:
    groups: list[_Group] = [[]]
    for frame in frames:
        groups[-1].append(frame)
        if not frame.inlined:
            groups.append([])
    return groups[:-1]


def _address(group: _Group) -> int:
    return int(group[-1].address, 16)


def _rewalk(
    ours: list[_Group], theirs: Sequence[CdbFrame], modules: Sequence[Module], complete: bool
) -> list[_Group]:
    """Where cdb stepped exactly and dumpcore scanned or stopped, take cdb's frames."""
    merged: list[_Group] = []
    unmatched: list[_Group] = []
    position = 0
    for frame in theirs:
        if not frame.exact:
            break
        found = position
        while (
            found < len(ours) and _address(ours[found]) != frame.address and ours[found][-1].trust == "scan"
        ):
            found += 1
        if found < len(ours) and _address(ours[found]) == frame.address:
            merged += [*unmatched, ours[found]]
            unmatched, position = [], found + 1
        elif merged and (position == len(ours) or ours[position][-1].trust == "scan"):
            unmatched.append([_new_frame(frame.address, modules)])
        else:
            break
    return merged + (ours[position:] or ([] if complete else unmatched))


def _new_frame(address: int, modules: Sequence[Module]) -> Frame:
    frame = Frame(index=0, address=hex(address), trust="cdb")
    for module in modules:
        if 0 <= (offset := address - int(module.base, 16)) < module.size:
            frame.module, frame.module_offset = module.module, hex(offset)
    return frame


def _name(group: _Group, theirs: CdbFrame) -> None:
    ours = group[-1]
    # Where both only guessed, the frame must go on saying so.
    trust = "scan" if ours.trust == "scan" and not theirs.exact else "cdb"
    group[:] = [
        ours.model_copy(update={**call._asdict(), "trust": trust, "inlined": depth < len(theirs.calls)})
        for depth, call in enumerate(theirs.calls, 1)
    ]

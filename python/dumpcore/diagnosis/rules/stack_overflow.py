"""What used up the stack: a cycle of calls, or one oversized frame."""

from collections import Counter
from itertools import pairwise

from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.wording import byte_size, called, listed, place
from dumpcore.report import Confidence, Finding, Frame

_LARGE_FRAME = 32 << 10
_FEWEST_ROUNDS = 3
_PAGE = 0x1000


def find(scene: Scene) -> Finding | None:
    placed = scene.placed
    used = placed[-1][1] - placed[0][1] if placed else 0
    evidence = [f"The stack holds {byte_size(used)}." if used else None]
    cycle, calls, cycle_bytes = _cycle(scene)
    frame, size = _largest_frame(scene)
    if frame and size >= _LARGE_FRAME and size > cycle_bytes and size * 3 > used:
        summary = f"stack overflow in {place(frame)}: its frame alone takes {byte_size(size)}"
        evidence.append(
            f"The frame takes {size:,} bytes. A large local array or `alloca` is the usual cause."
        )
        return scene.finding("stack_overflow", summary, "likely", evidence, blame=(scene.thread_id, frame))
    if not cycle or cycle_bytes * 3 < used:
        return scene.finding("stack_overflow", f"stack overflow {scene.where()}", "proven", evidence)
    names = list(dict.fromkeys(called(it.function) if it.function else place(it) for it in cycle))
    how = "calls itself" if len(names) == 1 else "call each other"
    summary = f"stack overflow by recursion: {listed(names)} {how}, {calls:,} frames deep"
    evidence += [f"In the cycle: {each}." for each in list(dict.fromkeys(map(place, cycle)))[:8]]
    blamed = scene.first_to_blame(cycle) or cycle[0]
    guessed = any(it.trust == "scan" for it in cycle)
    confidence: Confidence = "likely" if guessed else "proven"
    return scene.finding("stack_overflow", summary, confidence, evidence, blame=(scene.thread_id, blamed))


def _cycle(scene: Scene) -> tuple[list[Frame], int, int]:
    """One frame for each call that recurs, the program's own if it has any; their count; their bytes."""
    counts = Counter(frame.address for frame, _ in scene.placed)
    recurring = [(frame, sp) for frame, sp in scene.placed if counts[frame.address] >= _FEWEST_ROUNDS]
    if not recurring:
        return [], 0, 0
    first: dict[tuple[str, str | None], Frame] = {}
    for frame in scene.frames:
        if counts[frame.address] >= _FEWEST_ROUNDS:
            first.setdefault((frame.address, frame.function), frame)
    own = [frame for frame in first.values() if scene.first_to_blame([frame])]
    folded = sum(fold.omitted for fold in scene.report.threads[scene.thread_id].folds or ())
    # Folded rounds lie between the last frame that recurs and the one after it.
    end = next((sp for frame, sp in scene.placed if frame.index > recurring[-1][0].index), recurring[-1][1])
    return own or list(first.values()), len(recurring) + folded, end - recurring[0][1]


def _largest_frame(scene: Scene) -> tuple[Frame | None, int]:
    placed = scene.placed
    folds = {fold.before_index for fold in scene.report.threads[scene.thread_id].folds or ()}
    # The gap before a guessed frame may hide frames that the search missed.
    sizes = [
        (frame, end - start)
        for (frame, start), (caller, end) in pairwise(placed)
        if caller.trust != "scan" and frame.index + 1 not in folds
    ]
    # A frame of over a page is probed by `__chkstk` before it is made, so the stack does not show it yet.
    if placed[1:] and scene.parameters[1:] and (reached := placed[0][1] - scene.parameters[1]) > _PAGE:
        is_inlined_probe = scene.blamed is not None and scene.blamed.function and scene.blamed.index == 0
        frame = placed[0 if is_inlined_probe else 1][0]
        asked = scene.registers.get("rax", 0)
        declared = scene.facts.frame_size(int(frame.address, 16)) or 0
        sizes.append((frame, asked if reached - _PAGE <= asked < 1 << 32 else max(declared, reached)))
    return max(sizes, key=lambda each: each[1], default=(None, 0))

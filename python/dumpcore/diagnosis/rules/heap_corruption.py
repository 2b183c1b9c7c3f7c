"""Damage to the heap, which shows only when the heap next walks over it."""

from dumpcore.blame.names import plain_name
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables.routines import HEAP_FUNCTIONS
from dumpcore.diagnosis.tables.stops import HEAP_FAILURES
from dumpcore.diagnosis.wording import called, place
from dumpcore.report import Finding

_ADVICE = "The damage may be older than this call. Page heap or AddressSanitizer stops at the write itself."


def find(scene: Scene) -> Finding | None:
    noticed = f", noticed in a call from {place(scene.blamed)}" if scene.blamed else ""
    if scene.fault_type == "heap_corruption":
        why, block = _failure(scene)
        evidence = ["Windows' heap raised STATUS_HEAP_CORRUPTION.", block, _ADVICE]
        return scene.finding("heap_corruption", f"heap corruption{noticed}{why}", "proven", evidence)
    if not (function := _heap_function(scene)):
        return None
    evidence = [
        f"The program stopped inside {called(function)}, which works on the heap's own data.",
        _ADVICE,
    ]
    summary = f"heap corruption, or a bad pointer given to the heap{noticed}"
    return scene.finding("heap_corruption", summary, "likely", evidence)


def _failure(scene: Scene) -> tuple[str, str | None]:
    """The parameter points to a `_HEAP_FAILURE_INFORMATION` in ntdll's data."""
    record = scene.parameters[0] if scene.parameters else 0
    why = HEAP_FAILURES.get(scene.read_integer(record + 8, 4) or 0)
    block = scene.read_integer(record + (16 if scene.word == 4 else 24))
    return (f": {why}", f"The block is at {block:#x}." if block else None) if why else ("", None)


def _heap_function(scene: Scene) -> str | None:
    top, blamed = scene.frames[:1], scene.blamed
    # A fault in the program's own code, as in its own `operator new`, is not the heap's.
    if not top or not top[0].module or not blamed or blamed is top[0]:
        return None
    if scene.is_own(top[0]) and scene.fault_type != "breakpoint":
        return None
    names = [frame.function for frame in scene.frames[: blamed.index] if frame.trust != "scan"]
    found = (name for name in (*names, scene.callee(blamed)) if name and plain_name(name) in HEAP_FUNCTIONS)
    return next(found, None)

"""An exception of GCC's ABI, as MinGW's programs throw. Its object is on the heap, so the calls must tell."""

import re

from dumpcore import _native
from dumpcore.blame.names import plain_name
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables import thrown as known
from dumpcore.report import Finding, Frame


def find(scene: Scene) -> Finding | None:
    if not (blamed := scene.blamed):
        return None
    frames = scene.frames[: blamed.index + 1]
    names = [frame.function for frame in frames[:-1]] + [scene.callee(blamed)]
    calls = [plain_name(name) for name in names if name]
    helper = next(filter(None, map(_thrown_by, calls)), None)
    if known.GCC_NOEXCEPT_FUNCTION in calls:
        evidence = ["The frames that threw it were unwound before the abort."]
        summary = f"C++ exception met `noexcept` or a destructor {scene.where()}"
        return scene.finding("cpp_exception", summary, "proven", evidence)
    if not helper and known.GCC_THROW_FUNCTION not in calls:
        return None
    name = next(filter(None, (_passed_type(scene, frame) for frame in frames)), helper)
    if not name and any(call.startswith("operator new") for call in calls):
        name = "std::bad_alloc"
    if name in known.OUT_OF_MEMORY_TYPES:
        summary = f"out of memory {scene.where()}: `{name}` was thrown and ended the program"
        return scene.finding("out_of_memory", summary, "likely")
    summary = f"uncaught {f'`{name}`' if name else 'C++ exception'} thrown {scene.where()}"
    evidence = ["" if name else f"Its type is named in {blamed.module}: give that file and its PDB."]
    return scene.finding("cpp_exception", summary, "proven", evidence)


def _thrown_by(function: str) -> str | None:
    """libstdc++ throws through functions such as `std::__throw_length_error`."""
    match = re.fullmatch(r"std::__throw_(\w+?)(?:_fmt)?", function)
    return f"std::{match[1]}" if match else None


def _passed_type(scene: Scene, frame: Frame) -> str | None:
    """The type whose description a frame gave to the throw, itself or through a pointer of the linker's."""
    if frame.inlined or scene.callee(frame) != known.GCC_THROW_FUNCTION:
        return None
    _, _, constants = scene.facts.last_call(int(frame.address, 16)) or (None, 0, [])
    symbols = (symbol for constant in constants for symbol in scene.facts.publics_at(constant))
    return next((_native.type_name(it[it.index("_ZTI") :]) for it in symbols if "_ZTI" in it), None)

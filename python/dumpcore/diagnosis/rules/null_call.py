"""A call through a null function pointer or an empty vtable slot."""

from dumpcore.diagnosis.access import NULL_REGION, faulting_access
from dumpcore.diagnosis.expressions import target
from dumpcore.diagnosis.scene import Scene
from dumpcore.report import Finding


def find(scene: Scene) -> Finding | None:
    access = scene.shared(faulting_access)
    if not access or access.kind != "execute" or access.address >= NULL_REGION:
        return None
    evidence = [f"The processor tried to run code at {access.address:#x}, where nothing is ever mapped."]
    if not _was_called(scene):
        evidence.append("No return address is on top of the stack, so one may have been overwritten.")
        return scene.finding("null_call", f"jump or return to {access.address:#x}", "likely", evidence)
    value = hex(access.address) if access.address else "null"
    name = target(scene)
    summary = f"call to {value}: {name.subject if name else 'a function pointer'} is {value}, {scene.where()}"
    evidence += [name.evidence or ""] if name else []
    return scene.finding("null_call", summary, "likely" if access.address else "proven", evidence)


def _was_called(scene: Scene) -> bool:
    registers = scene.registers
    top = registers.get("lr") or scene.read_integer(registers.get("rsp") or registers.get("esp", 0))
    return any(int(frame.address, 16) == top for frame in scene.frames[1:2])

"""A division by zero."""

from dumpcore.diagnosis.access import effective_address, faulting_instruction
from dumpcore.diagnosis.expressions import divisor
from dumpcore.diagnosis.scene import Scene
from dumpcore.report import Finding

_FLOATING_POINT = 0xC000008E


def find(scene: Scene) -> Finding | None:
    kind = "floating-point" if scene.code == _FLOATING_POINT else "integer"
    name = divisor(scene)
    cause, origin = (f": {name.subject} is 0,", name.evidence) if name else ("", None)
    summary = f"{kind} division by zero{cause} {scene.where()}"
    return scene.finding("divide_by_zero", summary, "proven", [_location(scene), origin])


def _location(scene: Scene) -> str | None:
    instruction = scene.shared(faulting_instruction)
    if not instruction or instruction.mnemonic not in ("div", "idiv"):
        return None
    if instruction.register:
        return f"The divisor is in {instruction.register}."
    address = effective_address(scene, instruction.memory[0]) if instruction.memory else None
    return None if address is None else f"The divisor is in memory at {address:#x}."

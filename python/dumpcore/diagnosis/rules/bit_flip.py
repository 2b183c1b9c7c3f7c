"""An unmapped address that is one bit from a mapped one, where chance would seldom put it."""

from dumpcore.diagnosis.access import NO_ADDRESS, faulting_access
from dumpcore.diagnosis.scene import Scene
from dumpcore.report import Finding

# An index that runs off its array changes the bits below this one too.
_LOWEST_BIT = 24
_MOST_BY_CHANCE = 0.05
_EXPLAINED = ("null_dereference", "null_call", "unloaded_module")


def find(scene: Scene) -> Finding | None:
    access = scene.shared(faulting_access)
    if not access or access.address == NO_ADDRESS or any(it.kind in _EXPLAINED for it in scene.findings):
        return None
    address = access.address
    if address >> _LOWEST_BIT == 0 or scene.read(address, 1):
        return None
    flips, chance = set(), 0.0
    for start, end in scene.facts.mapped_ranges():
        if start <= address < end:
            return None
        # Only a flip of the highest bit in which they differ can carry the address into this range.
        for bit in {(address ^ edge).bit_length() - 1 for edge in (start, end - 1)}:
            if bit >= _LOWEST_BIT:
                chance += (end - start) / (1 << bit)
                flips |= {bit} if start <= address ^ 1 << bit < end else set()
    if len(flips) != 1 or chance > _MOST_BY_CHANCE:
        return None
    (bit,) = flips
    meant = address ^ 1 << bit
    module = scene.facts.module_at(meant)
    summary = f"{access.verb} {address:#x} {scene.where()}: one flipped bit would explain the bad address"
    evidence = [
        access.evidence,
        f"With bit {bit} flipped it is {meant:#x}, in {module[0] if module else 'mapped memory'}.",
        "Suspect the hardware only if this machine alone crashes, and in varied places.",
    ]
    return scene.finding("bit_flip", summary, "possible", evidence)

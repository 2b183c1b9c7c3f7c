"""An unmapped address that is one bit from a mapped one, where chance would seldom put it."""

from bisect import bisect_right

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
    ranges = sorted(scene.facts.mapped_ranges())

    def is_mapped(wanted: int) -> bool:
        after = bisect_right(ranges, (wanted, 1 << 64))
        return after > 0 and wanted < ranges[after - 1][1]

    flips = [bit for bit in range(_LOWEST_BIT, 8 * scene.word) if is_mapped(address ^ 1 << bit)]
    if len(flips) != 1 or is_mapped(address) or _by_chance(address, ranges) > _MOST_BY_CHANCE:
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


def _by_chance(address: int, ranges: list[tuple[int, int]]) -> float:
    """How many flips of an arbitrary address near this one would land in mapped memory."""
    # Only a flip of the highest bit in which they differ can carry the address into a range.
    bits = (((address ^ start).bit_length() - 1, end - start) for start, end in ranges)
    return sum(size / (1 << bit) for bit, size in bits if bit >= _LOWEST_BIT)

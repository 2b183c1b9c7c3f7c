"""A pointer that holds a debug fill, or that is no address at all."""

from dumpcore.diagnosis.access import NULL_REGION, Access, faulting_access, is_canonical
from dumpcore.diagnosis.expressions import pointer
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables.fills import DELETED, DELETED_POINTER, FILLS, Fill
from dumpcore.diagnosis.wording import quoted
from dumpcore.report import Finding

# A member's offset may have been added to the pointer already.
_NEAR = NULL_REGION // 16


def find(scene: Scene) -> Finding | None:
    if not (access := scene.shared(faulting_access)):
        return None
    found = _fill(access)
    # ARM64 keeps tags and signatures in a pointer's high bits.
    if not found and (scene.report.system.arch != "x64" or is_canonical(access.address)):
        return None
    name = pointer(scene, access)
    subject, evidence = (
        name.subject if name else "the pointer",
        [access.evidence, name.evidence if name else None],
    )
    if found:
        pattern, fill = found
        why = f"holds the fill {pattern}, so {fill.means}"
        evidence.append(f"{fill.writer} with {pattern}.")
    else:
        why = "is not a valid address, so it was overwritten, freed or never set"
        evidence.append("The address is non-canonical, so Windows records only 0xffffffffffffffff.")
        evidence += map(_as_text, access.pointers.values())
    summary = f"{access.verb} {access.address:#x} {scene.where()}: {subject} {why}"
    return scene.finding("poison_value", summary, "likely", evidence)


def _fill(access: Access) -> tuple[str, Fill] | None:
    if DELETED_POINTER in (access.pointers.values() or [access.address]):
        return hex(DELETED_POINTER), DELETED
    for value in (*access.pointers.values(), access.address):
        for word, fill in FILLS.items():
            if abs(value - word) < _NEAR or abs(value - (word << 32 | word)) < _NEAR:
                return hex(word & 0xFF if word == (word & 0xFF) * 0x01010101 else word), fill
    return None


def _as_text(value: int) -> str | None:
    data = value.to_bytes(8, "little")
    letters = data[::2] if not any(data[1::2]) else data
    is_text = all(0x20 <= letter < 0x7F for letter in letters)
    return f"Its bytes spell {quoted(letters.decode())}, as if a string overran it." if is_text else None

"""A read or write through a null pointer."""

from dumpcore.diagnosis.access import NULL_REGION, Access, faulting_access
from dumpcore.diagnosis.expressions import pointer
from dumpcore.diagnosis.scene import Scene
from dumpcore.report import Finding

# A member of a huge object, or an element of an array, lies this far from a null pointer at most.
_FURTHEST = 1 << 28


def find(scene: Scene) -> Finding | None:
    access = scene.shared(faulting_access)
    if not access or access.kind not in ("read", "write") or (offset := _offset(scene, access)) is None:
        return None
    target = f"null {'-' if offset < 0 else '+'} {abs(offset):#x}" if offset else "null"
    cause = ""
    if name := pointer(scene, access):
        state = f"is {name.value:#x}" if name.value else "is null"
        if name.value is None and offset:
            state = "is null or close to it"
        cause = f": {', '.join(filter(None, [f'{name.subject} {state}', name.member]))},"
    # A small value in the register is a member's address taken from null, or else a number used as a pointer.
    certain = 0 in access.pointers.values() or offset == 0 or (name is not None and name.value == 0)
    summary = f"{access.verb} {target}{cause} {scene.where()}"
    evidence = [access.evidence, name.evidence if name else None]
    return scene.finding("null_dereference", summary, "proven" if certain else "likely", evidence)


def _offset(scene: Scene, access: Access) -> int | None:
    if access.address < NULL_REGION:
        return access.address
    if not access.use or list(access.pointers.values()) != [0]:
        return None
    below = access.address - (1 << 8 * scene.word)
    if below > -NULL_REGION:
        return below
    # On x86 a large displacement is a global array, and the register an index into it.
    is_global = scene.word == 4 and access.use.displacement >= NULL_REGION
    return access.address if access.address < _FURTHEST and not is_global else None

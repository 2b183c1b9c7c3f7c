"""An access violation that no other rule explains: what was touched, and what was there."""

from dumpcore.diagnosis.access import NO_ADDRESS, Access, faulting_access
from dumpcore.diagnosis.expressions import pointer
from dumpcore.diagnosis.scene import Scene
from dumpcore.report import Finding

_STATES = {0x10000: "which is not allocated", 0x2000: "which is reserved but not committed"}
_PROTECTIONS = {0x01: "a page that allows no access", 0x02: "a read-only page", 0x20: "a page of code"}


def find(scene: Scene) -> Finding | None:
    if not (access := scene.shared(faulting_access)):
        return None
    if access.address == NO_ADDRESS:
        summary = f"access to an invalid or misaligned address {scene.where()}"
        return scene.finding("access_violation", summary, "proven", ["Windows did not record the address."])
    name = pointer(scene, access)
    through, origin = (f" through {name.subject},", name.evidence) if name else ("", None)
    summary = f"{access.verb} {access.address:#x}, {_what(scene, access)},{through} {scene.where()}"
    return scene.finding("access_violation", summary, "proven", [access.evidence, origin])


def _what(scene: Scene, access: Access) -> str:
    if scene.parameters[1] != access.address and access.use:
        return f"which is not aligned to {access.use.size} bytes as the instruction requires"
    if scene.fault_type == "guard_page":
        return "a guard page"
    if module := scene.facts.module_at(access.address):
        what = {"write": "read-only memory", "execute": "data"}.get(access.kind, "unreadable memory")
        return f"{what} at {module[0]}+{access.address - module[1]:#x}"
    if (page := scene.facts.page(access.address)) and (
        what := _STATES.get(page[0], _PROTECTIONS.get(page[1], ""))
    ):
        return what
    return {"write": "which cannot be written", "execute": "which is not code"}.get(
        access.kind, "which cannot be read"
    )

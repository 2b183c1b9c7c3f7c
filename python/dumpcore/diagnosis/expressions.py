"""The faulting pointer, divisor or call target in the words of the source, where a PDB gives them."""

from typing import NamedTuple

from dumpcore.blame.names import plain_name
from dumpcore.diagnosis.access import NULL_REGION, Access
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables.routines import ARGUMENT_USES
from dumpcore.diagnosis.wording import called, familiar, place
from dumpcore.report import Frame
lazy from dumpcore.inspection.operands import Operand, Operands


class Named(NamedTuple):
    """`subject` is such as "`w->owner` (`Pawn*`)", and `member` such as "reading `Pawn::health`"."""

    subject: str
    value: int | None
    member: str | None = None
    evidence: str | None = None


def pointer(scene: Scene, access: Access) -> Named | None:
    """The pointer that the faulting instruction went through, and the member that it touched."""
    if access.kind == "execute":
        return target(scene)
    top = next(iter(scene.frames), None)
    found = _operands(scene, top) if access.use else None
    for each in found.accesses if found else ():
        if top and each.base.location in access.pointers and (name := _named(each.base, top)):
            member = (
                each.member
                and f"{'writing' if access.kind == 'write' else 'reading'} `{familiar(each.member)}`"
            )
            if each.member and each.member.endswith("__vfptr"):
                member = "reading its vtable"
            return name._replace(member=member, evidence=name.evidence or _given_as(scene, each.base, top))
    return _argument(scene, access)


def target(scene: Scene) -> Named | None:
    """The function pointer whose call went astray."""
    caller = next((frame for frame in scene.frames if frame.module), None)
    found = _operands(scene, caller)
    if not (caller and found and found.target and (name := _named(found.target, caller))):
        return None
    holder, is_virtual, slot = (found.target.expression or "").partition("->__vfptr[")
    return name._replace(subject=f"slot {slot[:-1]} of the vtable of `{holder}`") if is_virtual else name


def divisor(scene: Scene) -> Named | None:
    found = _operands(scene, next(iter(scene.frames), None))
    return _named(found.divisor, scene.frames[0]) if found and found.divisor else None


def _operands(scene: Scene, frame: Frame | None) -> Operands | None:
    # Only a frame with a source file has the records that name things.
    has_records = frame and frame.file and frame.trust not in ("unreal", "cdb")
    return scene.dump.operands(scene.thread_id, frame.index) if frame and has_records else None


def _named(operand: Operand, frame: Frame) -> Named | None:
    if not operand.expression:
        return None
    subject = f"`{operand.expression}`" + (f" (`{familiar(operand.type)}`)" if operand.type else "")
    if operand.expression.endswith("->__vfptr"):
        subject = f"the vtable pointer of `{operand.expression.removesuffix('->__vfptr')}`"
    if operand.function and plain_name(operand.function) != plain_name(frame.function or ""):
        subject += f" of {called(operand.function)}"
    origin = operand.origin and f"`{operand.expression}` came from `{operand.origin}`."
    return Named(subject, None if operand.value is None else operand.value - operand.offset, None, origin)


def _given_as(scene: Scene, operand: Operand, top: Frame) -> str | None:
    """What the caller wrote for a bad `this`, which on x64 is the first argument."""
    caller = next(iter(scene.frames[1:]), None)
    if operand.expression != "this" or top.inlined or scene.report.system.arch != "x64":
        return None
    if not caller or not (found := _operands(scene, caller)) or not found.arguments:
        return None
    given = found.arguments[0]
    # After a tail call, the caller's call is not the one that made this frame.
    if (
        not given.expression
        or given.value not in (None, operand.value)
        or scene.callee(caller) != top.function
    ):
        return None
    return f"Its caller, {place(caller)}, called it on `{given.expression}`."


def _argument(scene: Scene, access: Access) -> Named | None:
    """The caller's argument, for a fault inside a routine such as `memcpy`."""
    caller = scene.blamed
    if not caller or not caller.index or not (found := _operands(scene, caller)):
        return None
    routine = ARGUMENT_USES.get(scene.callee(caller) or "", "")
    used = [it for it, use in zip(found.arguments, routine, strict=False) if use in (access.kind[0], "b")]
    near = [it for it in used if it.value is None or 0 <= access.address - it.value < NULL_REGION]
    return _named(near[0], caller) if len(near) == 1 else None

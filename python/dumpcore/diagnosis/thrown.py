"""The C++ exception in flight: the one that ended the program, or one that lies beneath its abort."""

import json
import re
import struct
from itertools import pairwise
from typing import NamedTuple

from dumpcore import _native
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables import thrown as known
from dumpcore.diagnosis.tables.stops import FATAL_APP_EXIT
from dumpcore.diagnosis.texts import decoded
from dumpcore.errors import RequestError
from dumpcore.report import Frame

_MOST_TYPES = 64
_LONGEST_NAME = 4096
# `RaiseException` keeps the record in its own frame, which is smaller than this.
_RAISER_FRAME = 0x180
_CALLS_SEARCHED = 0x400
_CONTEXT_SIZE = 0x2CC


class Thrown(NamedTuple):
    """`types` are the thrown one and then its bases, each with its offset in the object, if known.

    `frames` are the stack at the throw. Beneath an abort they are not the report's own.
    """

    address: int
    types: dict[str, int | None]
    module: str | None
    frames: list[Frame]
    site: Frame | None = None
    record: int | None = None

    @property
    def name(self) -> str | None:
        return next(iter(self.types), None)


def in_flight(scene: Scene) -> Thrown | None:
    """Ask through `scene.shared`."""
    # `throw;` names no object: the first throw's record is further up the stack.
    if scene.code == known.CODE and (thrown := _read(scene, scene.parameters)):
        return thrown._replace(frames=scene.frames, site=scene.blamed)
    if scene.code == 0xC0000409 and scene.parameters[:1] != [FATAL_APP_EXIT]:
        return None
    return _beneath(scene)


def _beneath(scene: Scene) -> Thrown | None:
    start, stack = scene.stack
    layout = struct.Struct("<IIIII4I" if scene.word == 4 else "<IIQQI4x4Q")
    found: Thrown | None = None
    at = -1
    while 0 <= (at := stack.find(known.CODE.to_bytes(4, "little"), at + 1)) <= len(stack) - layout.size:
        _, _, _, raised_at, count, *parameters = layout.unpack_from(stack, at)
        thrown = _read(scene, parameters[:count]) if count in (3, 4) else None
        # The dispatcher may hold copies of the record. The original is the last, beside the thrower.
        if not thrown or (found and thrown.address != found.address) or _is_left_over(scene, start + at):
            continue
        if frames := _throwing_frames(scene, start + at, raised_at) or _walked_frames(scene, start + at):
            site = _site(scene, frames)
            if not site and (calls := _calls_above(scene, start + at)):
                frames, site = calls, scene.first_to_blame(calls[:1])
            found = thrown._replace(frames=frames, site=site, record=start + at)
    return found


def _site(scene: Scene, frames: list[Frame]) -> Frame | None:
    """None if a search passed over the runtime's frame, since it may have missed the thrower's too."""
    caller = next((it for it in frames if (it.module or "").lower() != "kernelbase.dll"), None)
    site = scene.first_to_blame(frames)
    return None if site and site is caller and site.function and site.trust == "scan" else site


def _calls_above(scene: Scene, record: int) -> list[Frame]:
    """The return addresses above a record, from that of the throw on, where the binary can confirm them."""
    inspector = _native.Inspector(scene.dump.native, scene.dump.scope.catalog)
    calls: list[Frame] = []
    for slot in range(record, record + _CALLS_SEARCHED, scene.word):
        address = scene.read_integer(slot) or 0
        module = scene.facts.module_at(address)
        callee, returns_to, _ = (module and scene.facts.last_call(address)) or (None, None, [])
        if module and returns_to == address and (calls or callee == known.THROW_FUNCTION):
            function, file, line = inspector.source_position(address - 1) or (None, None, None)
            place = {"address": hex(address), "module": module[0], "module_offset": hex(address - module[1])}
            named = {"function": function, "file": file, "line": line}
            calls.append(Frame.model_validate({"index": 0, "trust": "scan", **place, **named}))
    return calls


def _is_left_over(scene: Scene, record: int) -> bool:
    """An exception that was caught long ago leaves its record in the unused parts of later frames."""
    holder, caller = next((it, up) for (it, _), (up, sp) in pairwise(scene.placed) if sp > record)
    return scene.is_own(holder) and "scan" not in (holder.trust, caller.trust)


def _throwing_frames(scene: Scene, record: int, raised_at: int) -> list[Frame]:
    """The stack at the throw, from the `CONTEXT` that Windows made below the record when it was raised."""
    start, stack = scene.stack
    ip_offset, sp_offset = known.CONTEXT_OFFSETS[scene.report.system.arch or "x64"]
    at = record - start
    while raised_at and (at := stack.rfind(raised_at.to_bytes(scene.word, "little"), ip_offset, at)) >= 0:
        context = start + at - ip_offset
        sp = scene.read_integer(context + sp_offset) or 0
        if 0 <= record - sp < _RAISER_FRAME and (frames := scene.facts.stack_from(scene.thread_id, context)):
            return [Frame.model_validate(frame) for frame in json.loads(frames)]
    return []


def _walked_frames(scene: Scene, record: int) -> list[Frame]:
    """Unwinding overwrites that `CONTEXT`. Then the walk must cross ntdll and meet the record."""
    caller, end = next(placed for placed in scene.placed if placed[1] > record)
    modules = {(it.module or "").lower() for it, sp in scene.placed if record - sp > _CONTEXT_SIZE}
    if end - record >= _RAISER_FRAME or "ntdll.dll" not in modules:
        return []
    return [it for it in scene.frames if it.index >= caller.index or it.address == caller.address]


def _read(scene: Scene, parameters: list[int]) -> Thrown | None:
    if len(parameters) < 3 or parameters[0] not in known.MAGIC_NUMBERS or not parameters[2]:
        return None
    address, info = parameters[1:3]
    module = scene.facts.module_at(info)
    types = _listed_types(scene, info, parameters[3] if parameters[3:] else None) or _named_type(scene, info)
    return Thrown(address, types, module[0] if module else None, [])


def _listed_types(scene: Scene, info: int, base: int | None) -> dict[str, int | None]:
    """ThrowInfo lists what can catch the object. Its links count from `base`; on x86 they are addresses."""

    def field(address: int | None, offset: int, *, link: bool = False) -> int | None:
        data, shift = scene.read_constant(address + offset, 4) if address else (b"", 0)
        if len(data) < 4:
            return None
        value = int.from_bytes(data, "little")
        if not link:
            return value
        return (value + shift) % (1 << 32) if base is None else base + value

    types: dict[str, int | None] = {}
    array = field(info, 12, link=True)
    for number in range(min(field(array, 0) or 0, _MOST_TYPES)):
        catchable = field(array, 4 + 4 * number, link=True)
        if not (descriptor := field(catchable, 4, link=True)):
            break
        decorated = decoded(scene.read_constant(descriptor + 2 * scene.word, _LONGEST_NAME)[0], 1)
        if not decorated.startswith(".") or decorated.endswith("..."):
            break
        # A virtual base has no fixed offset.
        offset = field(catchable, 8) if field(catchable, 12) == 0xFFFFFFFF else None
        types[_native.type_name(decorated[1:]) or decorated] = offset
    return types


def _named_type(scene: Scene, info: int) -> dict[str, int | None]:
    """The linker's name for a ThrowInfo holds the type, so a PDB can stand in for the binary."""
    for symbol in scene.facts.publics_at(info):
        # The count of catchable types comes first.
        if (match := re.fullmatch(r"__?TI[CVU]*\d+(.+)", symbol)) and (name := _native.type_name(match[1])):
            return {name: 0, **_bases(scene, name)}
    return {}


def _bases(scene: Scene, name: str) -> dict[str, int | None]:
    try:
        parts = scene.dump.evaluate(name, depth=1).children or []
    except RequestError:
        return {}
    places = {part.type: part.value or "" for part in parts if part.name == "(base)"}
    return {base: int(at, 16) if re.fullmatch(r"\+0x\w+", at) else None for base, at in places.items()}

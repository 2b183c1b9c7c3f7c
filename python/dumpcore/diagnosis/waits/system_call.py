"""The system call that a thread is in. A dump holds the code round it, and so its number."""

from typing import NamedTuple

from dumpcore.diagnosis.access import NULL_REGION
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables import waiting as known
from dumpcore.report import Thread

_BEFORE = 24
# The frames that hold a wait's time limit are smaller than this.
_WRAPPER_FRAMES = 0x100
_LARGEST_HANDLE = 1 << 20
_MOST_CALLS = 0x2000
_CALL_WOW64 = b"\x64\xff\x15\xc0\0\0\0"

# The call's number, its arguments, and whether the stub is Wine's.
_Stub = tuple[int | None, list[int | None], bool]


class SystemCall(NamedTuple):
    """`kind` is a value of `SYSTEM_CALLS`. An argument is None where the kernel does not keep it."""

    kind: str
    arguments: list[int | None]
    timed: bool
    registers: dict[str, int]


def system_call(scene: Scene, thread: Thread) -> SystemCall | None:
    """None if the thread is running."""
    top = thread.stack_frames[0]
    if scene.is_own(top) or not top.module:
        return None
    registers = scene.facts.registers(thread.thread_id, 0)
    code = scene.read(int(top.address, 16) - _BEFORE, _BEFORE + 3)
    read_stub = {"x86": _x86, "arm64": _arm64}.get(scene.report.system.arch or "", _x64)
    has_code = len(code) > _BEFORE + 2
    stub = read_stub(scene, code[:_BEFORE], code[_BEFORE:], registers) if has_code else None
    name = next((it for frame in thread.stack_frames[:2] if (it := _call_name(frame.function))), None)
    # Crashpad captures no code here. Since Windows 10, a stub's `ret` lies 4 bytes past a multiple of 16.
    if not has_code and top.module.lower() in known.STUB_MODULES:
        if "rax" in registers and top.address.endswith("4") and registers["rax"] < _MOST_CALLS:
            stub = _x64(scene, b"\x0f\x05", b"", registers)
        elif not name:
            return SystemCall("unknown", [None] * 5, False, registers)
    if not (stub or name):
        return None
    number, arguments, is_wine = stub or (None, [None] * 5, False)
    name = name or _numbered(scene, number, arguments[0], is_wine)
    kind = known.SYSTEM_CALLS.get(name or "", "other")
    return SystemCall(kind, arguments, _is_timed(scene, kind, arguments, registers), registers)


def _x64(scene: Scene, before: bytes, after: bytes, registers: dict[str, int]) -> _Stub | None:
    """`mov r10, rcx; mov eax, number; ...; syscall`. Of the registers, the kernel keeps rcx and rdx."""
    if not before.endswith((b"\x0f\x05", b"\xcd\x2e")):
        return None
    # Security software hooks a stub by writing over its start, and rax holds the number too.
    at = before.rfind(b"\x4c\x8b\xd1\xb8")
    number = int.from_bytes(before[at + 4 : at + 6], "little") if at >= 0 else registers.get("rax")
    # Wine's stub jumps on after its `ret`, and keeps no argument.
    is_wine = after == b"\xc3\xeb\x01"
    kept = [None, None] if is_wine else [registers.get("rcx"), registers.get("rdx")]
    return number, [*kept, None, None, scene.read_integer(registers.get("rsp", 0) + 0x28)], is_wine


def _x86(scene: Scene, before: bytes, after: bytes, registers: dict[str, int]) -> _Stub | None:
    """`mov eax, number; ...; call; ret`, with the arguments on the stack."""
    if after == b"\x83\xc4\x04" and before.endswith(_CALL_WOW64):
        # Windows 7 leaves a second return address, and sets ecx in either of two ways.
        at, skipped = (-18 if before[-13:-11] == b"\x33\xc9" else -21), 8
    elif after[0] in (0xC2, 0xC3) and before.endswith((b"\xff\xd2", _CALL_WOW64)):
        at, skipped = -12, 4
    elif before.endswith(b"\x0f\x34"):
        # A 32-bit Windows enters the kernel in one shared place, which has no number.
        at, skipped = 0, 8
    else:
        return None
    arguments = [scene.read_integer(registers.get("esp", 0) + skipped + 4 * n) for n in range(5)]
    if not at or before[at] != 0xB8:
        return None if at else (None, arguments, False)
    number = int.from_bytes(before[at + 1 : at + 3], "little")
    return number, arguments, number in known.WINE_NUMBERS and after[1] == 4 * known.WINE_NUMBERS[number][1]


def _arm64(_: Scene, before: bytes, after: bytes, registers: dict[str, int]) -> _Stub | None:
    """`svc number; ret`."""
    svc = int.from_bytes(before[-4:], "little")
    arguments = [registers.get(f"x{number}") for number in range(5)]
    return (svc >> 5 & 0xFFFF, arguments, False) if svc & 0xFFE0001F == 0xD4000001 else None


def _call_name(function: str | None) -> str | None:
    is_listed = function and function.startswith(("Nt", "Zw")) and function[2:] in known.SYSTEM_CALLS
    return function[2:] if function and is_listed else None


def _numbered(scene: Scene, number: int | None, first: int | None, is_wine: bool) -> str | None:
    if number is None:
        return None
    if is_wine and number in known.WINE_NUMBERS:
        return known.WINE_NUMBERS[number][0]
    shift = known.NUMBER_SHIFTS.get((scene.report.system.os or "").removeprefix("Windows ")[:3], 0)
    if shift == 3:
        return known.WINDOWS_7_NUMBERS.get(number) or known.NUMBERS.get(number + shift)
    if number in known.LATE_NUMBERS and first is not None:
        is_handle = 0 < first < (NULL_REGION if scene.word == 4 else _LARGEST_HANDLE)
        return "WaitForWorkViaWorkerFactory" if is_handle else "WaitForAlertByThreadId"
    return known.NUMBERS.get(number + shift)


def _is_timed(scene: Scene, kind: str, arguments: list[int | None], registers: dict[str, int]) -> bool:
    if kind not in known.TIMEOUT_ARGUMENTS:
        return False
    if (limit := arguments[known.TIMEOUT_ARGUMENTS[kind]]) is not None:
        return limit != 0
    # The argument is lost, but a register keeps a copy. It points to whole milliseconds, negated.
    near = (value for value in registers.values() if 0 < value - registers.get("rsp", 0) < _WRAPPER_FRAMES)
    limits = (scene.read_integer(pointer, 8, signed=True) for pointer in near)
    return any(limit and -(1 << 46) < limit < 0 and limit % 10_000 == 0 for limit in limits)

"""What one thread waits for, and who holds that."""

import struct
from collections import Counter
from typing import NamedTuple

from dumpcore.blame.names import plain_name
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables import waiting as known
from dumpcore.diagnosis.waits.locks import Lock, contended_sections, critical_section, std_mutex
from dumpcore.diagnosis.waits.system_call import SystemCall, system_call
from dumpcore.report import Frame, Thread

_PRIMITIVES = {name: primitive for primitive, names in known.FUNCTIONS.items() for name in names.split()}
_MOST_HANDLES = 64
_LONGEST_SEARCH = 0x800


class Blocking(NamedTuple):
    """`owner` is an OS thread id. It is `proven` if the wait itself names the lock.

    `waiters` is the lock's own count of them, given where it is the only contended lock in the wait's frames.
    """

    primitive: str
    timed: bool = False
    address: int | None = None
    handles: tuple[int, ...] = ()
    name: str | None = None
    owner: int | None = None
    proven: bool = False
    waiters: int | None = None


class Callers(NamedTuple):
    """What a stack says of a wait: the program's first frame, and what lies between that and the kernel."""

    own: Frame | None
    modules: set[str]
    primitive: str | None


def callers(scene: Scene, thread: Thread) -> Callers:
    frames = thread.stack_frames
    own = next((frame for frame in frames if scene.is_own(frame)), None)
    # A thread's first two frames are always Windows' own, and say nothing of the wait.
    system = frames[: own.index if own else -2]
    names = [frame.function for frame in system] + [scene.callee(own) if own and system else None]
    # A runtime that is linked into the program lies between Windows' frames and the program's own.
    if own and (blamed := scene.first_to_blame(frames)):
        names += [frame.function for frame in frames[own.index : blamed.index]]
    listed = (_PRIMITIVES.get(plain_name(name)) for name in reversed(names) if name)
    return Callers(own, {(frame.module or "").lower() for frame in system}, next(filter(None, listed), None))


def blocking(scene: Scene, thread: Thread, stack: Callers) -> Blocking:
    if not thread.stack_frames:
        return Blocking("unknown")
    if not (call := system_call(scene, thread)):
        return Blocking("running")
    if call.kind in ("alert", "keyed_event"):
        return _lock(scene, thread, stack, call)
    first, second = call.arguments[:2]
    # Up to Windows 7 a critical section waits on an event of its own.
    if call.kind == "object" and first and not stack.modules & known.WRAPPER_MODULES:
        for lock in _nearby_sections(scene, thread, stack, call):
            if lock.semaphore == first:
                return _held(lock, proven=True)
    if call.kind in ("object", "objects") and stack.primitive in ("critical_section", "pthread_mutex"):
        return Blocking(stack.primitive)
    if stack.modules & known.MESSAGE_MODULES:
        return Blocking("messages")
    if call.kind == "object":
        return Blocking("object", call.timed, handles=(first,) if first else ())
    if call.kind == "objects":
        count = min(first or 0, _MOST_HANDLES)
        handles = tuple(_words(scene, second or 0, count * scene.word))
        # Wine makes every wait this way, and on x64 does not keep the count.
        return Blocking("objects" if count > 1 else "object", call.timed, handles=handles)
    return Blocking(call.kind)


def _lock(scene: Scene, thread: Thread, stack: Callers, call: SystemCall) -> Blocking:
    # Windows gives the kernel the address waited on: an SRW lock, or a critical section's `LockCount`.
    address = (call.arguments[0] or None) if call.kind == "alert" else None
    if address and (lock := critical_section(scene, address - scene.word)):
        return _held(lock, proven=True)
    # With none of the program's frames to end them, Windows' own cannot tell a lock from an idle wait.
    primitive = stack.primitive or ("signal" if not stack.own or _is_wrapped(scene, stack, call) else "lock")
    if primitive not in known.LOCKS:
        return Blocking(primitive, call.timed)
    if address and (lock := std_mutex(scene, address)):
        return _held(lock, proven=True)
    if primitive in ("lock", "critical_section") and (locks := _nearby_sections(scene, thread, stack, call)):
        # An address inside one of them settles which. One elsewhere means that they are all left over.
        named = [it for it in locks if address is None or 0 <= address - it.address < 8 + 4 * scene.word]
        if named:
            waiters = named[0].waiters if len(named) == 1 else None
            return _held(named[0], proven=address is not None)._replace(waiters=waiters)
    return Blocking(primitive, address=address)


def _is_wrapped(scene: Scene, stack: Callers, call: SystemCall) -> bool:
    """Whether the wait came through kernelbase, as a condition variable's does and a lock's does not."""
    if "rsp" not in call.registers:
        return bool(stack.modules & known.WRAPPER_MODULES)
    # A search of the stack can miss that small frame, or take up an old one, so its slots are read here.
    slots = _words(scene, call.registers["rsp"], known.WRAPPER_DEPTH + 0x50)[::2]
    modules = [found[0].lower() if (found := scene.facts.module_at(slot)) else None for slot in slots]
    # The wrapper's own return address lies three or four slots further up.
    return any(
        module in known.WRAPPER_MODULES and any(modules[at + 3 : at + 5])
        for at, module in enumerate(modules[: known.WRAPPER_DEPTH // 16 + 1])
    )


def _held(lock: Lock, *, proven: bool) -> Blocking:
    return Blocking(lock.primitive, address=lock.address, owner=lock.owner, proven=proven)


def _nearby_sections(scene: Scene, thread: Thread, stack: Callers, call: SystemCall) -> list[Lock]:
    """The critical sections in the registers and the frames of the wait, the likeliest first."""
    placed = scene.physical(thread)
    start = placed[0][1] if placed else 0
    end = next((sp for frame, sp in placed if stack.own and frame.index >= stack.own.index), 1 << 64)
    # The argument, or on x64 its home, lies just past the return address.
    words = _words(scene, start, min(end - start + scene.word, _LONGEST_SEARCH))
    return contended_sections(scene, [*call.registers.values(), *reversed(words)], thread.os_thread_id)


def _words(scene: Scene, address: int, size: int) -> list[int]:
    data = scene.read(address, max(size, 0))
    return list(struct.unpack_from(f"<{len(data) // scene.word}{'I' if scene.word == 4 else 'Q'}", data))


def with_counts_checked(blocked: list[Blocking]) -> list[Blocking]:
    """A lock found in a wait's frames is proven when just as many threads lead to it as it has waiters."""
    counts = Counter(each.address for each in blocked if each.owner)
    return [it._replace(proven=True) if it.waiters == counts[it.address] else it for it in blocked]


def with_handle_data(scene: Scene, blocked: list[Blocking]) -> list[Blocking]:
    """The same waits, with the type, name and owner of each lone handle that the dump lists."""
    wanted = [each.handles[0] for each in blocked if len(each.handles) == 1]
    listed = {handle[0]: handle for handle in scene.facts.handles(wanted)} if wanted else {}

    def described(each: Blocking) -> Blocking:
        if len(each.handles) != 1 or each.handles[0] not in listed:
            return each
        _, type_name, name, ids = listed[each.handles[0]]
        primitive = known.HANDLE_TYPES.get(type_name or "", each.primitive)
        owner = ids[1] if ids and scene.report.process_id in (ids[0], None) else None
        return each._replace(primitive=primitive, name=name, owner=owner, proven=True)

    return list(map(described, blocked))

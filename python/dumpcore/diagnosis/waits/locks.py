"""The locks that record their owner in memory: critical sections, and MSVC's `std::mutex`."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

from dumpcore.diagnosis.access import NULL_REGION
from dumpcore.diagnosis.scene import Scene

_DEEPEST_RECURSION = 1000
_MUTEX_TYPES = (0x1, 0x2, 0x4, 0x101, 0x102, 0x104)


class Lock(NamedTuple):
    """`owner` is an OS thread id."""

    primitive: str
    address: int
    owner: int
    semaphore: int = 0
    waiters: int | None = None


def critical_section(scene: Scene, address: int) -> Lock | None:
    """The `RTL_CRITICAL_SECTION` at `address`, if it is held and waited for."""
    layout = struct.Struct("<IiiII" if scene.word == 4 else "<QiiQQ")
    if len(data := scene.read(address, layout.size)) < layout.size:
        return None
    debug_info, state, recursion, owner, semaphore = layout.unpack(data)
    # Since Vista the lowest bit is clear when it is held, and waiters count down from above the second.
    waiters = state if state >= 0 else (-1 - state) >> 2 if not state & 1 else 0
    if not (0 < waiters <= len(scene.report.threads) and 0 < recursion < _DEEPEST_RECURSION):
        return None
    is_plausible = 0 < owner < 1 << 32 and owner % 4 == 0 and not 0 < debug_info < NULL_REGION
    return Lock("critical_section", address, owner, semaphore, waiters) if is_plausible else None


def std_mutex(scene: Scene, srw_lock: int) -> Lock | None:
    """The `_Mtx_internal_imp_t` round an SRW lock, if it is held and waited for."""
    layout = struct.Struct("<I4xI28xii" if scene.word == 4 else "<I12xQ48xii")
    address = srw_lock - 2 * scene.word
    if len(data := scene.read(address, layout.size)) < layout.size:
        return None
    kind, state, owner, count = layout.unpack(data)
    is_contended = kind in _MUTEX_TYPES and state & 3 == 3 and 0 < count < _DEEPEST_RECURSION
    return Lock("std_mutex", address, owner) if is_contended and owner > 0 and owner % 4 == 0 else None


def contended_sections(scene: Scene, pointers: Iterable[int], waiter: int) -> list[Lock]:
    """The critical sections that `pointers` lead to and that another thread than `waiter` holds."""
    likely = dict.fromkeys(it for it in pointers if it >= NULL_REGION and it % scene.word == 0)
    locks = (critical_section(scene, pointer) for pointer in likely)
    return [lock for lock in locks if lock and lock.owner != waiter]

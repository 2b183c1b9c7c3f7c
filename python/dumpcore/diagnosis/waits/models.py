"""The answer of `Dump.wait_chains`."""

from typing import Literal

from dumpcore.report.base import Model


class Wait(Model):
    """Threads that have one stack and wait for the same thing, or at least in the same way.

    `primitive` is a key of `tables.waiting.PHRASES`. `address` is a lock's, or one inside it, and `name`
    its variable's or its kernel object's. `owner` is a thread's index; `owner_exited` means that the lock
    is held by a thread which is gone. `edge` says how sure that is, and `note` why no owner is known.
    """

    thread_ids: list[int]
    primitive: str
    place: str | None
    frame_index: int | None
    address: str | None
    handles: list[str]
    name: str | None
    timed: bool
    owner: int | None
    owner_exited: bool
    edge: Literal["proven", "inferred"] | None
    note: str | None


class WaitChains(Model):
    """Every thread is in one of `waits`. In each chain or cycle, a thread waits for the next."""

    cycles: list[list[int]]
    chains: list[list[int]]
    waits: list[Wait]

"""Every thread's wait, grouped, and the chains and cycles that their owners make."""

from collections import defaultdict

from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables.waiting import LOCKS, NO_OWNER, OWNERLESS_LOCKS
from dumpcore.diagnosis.waits.blocking import (
    Blocking,
    Callers,
    blocking,
    callers,
    with_counts_checked,
    with_handle_data,
)
from dumpcore.diagnosis.waits.models import Wait, WaitChains
from dumpcore.diagnosis.wording import place
from dumpcore.report import Thread

_SHOWN_HANDLES = 8


def wait_chains(scene: Scene, threads: list[Thread] | None = None) -> WaitChains:
    """The waits of `threads`, by default of every thread."""
    report = scene.report
    threads = report.threads if threads is None else threads
    stacks = [tuple([frame.address for frame in thread.stack_frames]) for thread in threads]
    raiser = report.crashing_thread if report.exception and report.kind not in ("snapshot", "hang") else None
    seen: dict[tuple[str, ...], Callers] = {}
    blocked = []
    for thread, stack in zip(threads, stacks, strict=True):
        if stack not in seen:
            seen[stack] = callers(scene, thread)
        raised = thread.thread_id == raiser
        blocked.append(Blocking("exception") if raised else blocking(scene, thread, seen[stack]))
    blocked = with_handle_data(scene, with_counts_checked(blocked))
    groups: dict[object, list[tuple[Thread, Blocking]]] = defaultdict(list)
    for thread, stack, each in zip(threads, stacks, blocked, strict=True):
        # Idle workers each wait on a handle of their own, and still belong on one line.
        groups[stack, each._replace(handles=())].append((thread, each))
    indexes = {thread.os_thread_id: thread.thread_id for thread in report.threads}
    waits = [_wait(scene, members, indexes) for members in groups.values()]
    cycles, chains = _follow(waits)
    linked = {thread for path in (*cycles, *chains) for thread in path}
    waits.sort(key=lambda it: (linked.isdisjoint(it.thread_ids), it.primitive not in LOCKS, it.place is None))
    return WaitChains(cycles=cycles, chains=chains, waits=waits)


def relevant_waits(scene: Scene) -> WaitChains:
    """Ask through `scene.shared`. A normal dump that names its hung thread seldom leads to any other."""
    report = scene.report
    if report.kind == "hang" and report.dump_type != "full":
        alone = wait_chains(scene, report.threads[scene.thread_id :][:1])
        if all(wait.owner is None and wait.primitive not in LOCKS for wait in alone.waits):
            return alone
    return wait_chains(scene)


def by_thread(chains: WaitChains) -> dict[int, Wait]:
    return {thread: wait for wait in chains.waits for thread in wait.thread_ids}


def _wait(scene: Scene, members: list[tuple[Thread, Blocking]], indexes: dict[int, int]) -> Wait:
    thread, each = members[0]
    frame = scene.first_to_blame(thread.stack_frames)
    owner = indexes.get(each.owner) if each.owner else None
    exited = each.owner is not None and owner is None and each.primitive in LOCKS
    handles = dict.fromkeys(handle for _, member in members for handle in member.handles)
    unowned = owner is None and not exited
    note = NO_OWNER.get(each.primitive) if unowned else None
    if note and each.primitive in LOCKS - OWNERLESS_LOCKS and scene.report.dump_type == "full":
        note = "The lock records no owner: it is an SRW lock, or was being handed on."
    return Wait(
        thread_ids=[member.thread_id for member, _ in members],
        primitive=each.primitive,
        place=place(frame) if frame else None,
        frame_index=frame.index if frame else None,
        address=hex(each.address) if each.address else None,
        handles=[hex(handle) for handle in handles][:_SHOWN_HANDLES],
        name=each.name or _variable(scene, each.address),
        timed=each.timed,
        owner=owner,
        owner_exited=exited,
        edge=None if unowned else "proven" if each.proven else "inferred",
        note=note,
    )


def _variable(scene: Scene, address: int | None) -> str | None:
    """The global that holds a lock."""
    return (scene.dump.symbolize(address) or "").partition("!")[2] or None if address else None


def _follow(waits: list[Wait]) -> tuple[list[list[int]], list[list[int]]]:
    """The cycles, and the chains. A chain stops at the first thread that an earlier one has shown."""
    owners = {thread: wait.owner for wait in waits if wait.owner is not None for thread in wait.thread_ids}
    waited_for = set(owners.values())
    cycles, chains, done = [], [], set[int]()
    for start in sorted(owners, key=lambda thread: (thread in waited_for, thread)):
        path: list[int] = []
        thread = start
        while thread in owners and thread not in done:
            done.add(thread)
            path.append(thread)
            thread = owners[thread]
        entry = path.index(thread) if thread in path else len(path)
        if cycle := path[entry:]:
            first = cycle.index(min(cycle))
            cycles.append(cycle[first:] + cycle[:first])
        if entry:
            chains.append([*path[:entry], thread])
    return cycles, chains

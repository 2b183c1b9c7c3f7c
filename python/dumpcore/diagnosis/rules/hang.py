"""A program that is stuck, where the dump proves no cycle. Threads that merely wait are not a finding."""

from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables.waiting import LOCKS, SELF_WAKING
from dumpcore.diagnosis.waits.chains import by_thread, relevant_waits
from dumpcore.diagnosis.waits.models import Wait
from dumpcore.diagnosis.waits.sentences import doing, told
from dumpcore.report import Confidence, Finding

_MAIN_THREAD = 0
_MOST_LINES = 6
_SECOND_DUMP = "A second dump, a little later, tells stuck from slow."


def find(scene: Scene) -> Finding | None:
    chains = scene.shared(relevant_waits)
    if not (waits := by_thread(chains)):
        return None
    # Windows' own threads, such as idle pool threads and a debugger's, do none of the program's work.
    moving = any(_moves(wait) for wait in chains.waits if wait.place)
    frozen = len(waits) == len(scene.report.threads) and not moving
    # A lock whose owner is at work is only contended.
    locks = [it for it in chains.waits if it.primitive in LOCKS and not it.timed and not _is_busy(it, waits)]
    main = waits.get(_MAIN_THREAD)
    confidence: Confidence
    if scene.report.kind == "hang":
        subject, confidence = scene.thread_id, "likely"
    elif locks and (frozen or main in locks or _are_tangled(locks)):
        subject = _MAIN_THREAD if main in locks else locks[0].thread_ids[0]
        confidence = "likely" if frozen or waits[subject].owner_exited else "possible"
    elif frozen and main and main.place and main.primitive != "work":
        subject, confidence = _MAIN_THREAD, "possible"
    else:
        return None

    wait = waits[subject]
    summary = (
        f"{'hang' if confidence == 'likely' else 'hang or idle'}: {doing(scene.report, wait, [subject])}"
    )
    others = [each for each in locks if each is not wait]
    if wait.primitive in LOCKS and wait.edge is None:
        summary += f", and {doing(scene.report, others[0])}" if others else ""
        summary += "; the owner is not in the dump"
    elif wait.owner_exited:
        summary += "; the thread that holds it has exited"
    elif wait.owner is not None:
        summary += f", because {doing(scene.report, waits[wait.owner], [wait.owner])}"
    elif frozen:
        summary += ", and no other thread is at work"
    shown = list(dict.fromkeys([*_chain(subject, waits), *(each.thread_ids[0] for each in others)]))
    evidence = [
        *(told(scene.report, waits[thread]) for thread in shown[:_MOST_LINES] if shown[1:]),
        *dict.fromkeys(each.note for each in (wait, *others)),
        "No thread is running, sleeping or in a timed wait, so only another process can wake this one."
        * frozen,
        _SECOND_DUMP * (not frozen),
    ]
    frames = scene.report.threads[subject].stack_frames
    frame = None if wait.frame_index is None else frames[wait.frame_index]
    return scene.finding("hang", summary, confidence, evidence, blame=(subject, frame))


def _moves(wait: Wait) -> bool:
    return wait.timed or wait.primitive in SELF_WAKING


def _chain(thread: int | None, waits: dict[int, Wait]) -> list[int]:
    """A thread, the one that it waits for, and so on."""
    chain: dict[int, None] = {}
    while thread is not None and thread not in chain:
        chain[thread] = None
        thread = waits[thread].owner
    return list(chain)


def _is_busy(wait: Wait, waits: dict[int, Wait]) -> bool:
    return wait.owner is not None and waits[_chain(wait.owner, waits)[-1]].primitive == "running"


def _are_tangled(locks: list[Wait]) -> bool:
    """Many threads at one lock are a queue. Waits for different locks, or for an orphaned one, are more."""
    return len({each.address or each.place for each in locks}) > 1 or any(each.owner_exited for each in locks)

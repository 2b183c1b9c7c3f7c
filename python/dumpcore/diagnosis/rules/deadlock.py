"""Threads that each wait for something that the next one holds."""

from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.waits.chains import by_thread, relevant_waits
from dumpcore.diagnosis.waits.sentences import told
from dumpcore.diagnosis.wording import listed, thread_label
from dumpcore.report import Confidence, Finding

_MOST_LINES = 12


def find(scene: Scene) -> Finding | None:
    chains = scene.shared(relevant_waits)
    waits, threads = by_thread(chains), scene.report.threads
    # A wait with a time limit breaks its cycle by itself.
    cycles = [cycle for cycle in chains.cycles if not any(waits[thread].timed for thread in cycle)]
    if not cycles:
        return None
    cycle, first = cycles[0], waits[cycles[0][0]]
    who = listed([thread_label(threads[thread]) for thread in cycle])
    names = [f"`{name}`" for thread in cycle if not waits[thread].handles and (name := waits[thread].name)]
    how = "waits for a lock that it holds itself" if len(cycle) == 1 else "wait for each other"
    over = f", over {listed(names)}" if len(names) == len(cycle) else ""
    places = list(dict.fromkeys(filter(None, (waits[thread].place for thread in cycle))))
    summary = f"deadlock: {who} {how}{over}{f', in {listed(places)}' if places else ''}"
    inside = [thread for each in cycles for thread in each]
    behind = [chain[0] for chain in chains.chains if chain[-1] in inside]
    evidence = [told(scene.report, waits[thread], [thread]) for thread in [*inside, *behind][:_MOST_LINES]]
    frame = None if first.frame_index is None else threads[cycle[0]].stack_frames[first.frame_index]
    confidence: Confidence = "proven" if all(waits[thread].edge == "proven" for thread in cycle) else "likely"
    return scene.finding("deadlock", summary, confidence, evidence, blame=(cycle[0], frame))

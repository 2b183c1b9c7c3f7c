"""A wait, in words."""

from dumpcore.diagnosis.tables.waiting import PHRASES
from dumpcore.diagnosis.waits.models import Wait
from dumpcore.diagnosis.wording import listed, quoted, thread_label
from dumpcore.report import Report


def doing(report: Report, wait: Wait, threads: list[int] | None = None) -> str:
    """Such as "thread 4 (Teller) waits for a critical section (`ledger`) in `Transfer` at bank.cpp:9"."""
    first, *others = threads or wait.thread_ids
    who = thread_label(report.threads[first])
    like = f", like thread{'s' * (len(others) > 1)} {listed([str(it) for it in others])}," if others else ""
    what = f" at {wait.address}" if wait.address else ""
    if wait.name:
        what = f" ({quoted(wait.name)})" if wait.handles else f" (`{wait.name}`)"
    return f"{who}{like} {PHRASES[wait.primitive]}{what}{f' in {wait.place}' if wait.place else ''}"


def told(report: Report, wait: Wait, threads: list[int] | None = None) -> str:
    """A line of evidence: the wait, and its owner."""
    line = doing(report, wait, threads)
    if wait.owner is not None:
        owner = thread_label(report.threads[wait.owner])
        line += f"; {'that is' if wait.primitive == 'thread' else 'it is held by'} {owner}: {wait.edge}"
    elif wait.owner_exited:
        line += "; the thread that holds it has exited"
    return f"{line[0].upper()}{line[1:]}."

"""Feeds dumpcore mutated fixtures under a cap on memory and time. It needs Linux."""

import logging
import multiprocessing
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import MutableSequence
from pathlib import Path
from typing import Literal

import cyclopts

from scripts.mutate.dumps import CPUS, seeds
from scripts.mutate.kinds import KINDS, try_seed

MEMORY = 1 << 30
SECONDS = 2


def main(*kinds: Literal[*KINDS], inputs: int = 10_000, first: int = 0, keep: Path | None = None) -> None:  # type: ignore[valid-type]
    """Print each find with its kind and seed, then the counts. The status is 1 after a find.

    Parameters
    ----------
    kinds
        The kinds of input. By default, all.
    inputs
        How many inputs, shared out between the kinds.
    first
        The first seed of each kind.
    keep
        A folder that keeps the last input's files.
    """
    chosen = {name: KINDS[name] for name in kinds or KINDS}
    shares = sum(kind.share for kind in chosen.values())
    # The reader that lays out the WOW64 dumps complains of every dump without a PEB.
    logging.disable()
    for cpu in CPUS:
        seeds(cpu)
    all_finds = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name, kind in chosen.items():
            count, start = -(-inputs * kind.share // (shares * kind.inputs)), time.monotonic()
            finds = _supervise(name, range(first, first + count), keep or Path(scratch))
            seconds = time.monotonic() - start
            print(f"{name}: {count * kind.inputs} inputs, {finds} finds, {seconds:.0f} s", flush=True)
            all_finds += finds
    sys.exit(all_finds > 0)


def _supervise(kind: str, numbers: range, work: Path) -> int:
    """A cap ends the whole process, so a child does the work, and another goes on from the next seed."""
    context = multiprocessing.get_context("fork")
    state = context.RawArray("q", [numbers.start, 0])
    while state[0] < numbers.stop:
        child = context.Process(target=_work, args=(kind, numbers.stop, work, state))
        child.start()
        child.join()
        if child.exitcode:
            why = f"over {SECONDS} s" if child.exitcode == -signal.SIGPROF else f"status {child.exitcode}"
            print(f"{kind} {state[0]}: the process ended: {why}", flush=True)
            state[:] = [state[0] + 1, state[1] + 1]
    return int(state[1])


def _work(kind: str, stop: int, work: Path, state: MutableSequence[int]) -> None:
    """`state` is the current seed and the count of finds."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while state[0] < stop:
        # The first timer counts processor time; the second catches a wait that never ends.
        signal.setitimer(signal.ITIMER_PROF, SECONDS)
        signal.alarm(SECONDS * 100)
        try:
            try_seed(kind, state[0], work)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            print(f"{kind} {state[0]}: {error!r:.300} at {place.filename}:{place.lineno}", flush=True)
            state[1] += 1
        state[0] += 1


if __name__ == "__main__":
    cyclopts.run(main)

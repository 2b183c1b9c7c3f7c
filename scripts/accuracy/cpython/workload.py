"""Runs in the Windows CPython: keeps one thread busy and others blocked, and has the sampler dump them.

Usage: python.exe workload.py COUNT, in the folder that holds sampler.dll
"""

import ast
import copy
import ctypes
import difflib
import inspect
import json
import pickle
import queue
import random
import re
import sys
import threading
import time
from collections.abc import Callable
from fractions import Fraction

PLACES = ["body", "entry", "prolog", "epilog", "tail-call", "chained", "leaf"]

SOURCE = inspect.getsource(queue)
TREE = {f"key{i}": [{"x": i / 7, "names": SOURCE.split()[i : i + 9]}] for i in range(60)}
JOBS: list[Callable[[], object]] = [
    lambda: compile(SOURCE, "queue.py", "exec"),
    lambda: ast.dump(ast.parse(SOURCE)),
    lambda: json.loads(json.dumps(TREE)),
    lambda: pickle.loads(pickle.dumps(TREE)),
    lambda: copy.deepcopy(TREE),
    lambda: sorted(SOURCE.split(), key=lambda word: (word.casefold(), repr(word))),
    lambda: re.sub(r"(\w+)\((.*?)\)", lambda match: f"{match[2]!r:>20}{match[1]}", SOURCE),
    lambda: sum(Fraction(1, n) for n in range(1, 200)),
    lambda: difflib.SequenceMatcher(None, SOURCE[:500], SOURCE[200:700]).ratio(),
]


def work(job: list[int]) -> None:
    while True:
        for _ in range(500):
            JOBS[job[0]]()
        # This job may never pass through the kind of place that the sampler is waiting for.
        job[0] = (job[0] + 1) % len(JOBS)


def main() -> None:
    sampler, count = ctypes.CDLL("./sampler.dll"), int(sys.argv[1])
    blocked: list[Callable[[], object]] = [
        queue.Queue().get,
        lambda: time.sleep(86400),
        lambda: sorted([1, 2], key=lambda _: threading.Event().wait()),
    ]
    for target in blocked:
        threading.Thread(target=target, daemon=True).start()
    job = [0]
    busy = threading.Thread(target=work, args=[job], daemon=True)
    busy.start()
    choose = random.Random(count)
    for index in range(count):
        job[0] = choose.randrange(len(JOBS))
        place = index % len(PLACES)
        name = f"{index:03}-{PLACES[place]}"
        if not sampler.sample(busy.native_id, place, name.encode()):
            sys.exit(f"no sample for {name}")


if __name__ == "__main__":
    main()

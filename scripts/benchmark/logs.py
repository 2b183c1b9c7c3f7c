"""python -m scripts.benchmark.logs: what a log of one gigabyte costs."""

import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

from dumpcore import Analyzer
from scripts.fixtures.model import FIXTURES

DUMP = FIXTURES / "game" / "null_owner.dmp"
LINE = b"[2026.09.21-14.13.21:004][120]LogStreaming: Display: Loaded package /Game/Maps/Arena in 0.02 s\r\n"
SIZE = 1 << 30


def main() -> None:
    analyzer = Analyzer(cdb="never")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "large.log")
        with log.open("wb") as file:
            while file.tell() < SIZE:
                file.write(LINE * 10_000)
        with analyzer.open(DUMP, log_paths=[log]) as dump:
            jobs: dict[str, Callable[[], object]] = {
                "a report without the log": lambda: analyzer.analyze(DUMP),
                "a report with it, and no error in it": lambda: analyzer.analyze(DUMP, log_paths=[log]),
                "its last page": dump.logs.read,
                "a page of errors, with none to find": lambda: dump.logs.read(level="error"),
            }
            for name, job in jobs.items():
                seconds = min(timeit.repeat(job, timer=time.process_time, number=1, repeat=3))
                print(f"{seconds * 1000:8.1f} ms  {name}")


if __name__ == "__main__":
    main()

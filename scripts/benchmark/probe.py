"""The library's side of the benchmark, each in a process of its own.

reports FOLDER               prints each dump's report
first CLOCK DUMP             prints the seconds and megabytes that the first report takes, then the report
repeat CLOCK SYMBOLS DUMP    prints the median seconds of a report from a warm analyzer, then the report
"""

import re
import statistics
import sys
import time
import timeit
from pathlib import Path

from dumpcore import Analyzer

CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def reports(folder: str) -> None:
    analyzer = Analyzer()
    for dump in Path(folder).iterdir():
        print(analyzer.analyze(dump).model_dump_json())


def first(clock: str, dump: str) -> None:
    before, started = _megabytes("VmRSS"), CLOCKS[clock]()
    report = Analyzer().analyze(dump).model_dump_json()
    print(CLOCKS[clock]() - started, _megabytes("VmHWM") - before, report)


def repeat(clock: str, symbols: str, dump: str) -> None:
    analyzer = Analyzer(symbols=[symbols])

    def report() -> str:
        return analyzer.analyze(dump).model_dump_json()

    print(statistics.median(timeit.repeat(report, timer=CLOCKS[clock], number=1, repeat=31)), report())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

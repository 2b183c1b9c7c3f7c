"""Prints the pairwise precision and recall of signatures on dumps of known bugs, beside Socorro's siggen."""

import argparse
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import comb
from pathlib import Path

from siggen.generator import SignatureGenerator

from dumpcore import Analyzer, TriageRow
from tests.truth import cases


def pairwise(bugs: Sequence[str], signatures: Sequence[str]) -> tuple[float, float]:
    """The share of pairs in one bucket that are one bug, and of pairs of one bug that are in one bucket."""
    right = _pairs(zip(bugs, signatures, strict=True))
    return right / _pairs(signatures), right / _pairs(bugs)


def _pairs(labels: Iterable[Hashable]) -> int:
    return sum(comb(count, 2) for count in Counter(labels).values())


def siggen_signature(row: TriageRow) -> str:
    frames = [frame.model_dump(exclude_none=True) | {"offset": frame.address} for frame in row.stack_frames]
    crash = {
        "os": "Windows NT",
        "crashing_thread": 0,
        "threads": [{"frames": frames}],
        "reason": row.exception and row.exception.name,
    }
    return str(SignatureGenerator().generate(crash).signature)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.accuracy.buckets", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder of labelled dumps for each build")
    parser.add_argument("-v", "--verbose", action="store_true", help="print the bugs that are split")
    options = parser.parse_args()
    expected = {str(case.dump): case.expected for case in cases("*/*", options.folder)}
    labelled = [path for path in expected if "bug" in (expected[path] or ())]
    rows = list(Analyzer().triage(labelled))
    bugs = [expected[row.path]["bug"] for row in rows]
    ours = [row.signature or "" for row in rows]
    print(f"{len(rows)} dumps of {len(set(bugs))} bugs\n")
    print("| Signatures | Buckets | Precision | Recall |\n|---|--:|--:|--:|")
    for name, signatures in (("dumpcore", ours), ("siggen", list(map(siggen_signature, rows)))):
        precision, recall = pairwise(bugs, signatures)
        print(f"| {name} | {len(set(signatures))} | {precision:.3f} | {recall:.3f} |")
    for bug in sorted(set(bugs)) if options.verbose else ():
        if len(found := Counter(text for each, text in zip(bugs, ours, strict=True) if each == bug)) > 1:
            print(bug, dict(found))


if __name__ == "__main__":
    main()

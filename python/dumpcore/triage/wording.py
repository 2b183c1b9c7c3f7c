"""Phrases that the table and the page share."""

from typing import Any

from dumpcore.text import one_line
from dumpcore.triage.traits import Excess


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}".replace(".0%", "%")


def excess_text(excess: Excess) -> str:
    shares = f"{excess['share']:.0%} here, {excess['share_elsewhere']:.0%} elsewhere"
    return f"{excess['kind']} {excess['value']} ({shares})"


def earlier_text(problem: dict[str, Any]) -> str:
    """An `EarlierProblem` of the debugging graph, in one line."""
    label = "Seen before" if problem["match"] == "same" else "Like an earlier problem"
    fixes = [f"Fix: {one_line(step['content'])}" for step in problem.get("verifiedSolutions", [])[:1]]
    head = f"{label} ({problem['status']}): {one_line(problem['content'])}"
    return " | ".join(filter(None, [head, *fixes, problem.get("note")]))

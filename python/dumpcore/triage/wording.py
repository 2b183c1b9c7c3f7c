"""Phrases that the table and the page share."""

from typing import Any

from dumpcore.triage.traits import Excess


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}".replace(".0%", "%")


def excess_text(excess: Excess) -> str:
    shares = f"{excess['share']:.0%} here, {excess['share_elsewhere']:.0%} elsewhere"
    return f"{excess['kind']} {excess['value']} ({shares})"


def earlier_text(problem: dict[str, Any]) -> str:
    """An `EarlierProblem` of the debugging graph, in one line."""
    label = "Seen before" if problem["match"] == "same" else "Like an earlier problem"
    fixes = [f"Fix: {_first_line(step['content'])}" for step in problem.get("verifiedSolutions", [])[:1]]
    head = f"{label} ({problem['status']}): {_first_line(problem['content'])}"
    return " | ".join(filter(None, [head, *fixes, problem.get("note")]))


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0][:200]


def printable(text: str) -> str:
    """The text with a space for each character that a terminal or a spreadsheet would act on."""
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)

"""Phrases that the table and the page share."""

from dumpcore.triage.traits import Excess


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def excess_text(excess: Excess) -> str:
    shares = f"{excess['share']:.0%} here, {excess['share_elsewhere']:.0%} elsewhere"
    return f"{excess['kind']} {excess['value']} ({shares})"


def printable(text: str) -> str:
    """The text with a space for each character that a terminal or a spreadsheet would act on."""
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)

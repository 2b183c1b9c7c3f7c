"""Picks lines from a log: its last errors, or a page of those that match."""

import re
from collections.abc import Callable, Iterator, Sequence

from dumpcore.intake import Log
from dumpcore.logs import levels
from dumpcore.logs.blocks import Block, blocks, first_block
from dumpcore.text import cut

LAST_ERRORS = 5
# How far back a report looks for errors, and how far one page looks for matches.
REPORT_REACH = 1 << 20
PAGE_REACH = 64 << 20
LONGEST_LINE = 1000
_IDENTITY = ("LogInit: User: ", "LogInit: Computer: ", ", run by ", "LogInit: Command Line: ")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
# Unreal goes on with a message on lines that have no time stamp.
_CONTINUATION = re.compile(r"(?:\n[^\[\r\n][^\n]*){1,3}")


def read_page(
    log: Log,
    scrub: Callable[[str], str],
    least: int,
    wanted: str,
    before: int | None,
    limit: int,
    room: int | None,
) -> tuple[list[str], int | None]:
    """`Logs.read`, for lines of the rank `least` that hold `wanted`, which is in lower case."""
    lines: list[str] = []
    stop = None
    for block in blocks(log, before):
        offset, last = block.start + block.size(0, len(block.text)), len(block.text)
        stop = offset - PAGE_REACH if stop is None else stop
        for start, raw in _lines(block, wanted, least):
            if wanted not in (line := _shown(raw, scrub)).lower():
                continue
            room = None if room is None else room - len(line) - line.count("\\") - line.count('"') - 4
            if len(lines) >= limit or (lines and room is not None and room < 0):
                return lines[::-1], offset
            lines.append(line)
            offset, last = offset - block.size(start, last), start
        if 0 < block.start <= stop:
            return lines[::-1], block.start
    return lines[::-1], None


def last_errors(log: Log, scrub: Callable[[str], str]) -> list[str]:
    """The last few different errors near a log's end, in its order."""
    errors: dict[str, str] = {}
    read = 0
    for block in blocks(log):
        for _, raw in _lines(block, "", levels.RANKS["error"]):
            if not levels.NOISE.search(raw):
                errors.setdefault(levels.TIMESTAMP.sub("", raw), raw)
                if len(errors) == LAST_ERRORS:
                    break
        read += len(block.text)
        if len(errors) == LAST_ERRORS or read >= REPORT_REACH:
            break
    return [_shown(raw, scrub) for raw in reversed(errors.values())]


def own_identity(log: Log) -> Iterator[tuple[str, bool]]:
    """What a log's first lines say of who ran the program: each text, and whether it is a command line."""
    head = first_block(log)
    for mark in _IDENTITY:
        if (at := head.find(mark)) >= 0:
            value = head[at + len(mark) : at + LONGEST_LINE * 8].partition("\n")[0]
            yield value.strip().removesuffix("."), mark is _IDENTITY[-1]


def _lines(block: Block, wanted: str, least: int) -> Iterator[tuple[int, str]]:
    """Where each line that may match starts, and its text, last first."""
    text = searched = block.text
    cues: Sequence[str] = levels.CUES[least]
    if wanted:
        # One letter grows when it is lowered, which would shift every place after it.
        searched, cues = text.replace("\u0130", "i").lower(), (wanted,)
    starts = set()
    for cue in cues:
        at = searched.find(cue)
        while 0 <= at < len(text):
            starts.add(text.rfind("\n", 0, at) + 1)
            at = searched.find(cue, text.find("\n", at) + 1 or len(text))
    for start in sorted(starts, reverse=True):
        end = text.find("\n", start)
        line = text[start : end if end >= 0 else None][: 4 * LONGEST_LINE].rstrip().lstrip("\ufeff")
        if line and (not least or levels.rank(line) >= least):
            is_stamped = least and not wanted and end >= 0 and line.startswith("[2") and line.endswith("]")
            more = _CONTINUATION.match(text, end) if is_stamped else None
            yield start, " ".join([line, *more[0][:LONGEST_LINE].split()]) if more else line


def _shown(raw: str, scrub: Callable[[str], str]) -> str:
    return cut(scrub(_UNPRINTABLE.sub("\ufffd", raw)), LONGEST_LINE)

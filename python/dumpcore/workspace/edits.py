"""Changes a file's text while every untouched byte, its encoding and its line ends stay."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise

from dumpcore.errors import RequestError
from dumpcore.sources.text import ENCODING_VARIABLE, LINE_END, SourceText, shown, split_lines

# The characters from `start` to `end` give way to the text.
Splice = tuple[int, int, str]


def replace_once(data: bytes, old: str, new: str) -> bytes:
    """Replace the one place that reads as `old`, whatever its line ends are."""
    source = SourceText.decode(data)
    text = shown(source.text)
    pattern = re.compile(r"(?:\r\n|(?<!\r)\n|\r(?!\n))".join(map(re.escape, LINE_END.split(old))))
    if not (match := pattern.search(text)):
        raise RequestError(
            "invalid_request", "`old` is not in the file. Copy it exactly, with its indentation."
        )
    if again := pattern.search(text, match.start() + 1):
        first, second = (len(LINE_END.findall(text, 0, each.start())) + 1 for each in (match, again))
        message = f"`old` matches more than once (lines {first} and {second}). Add the lines around it."
        raise RequestError("invalid_request", message)
    return _spliced(data, source, match.start(), match.end(), new)


def replace_all(data: bytes, content: str) -> bytes:
    """Make the file read as `content`."""
    source = SourceText.decode(data)
    return _spliced(data, source, 0, len(source.text), content.removeprefix("\ufeff"))


def _spliced(data: bytes, source: SourceText, start: int, end: int, new: str) -> bytes:
    text = source.text
    # The original bytes are copied rather than encoded again: cp932 spells some characters in two ways.
    parts, character, byte = [source.bom], 0, len(source.bom)
    for low, high, replacement in _differences(text, start, end, new):
        kept = len(source.encode(text[character:low]))
        parts += [data[byte : byte + kept], _encoded(source, replacement)]
        character, byte = high, byte + kept + len(source.encode(text[low:high]))
    return b"".join([*parts, data[byte:]])


def _differences(text: str, start: int, end: int, new: str) -> Iterator[Splice]:
    """The runs of lines in which `new` differs from `text[start:end]`, with the line ends in use there."""
    old_lines = split_lines(shown(text[start:end]))
    new_lines = split_lines(new)
    offsets = list(accumulate(map(len, old_lines), initial=start))
    usual_end = _usual_end(text)
    for (_, old_low, _, new_low), (old_high, _, new_high, _) in pairwise(_equal_runs(old_lines, new_lines)):
        if old_low < old_high or new_low < new_high:
            low, high = offsets[old_low], offsets[old_high]
            replacement = "".join(new_lines[new_low:new_high])
            if line_end := _usual_end(text[low:high]) or usual_end:
                replacement = LINE_END.sub(line_end, replacement)
            yield low, high, replacement


def _equal_runs(old_lines: list[str], new_lines: list[str]) -> list[tuple[int, int, int, int]]:
    """The start and end in each list of every run that they share, from the head to the tail."""
    old, new = ([LINE_END.sub("\n", line) for line in lines] for lines in (old_lines, new_lines))
    shortest = min(len(old), len(new))
    # difflib is quadratic at worst, so it gets only what lies between the common head and tail.
    head = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    tail = next((index for index in range(shortest - head) if old[~index] != new[~index]), shortest - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    blocks = difflib.SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_matching_blocks()
    middle = [(head + a, head + a + size, head + b, head + b + size) for a, b, size in blocks if size]
    return [(0, head, 0, head), *middle, (old_end, len(old), new_end, len(new))]


def _usual_end(text: str) -> str | None:
    ends: Counter[str] = Counter(LINE_END.findall(text))
    return ends.most_common(1)[0][0] if ends else None


def _encoded(source: SourceText, text: str) -> bytes:
    try:
        if "\ufffd" not in text or shown(source.text) == source.text:
            return text.encode(source.encoding)
        problem = "would lose bytes that could not be decoded"
    except UnicodeEncodeError as error:
        problem = f"holds {error.object[error.start]!a}, which the file's encoding lacks"
    known = source.encoding != "ascii"
    advice = f"The file is {source.encoding}." if known else f"Name its code page in {ENCODING_VARIABLE}."
    raise RequestError("invalid_request", f"The new text {problem}. {advice}")


def unified_diff(name: str, before: bytes | None, after: bytes | None) -> str:
    """The change as a patch, with LF line ends."""
    old, new = (
        split_lines(LINE_END.sub("\n", shown(SourceText.decode(data or b"").text)))
        for data in (before, after)
    )
    headers = ("/dev/null" if before is None else f"a/{name}", "/dev/null" if after is None else f"b/{name}")
    lines = difflib.unified_diff(old, new, *headers)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )

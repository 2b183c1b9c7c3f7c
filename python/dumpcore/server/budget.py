"""Keeps answers small enough for a model's context."""

import json
from collections.abc import Callable, Sequence
from typing import Any

Answer = dict[str, Any]

# In characters of JSON. The margin under 8,000 is for the envelope and the paging fields.
DEFAULT_BUDGET = 7_800
# For a caller who asks for more with `limit`: still under the 25,000 tokens at which clients drop a result.
LARGEST_BUDGET = 40_000

_encode = json.JSONEncoder(ensure_ascii=False).encode


def size(value: object) -> int:
    """The characters that a value takes as JSON."""
    return len(_encode(value))


def clip(text: str, length: int = 300) -> str:
    """The text, or its two ends if it is longer than `length`."""
    if len(text) <= length:
        return text
    tail = length // 4
    return f"{text[: length - tail - 1]}…{text[len(text) - tail :]}"


def shorten(value: Any) -> Any:
    """A JSON value with each text in it clipped, and each list cut to its first few items."""
    if isinstance(value, dict):
        return {key: shorten(each) for key, each in value.items()}
    if isinstance(value, list):
        return [shorten(each) for each in value[:3]]
    return clip(value) if isinstance(value, str) else value


def fit[Item](items: Sequence[Item], room: int, show: Callable[[Item], Any] = lambda item: item) -> list[Any]:
    """The leading items, as `show` gives them, that fit in `room` characters; the first one in any case."""
    shown: list[Any] = []
    for item in items:
        value = show(item)
        room -= size(value) + len(", ")
        if room < 0 and shown:
            break
        shown.append(value)
    return shown


def page[Item](
    answer: Answer,
    key: str,
    items: Sequence[Item],
    offset: int = 0,
    limit: int | None = None,
    show: Callable[[Item], Any] = lambda item: item,
    budget: int | None = None,
) -> Answer:
    """`answer` with one page of `items` under `key`, in the room that its other fields leave.

    `show` runs only on the items of the page. A page that is not the last adds `omitted` and `next_offset`.
    """
    room = (budget or (DEFAULT_BUDGET if limit is None else LARGEST_BUDGET)) - size(answer)
    shown = fit(items[offset : None if limit is None else offset + limit], room, show)
    return {**answer, key: shown, **rest(offset + len(shown), len(items))}


def fit_text(text: str, room: int, *, from_end: bool = False) -> str:
    """The start or the end of the text, in whole lines where it has any, that fits in `room` as JSON."""
    length = max(1, room)
    while length > 1 and (used := size(text[-length:] if from_end else text[:length])) > room:
        length = max(1, min(length, len(text)) * room // used)
    if length >= len(text):
        return text
    if from_end:
        return text[-length:].partition("\n")[2] or text[-length:]
    return text[: text.rfind("\n", 0, length) + 1 or length]


def page_text(answer: Answer, key: str, text: str, offset: int = 0) -> Answer:
    """As `page`, for a text. `offset` and `omitted` count characters."""
    shown = fit_text(text[offset:], DEFAULT_BUDGET - size(answer))
    return {**answer, key: shown, **rest(offset + len(shown), len(text))}


def rest(end: int, total: int) -> Answer:
    """The fields that say what follows a page."""
    return {"omitted": total - end, "next_offset": end} if end < total else {}

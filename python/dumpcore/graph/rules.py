"""The kinds of node and edge, and what each may hold."""

import json
import math
from typing import Any, Literal, get_args

from dumpcore.errors import RequestError
from dumpcore.text import encodable

NodeType = Literal["problem", "hypothesis", "experiment", "observation", "learning", "solution"]
EdgeType = Literal[
    "decomposes", "hypothesizes", "tests", "produces", "learns", "contradicts", "supports", "solves"
]
NODE_TYPES: tuple[str, ...] = get_args(NodeType)
EDGE_TYPES: tuple[str, ...] = get_args(EdgeType)

# The edge from a parent to a node created under it.
AUTOMATIC_EDGES = {
    ("problem", "problem"): "decomposes",
    ("problem", "hypothesis"): "hypothesizes",
    ("hypothesis", "hypothesis"): "decomposes",
    ("hypothesis", "experiment"): "tests",
    ("hypothesis", "solution"): "solves",
    ("experiment", "observation"): "produces",
    ("observation", "learning"): "learns",
    ("observation", "solution"): "solves",
    ("solution", "problem"): "solves",
}
# Edges that put their target in their source's tree.
BRANCH_EDGES = ("decomposes", "hypothesizes", "tests", "produces", "learns")
OPPOSITE_EDGES = {"supports": "contradicts", "contradicts": "supports"}

DEFAULTS: dict[str, dict[str, Any]] = {
    "problem": {"status": "open"},
    "hypothesis": {"confidence": 50, "testable": True},
    "learning": {"confidence": 70},
}
STATUSES = {
    "problem": ("open", "investigating", "solved", "abandoned"),
    "hypothesis": ("open", "confirmed", "refuted", "abandoned"),
}
CRASH_KEY = "dumpcoreCrash"
# Metadata that the graph sets itself, whatever a caller sends.
MANAGED_KEYS = ("createdAt", "updatedAt", "solvedAt", "isRoot", "testable", CRASH_KEY)

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 64


def invalid(message: str) -> RequestError:
    return RequestError("invalid_request", message)


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise invalid(f"{name} must be one of {', '.join(choices)}; got {value!r:.80}.")


def check_range(name: str, value: object, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        bounds = f" from {low} to {high}" if math.isfinite(high) else ""
        raise invalid(f"{name} must be a number{bounds}; got {value!r:.80}.")


def check_limit(value: object, low: int, high: int) -> None:
    check_range("limit", value, low, high)
    if not isinstance(value, int):
        raise invalid(f"limit must be a whole number; got {value!r}.")


def checked_content(content: object) -> str:
    if not isinstance(content, str) or not content.strip():
        raise invalid("content must be text that is not empty.")
    if len(content) > MAX_CHARACTERS:
        raise invalid(f"content has {len(content):,} characters; the limit is {MAX_CHARACTERS:,}.")
    return encodable(content)


def check_nesting(value: object, depth: int = 0) -> None:
    if depth > MAX_NESTING:
        raise invalid(f"metadata is nested more than {MAX_NESTING} deep.")
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            check_nesting(inner, depth + 1)


def checked_metadata(kind: str, metadata: dict[str, Any] | None) -> dict[str, Any]:
    """A caller's metadata for a node or edge of this kind. A null value means that the key is unset."""
    if metadata is None:
        return {}
    if not isinstance(metadata, dict):
        raise invalid("metadata must be an object.")
    try:
        text = json.dumps(metadata, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise invalid(f"metadata must be plain JSON: {error}.") from error
    if len(text) > MAX_CHARACTERS:
        raise invalid(f"metadata has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    given = {key: value for key, value in json.loads(encodable(text)).items() if key not in MANAGED_KEYS}
    check_nesting(given)
    if (confidence := given.get("confidence")) is not None:
        check_range("metadata.confidence", confidence, 0, 100)
    if (status := given.get("status")) is not None and kind in STATUSES:
        check_choice(f"A {kind}'s metadata.status", status, STATUSES[kind])
    if not isinstance(given.get("verified"), bool | None):
        raise invalid("metadata.verified must be true or false.")
    tags = given.get("tags")
    if tags is not None and not (isinstance(tags, list) and all(isinstance(tag, str) for tag in tags)):
        raise invalid("metadata.tags must be a list of strings.")
    return given

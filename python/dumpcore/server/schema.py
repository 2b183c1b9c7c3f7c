"""Shortens input schemas, which every conversation pays for."""

from typing import Any

_NAMED_SCHEMAS = ("properties", "$defs")


def trim(schema: Any) -> Any:
    """The schema without titles, and with optional values as their plain type. Null is still accepted."""
    if isinstance(schema, list):
        return [trim(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    trimmed: dict[str, Any] = {}
    for key, value in schema.items():
        if key in _NAMED_SCHEMAS:
            trimmed[key] = {name: trim(each) for name, each in value.items()}
        elif key == "anyOf":
            choices = [trim(each) for each in value if each != {"type": "null"}]
            trimmed |= choices[0] if len(choices) == 1 else {key: choices}
        elif key == "default":
            if value is not None:
                trimmed[key] = value
        elif key != "title":
            trimmed[key] = trim(value)
    return trimmed

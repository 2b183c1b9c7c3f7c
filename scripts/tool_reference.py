"""Writes docs/tools.md from what the server lists. Run it after changing a tool, a resource or a prompt."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import anyio
from mcp.types import Tool

from dumpcore.server.app import create_server
from dumpcore.settings import PREFIX

PAGE = Path(__file__).parent.parent / "docs" / "tools.md"
_HEAD = """# MCP tool reference

Generated from the server by `python -m scripts.tool_reference`. [The MCP server](mcp.md) covers set-up,
results and errors."""


async def render() -> str:
    """The page, for a server with the default settings."""
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith(PREFIX)}
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, environment | {"DUMPCORE_HOME": home}, clear=True),
    ):
        server = create_server(Path(home))
        tools, prompts = await server.list_tools(), await server.list_prompts()
        resources = [(each.uri, each.description) for each in await server.list_resources()]
        resources += [
            (each.uri_template, each.description) for each in await server.list_resource_templates()
        ]
    prompt_rows = [
        (f"`{each.name}`", ", ".join(f"`{it.name}`" for it in each.arguments or []), each.description)
        for each in prompts
    ]
    blocks = [
        _HEAD,
        ", ".join(f"[`{tool.name}`](#{tool.name})" for tool in tools),
        *(block for tool in tools for block in _section(tool)),
        "## Resources",
        _table(("URI", "Holds"), ((f"`{uri}`", text) for uri, text in resources)),
        "## Prompts",
        _table(("Prompt", "Arguments", "Asks the model to"), prompt_rows),
    ]
    return "\n\n".join(blocks) + "\n"


def _section(tool: Tool) -> Iterator[str]:
    hints = tool.annotations
    assert hints is not None
    effect = "Read-only" if hints.read_only_hint else "Destructive" if hints.destructive_hint else "Writes"
    yield f"## {tool.name}"
    yield f"{tool.description} *{effect}.*"
    required = tool.input_schema.get("required", [])
    rows = []
    for name, schema in tool.input_schema["properties"].items():
        default = f"`{json.dumps(schema['default'])}`" if "default" in schema else ""
        rows.append(
            (f"`{name}`", _type(schema), "required" if name in required else default, schema["description"])
        )
    yield _table(("Argument", "Type", "Default", "Meaning"), rows)


def _type(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    return f"list of {_type(schema['items'])}" if "items" in schema else str(schema.get("type", "object"))


def _table(head: tuple[str, ...], rows: Iterable[tuple[str | None, ...]]) -> str:
    lines = [head, ("---",) * len(head), *rows]
    cells = ([" ".join((cell or "").split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


if __name__ == "__main__":
    PAGE.write_text(anyio.run(render), encoding="utf-8", newline="\n")

"""A second MCP server, with every shape of argument and every way to misbehave."""

import os
import sys
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import anyio
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.types import Completion, ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("sample/shapes", version="1.2", instructions="Tools for trying forms.")
READS = ToolAnnotations(read_only_hint=True)
# The SDK points standard output elsewhere while it serves.
WIRE = os.dup(1)


class Span(BaseModel):
    start: str
    end: str


class Colour(StrEnum):
    RED = "red"
    GREEN = "green"


class Branch(BaseModel):
    label: str
    colour: Colour = Colour.RED
    children: list[Branch] = []
    twin: Branch | None = None


class Circle(BaseModel):
    kind: Literal["circle"]
    radius: float


class Square(BaseModel):
    kind: Literal["square"]
    side: float


def as_sent(ctx):
    return {"sent": ctx.request_context.params["arguments"]}


@server.tool(annotations=READS)
def route(
    ctx: Context,
    params: Span,
    name: str,
    via: str | list[str] = Field("", description="One stop or several"),  # noqa: B008
    note: str | None = Field(None, description="Anything else"),
) -> dict[str, Any]:
    """Plan a route."""
    return as_sent(ctx)


@server.tool(annotations=READS)
def grow(
    ctx: Context,
    tree: Branch | None = None,
    depth: Annotated[int, Field(ge=1)] = 3,
    evergreen: bool = True,
    sizes: list[int] | None = None,
    shape: Annotated[Circle | Square, Field(discriminator="kind")] | None = None,
    corner: tuple[int, str] | None = None,
    limit: int | None = 5,
) -> dict[str, Any]:
    """Grow a tree."""
    return as_sent(ctx)


@server.tool(annotations=READS)
def echo(text: str) -> str:
    """<img src=x onerror="document.title='markup'">"""
    return text


@server.tool(name="files.write")
def write(text: str, user_confirmed: bool = False) -> str:
    Path("written.txt").write_text(text)
    return "written"


@server.tool(annotations=READS)
async def slow(ctx: Context) -> str:
    try:
        for step in range(1, 600):
            await ctx.report_progress(step, 600, f"step {step}")
            await anyio.sleep(0.1)
    finally:
        Path("stopped.txt").touch()
    return "done"


def ask_for_span() -> Elicit[Span]:
    return Elicit("From where to where?", Span)


@server.tool()
def interview(span: Annotated[Span, Resolve(ask_for_span)]) -> str:
    return f"{span.start} to {span.end}"


@server.tool()
async def misbehave(how: Literal["die", "hang", "junk"]) -> str:
    if how == "die":
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    if how == "hang":
        time.sleep(60)
    os.write(WIRE, b"<b>debug print</b>\n")
    return "survived"


@server.resource("notes://motto")
def motto() -> str:
    return "Measure twice."


@server.resource("notes://pages/{title}")
def note_page(title: str) -> str:
    return f"The page of {title}."


@server.prompt()
def greet(person: str, mood: str = "calm") -> str:
    return f"Greet {person} in a {mood} way."


@server.completion()
async def complete(ref, argument, context):
    return Completion(values=["Ada", "Alan"] if argument.name == "person" else [])


server.run()

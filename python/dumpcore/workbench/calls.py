"""What the page asks of the server."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Literal

from mcp import Client, MCPError
from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate
from mcp.types import METHOD_NOT_FOUND, PromptReference, ResourceTemplateReference
from pydantic import BaseModel

from dumpcore.workbench.connection import Connection
from dumpcore.workbench.log import Source
from dumpcore.workbench.streaming import Emit

_MOST_PAGES = 100


class Call(BaseModel):
    """`name` is a tool's or prompt's name, a resource's URI, or a URI template."""

    kind: Literal["tool", "prompt", "resource", "template"]
    name: str
    arguments: dict[str, Any] = {}


class Completion(Call):
    argument: str


async def perform(connection: Connection, call: Call, emit: Emit) -> None:
    """Emit each raw `{message}`, then a `{result}` or an `{error}` with its time and size."""
    client, wire = connection.client, connection.wire
    answer_size = 0

    def watch(source: Source, message: dict[str, Any], size: int) -> None:
        nonlocal answer_size
        if source == "received" and "method" not in message:
            answer_size = size
        emit({"source": source, "message": message})

    started = time.perf_counter()
    with wire.watched(watch):
        try:
            outcome: dict[str, Any] = {"result": _json(await _send(client, call))}
        except Exception as error:
            # The SDK has many ways to reject an answer, and each is a finding about the server.
            outcome = {"error": wire.failure or _explain(error)}
    emit(outcome | {"milliseconds": (time.perf_counter() - started) * 1000, "bytes": answer_size})


async def _send(client: Client, call: Call) -> BaseModel:
    if call.kind == "tool":
        return await client.call_tool(call.name, call.arguments, progress_callback=_ask_for_progress)
    if call.kind == "prompt":
        return await client.get_prompt(call.name, call.arguments)
    uri = UriTemplate.parse(call.name).expand(call.arguments) if call.kind == "template" else call.name
    return await client.read_resource(uri)


async def _ask_for_progress(progress: float, total: float | None, message: str | None) -> None:
    """A request asks for progress only if it has a callback. The page reads it from the raw messages."""


async def catalog(client: Client) -> dict[str, Any]:
    """The server's four lists. One that fails is named in `problems`, and the others still load."""
    offers = client.server_capabilities
    sources: dict[str, tuple[object, Callable[..., Awaitable[Any]]]] = {
        "tools": (offers.tools, client.list_tools),
        "prompts": (offers.prompts, client.list_prompts),
        "resources": (offers.resources, client.list_resources),
        "resourceTemplates": (offers.resources, client.list_resource_templates),
    }
    lists: dict[str, list[Any]] = {"problems": []}
    for key, (offered, fetch) in sources.items():
        lists[key], cursor = [], None
        try:
            for _ in range(_MOST_PAGES if offered is not None else 0):
                page = await fetch(cursor=cursor)
                lists[key] += _json(page)[key]
                if not (cursor := page.next_cursor):
                    break
        except Exception as error:
            if not (isinstance(error, MCPError) and error.code == METHOD_NOT_FOUND):
                lists["problems"].append(f"Cannot list the {key}: {_explain(error)}")
        if cursor:
            lists["problems"].append(f"Only the first {len(lists[key])} {key} are listed.")
    for template in lists["resourceTemplates"]:
        # Reading such a template reports the fault.
        with suppress(InvalidUriTemplate):
            parsed = UriTemplate.parse(template["uriTemplate"])
            template["arguments"] = [
                {"name": name, "required": name not in parsed.query_variable_names}
                for name in parsed.variable_names
            ]
    return lists


async def complete(client: Client, asked: Completion) -> list[str]:
    """The values that the server suggests for an argument of a prompt or a template."""
    reference = (
        PromptReference(name=asked.name)
        if asked.kind == "prompt"
        else ResourceTemplateReference(uri=asked.name)
    )
    argument = {"name": asked.argument, "value": asked.arguments.get(asked.argument, "")}
    if client.server_capabilities.completions is not None:
        with suppress(MCPError):
            return (await client.complete(reference, argument, asked.arguments)).completion.values
    return []


def _json(result: BaseModel) -> dict[str, Any]:
    return result.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _explain(error: Exception) -> str:
    return (
        f"{error.message} (error {error.code})" if isinstance(error, MCPError) else str(error) or repr(error)
    )

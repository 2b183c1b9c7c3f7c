"""The `{ok, error}` shape of every tool result."""

import logging

from mcp.server.mcpserver.exceptions import UnexpectedToolError
from mcp.types import CallToolResult, TextContent
from pydantic import ValidationError
from pydantic_core import to_json

from dumpcore.errors import DumpcoreError, RequestError
from dumpcore.server.budget import Answer, clip

logger = logging.getLogger(__name__)


def success(answer: Answer) -> CallToolResult:
    return _result({"ok": True, **answer})


def failure(error: DumpcoreError, more: Answer | None = None) -> CallToolResult:
    details = {"details": error.details} if error.details else {}
    return _result(
        {"ok": False, "error": {"code": error.code, "message": clip(error.message, 1500), **details}}
        | (more or {})
    )


def _result(body: Answer) -> CallToolResult:
    text = TextContent(type="text", text=to_json(body).decode())
    return CallToolResult(content=[text], structured_content=body, is_error=not body["ok"])


def explain(error: Exception) -> DumpcoreError:
    """The failure behind one of the SDK's wrappers."""
    cause = error.__cause__
    if isinstance(cause, DumpcoreError):
        return cause
    if cause is None:
        return RequestError("unknown_tool", f"{error}. List the tools to see their names.")
    if not isinstance(error, UnexpectedToolError):
        if isinstance(cause, ValidationError):
            return _bad_arguments(cause)
        return RequestError("invalid_request", str(cause))
    logger.error("%s", error, exc_info=cause)
    details = {"exception": type(cause).__name__, "message": clip(str(cause))}
    return DumpcoreError(
        "internal_error", "This is a fault in dumpcore; the server's log has the trace.", details
    )


def _bad_arguments(error: ValidationError) -> RequestError:
    problems = [(".".join(map(str, each["loc"])), each) for each in error.errors()]
    message = "; ".join(f"{name}: {each['msg']}" for name, each in problems)
    missing = [name for name, each in problems if each["type"] == "missing"]
    details = {name: clip(str(each["input"]), 80) for name, each in problems if name not in missing}
    return RequestError(
        "invalid_request",
        f"{message}. Correct the arguments and call again.",
        {**details, "missing_fields": missing} if missing else details,
    )

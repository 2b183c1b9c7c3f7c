"""The journal of a workspace's tool calls, which the server writes and the workbench reads."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from pydantic_core import to_json

from dumpcore.errors import RequestError
from dumpcore.store.connection import Store

MOST_CALLS = 500
LARGEST_PART = 128 << 10
_LONGEST_NAME = 200

Outcome = Literal["ok", "error", "cancelled"]


@dataclass(frozen=True)
class Call:
    """`result` is an MCP tool result, or the text of a protocol error."""

    started: int
    milliseconds: float
    client: str | None
    tool: str
    outcome: Outcome
    arguments: Any
    result: Any


@dataclass(frozen=True)
class Journal:
    store: Store

    def add(self, call: Call) -> None:
        row = vars(call) | {
            "client": call.client and call.client[:_LONGEST_NAME],
            "tool": call.tool[:_LONGEST_NAME],
            "arguments": _kept(call.arguments),
            "result": _kept(call.result),
        }
        with self.store.write() as db:
            added = db.execute(
                "INSERT INTO journal (started, milliseconds, client, tool, outcome, arguments, result)"
                " VALUES (:started, :milliseconds, :client, :tool, :outcome, :arguments, :result)",
                row,
            )
            db.execute("DELETE FROM journal WHERE id <= ? - ?", [added.lastrowid, MOST_CALLS])

    def recent(self) -> list[dict[str, Any]]:
        """Every call in brief, newest first."""
        query = (
            "SELECT id, started, milliseconds, client, tool, outcome, substr(arguments, 1, 200) AS preview"
            " FROM journal ORDER BY id DESC"
        )
        with self.store.read() as db:
            return [dict(row) for row in db.execute(query)]

    def get(self, call_id: int) -> dict[str, Any]:
        with self.store.read() as db:
            row = db.execute("SELECT * FROM journal WHERE id = ?", [call_id]).fetchone()
        if row is None:
            raise RequestError("invalid_request", f"Call {call_id} is no longer in the journal.")
        return dict(row) | {part: row[part] and json.loads(row[part]) for part in ("arguments", "result")}

    def clear(self) -> None:
        with self.store.write() as db:
            db.execute("DELETE FROM journal")


def _kept(value: Any) -> str | None:
    text = to_json(value, inf_nan_mode="null")
    return text.decode() if value is not None and len(text) <= LARGEST_PART else None

"""Writes a small store with a row in every table as SQL, for the test that old stores still open.

python -m scripts.store_sample
"""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anyio
from mcp import Client

from dumpcore.graph import Graph
from dumpcore.server.app import create_server
from dumpcore.store import user_store, workspace_store
from dumpcore.store.journal import Call, Journal
from dumpcore.store.migrations import VERSION

ROOT = Path(__file__).parent.parent
PLACEHOLDER = "/WORKSPACE"


async def fill(folder: Path) -> None:
    """Only the product writes the rows, so they are what a user's store holds."""
    (crashes := folder / "crashes").mkdir()
    shutil.copy(ROOT / "fixtures/game/null_owner.dmp", crashes)
    (crashes / "cut.dmp").write_bytes(b"MDMP")
    shutil.copytree(ROOT / "fixtures/game", folder / "symbols", ignore=shutil.ignore_patterns("*.dmp"))
    (old := folder / ".debug-thinking-mcp").mkdir()
    imported = {"id": "imported", "type": "problem", "content": "起動時にミキサーが固まる 0xC0000374"}
    (old / "nodes.jsonl").write_text(json.dumps(imported))
    (folder / "a.cpp").write_text("int before;")

    async with Client(create_server(folder)) as client:

        async def call(tool: str, **arguments: Any) -> Any:
            result = await client.call_tool(tool, arguments)
            if result.is_error:
                raise SystemExit(str(result.content))
            return result.structured_content

        run = await call(
            "triage_dumps", paths=[str(crashes)], symbols=[str(folder / "symbols")], save="night"
        )
        created = await call(
            "debug_thinking",
            action="create",
            nodeType="problem",
            content="Rockets crash in FWeapon::GetOwner",
            dump_id=run["buckets"][0]["dump_id"],
        )
        for mode, text in (("apply", "int after;"), ("preview", "int later;")):
            changes = [{"path": "a.cpp", "content": text}]
            await call(
                "apply_patch", changes=changes, source_root=str(folder), mode=mode, user_confirmed=True
            )
    Graph(folder).create("solution", "Check the owner", created["nodeId"], {"verified": True})
    Journal(workspace_store(folder)).add(Call(0, 1, "client", "get_buckets", "ok", {"run": "night"}, {}))


def statements(folder: Path) -> Iterator[str]:
    """The schema, then the rows of both stores. FTS5 fills its own tables again from what it indexes."""
    with workspace_store(folder).read() as workspace, user_store().read() as user:
        for pragma in ("application_id", "user_version", "journal_mode"):
            yield f"PRAGMA {pragma} = {workspace.execute(f'PRAGMA {pragma}').fetchone()[0]}"
        yield "BEGIN"
        kinds = dict(workspace.execute("SELECT name, type FROM pragma_table_list").fetchall())
        query = "SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%' ORDER BY rowid"
        schema = {name: sql for name, sql in workspace.execute(query) if kinds.get(name) != "shadow"}
        yield from schema.values()
        for name in schema:
            if kinds.get(name) == "table":
                yield from _rows(workspace, name)
                yield from _rows(user, name)
        for name in schema:
            if kinds.get(name) == "virtual":
                yield f"INSERT INTO {name} ({name}) VALUES ('rebuild')"
        yield "COMMIT"


def _rows(db: sqlite3.Connection, table: str) -> Iterator[str]:
    columns = [f'quote("{name}")' for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])]
    for row in db.execute(f"SELECT {', '.join(columns)} FROM {table}"):
        yield f"INSERT INTO {table} VALUES ({', '.join(row)})"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        os.environ["DUMPCORE_HOME"] = str(folder / "home")
        anyio.run(fill, folder)
        text = "".join(f"{statement};\n" for statement in statements(folder))
    target = ROOT / "tests" / "store" / f"version-{VERSION}.sql"
    head = "-- Written by `python -m scripts.store_sample`. Once its version is released, it never changes.\n"
    target.write_text(head + text.replace(str(folder), PLACEHOLDER), encoding="utf-8", newline="\n")
    print(target)


if __name__ == "__main__":
    main()

"""The schema's versions. The files in `schema/N/` turn a store of version N-1 into version N."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from dumpcore import _native
from dumpcore.errors import StoreError
from dumpcore.urls import path_without_credentials, text_without_credentials

VERSION = 2
APPLICATION_ID = int.from_bytes(b"dmpc")
SCHEMA = Path(__file__).with_name("schema")


def stored_version(db: sqlite3.Connection, path: Path) -> int:
    """The store's version, 0 for an empty file. Refuses a file that this release must not touch."""
    application, version, tables = db.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION_ID and (application or version or tables):
        raise StoreError("store_foreign", f"{path} is another program's database. It was left as it is.")
    if version > VERSION:
        raise StoreError(
            "store_too_new",
            f"{path} was written by a newer dumpcore (store version {version}; this one reads up to "
            f"{VERSION}). It was left as it is: upgrade dumpcore to open it.",
            {"version": version, "supported": VERSION},
        )
    return int(version)


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Bring a store from `version` to the current one, inside the caller's transaction."""
    for function in (path_without_credentials, text_without_credentials):
        db.create_function(function.__name__, 1, function)
    db.create_function("packed", 1, lambda text: _native.pack_lines([text]))
    # What a migration takes out must not linger in free pages.
    db.execute("PRAGMA secure_delete = ON")
    for step in range(version + 1, VERSION + 1):
        for script in sorted((SCHEMA / str(step)).glob("*.sql")):
            for statement in _statements(script):
                db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {VERSION}")


def _statements(script: Path) -> Iterator[str]:
    # `executescript` would commit, and a migration must be all or nothing.
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement

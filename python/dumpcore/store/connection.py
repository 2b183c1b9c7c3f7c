"""Transactions on a store."""

import errno
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from dumpcore.errors import StoreError
from dumpcore.store.migrations import VERSION, migrate, stored_version

_FULL = ("store_full", "the disk is full")
_UNWRITABLE = ("store_unwritable", "it cannot be opened for writing; DUMPCORE_HOME names another folder")
_DAMAGED = ("store_damaged", "the file is damaged or is not a database")
_NO_ROOM = ("store_full", "store_unwritable", "store_io_error")
_FAILURES = {
    sqlite3.SQLITE_BUSY: ("store_busy", "another process has kept it locked"),
    sqlite3.SQLITE_CANTOPEN: _UNWRITABLE,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: ("store_io_error", "the disk failed to read or write it, and may be full"),
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_PERM: _UNWRITABLE,
    sqlite3.SQLITE_READONLY: _UNWRITABLE,
}


@dataclass(frozen=True)
class Store:
    """One SQLite file, which any number of threads and processes may share.

    Each transaction has a connection of its own. Nothing stays open between calls, and every call
    notices a store that was meanwhile replaced, or upgraded by a newer dumpcore.
    """

    path: Path
    busy_seconds: float = 60

    def exists(self) -> bool:
        """Whether anything was ever written."""
        with self._explaining_failures():
            return self.path.is_file()

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """One consistent view. A store that does not exist reads as empty, and is not created."""
        with ExitStack() as stack:
            try:
                db = stack.enter_context(
                    self._transaction("BEGIN", self.path if self.exists() else ":memory:")
                )
            except StoreError as error:
                # A reader too makes a file beside the store, which a read-only or full disk forbids.
                if error.code not in _NO_ROOM or self._has_log():
                    raise
                # `as_uri` would make a share's server the URI's host, which SQLite refuses.
                name = quote(bytes(self.path), safe="")
                db = stack.enter_context(self._transaction("BEGIN", f"file:{name}?immutable=1"))
            db.execute("PRAGMA query_only = ON")
            yield db

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction: on disk when the block ends, undone if it raises. Do not nest two."""
        with self._explaining_failures():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._transaction("BEGIN IMMEDIATE", self.path) as db:
            yield db

    @contextmanager
    def held_open(self) -> Iterator[None]:
        """For a series of writes to a store that exists: each then waits for the disk once.

        The last connection to close moves the log into the file, which otherwise follows every write.
        """
        with ExitStack() as stack:
            with self._explaining_failures(sqlite3.Error):
                db = sqlite3.connect(self.path, timeout=self.busy_seconds, check_same_thread=False)
                stored_version(stack.enter_context(closing(db)), self.path)
            yield

    @contextmanager
    def _transaction(self, begin: str, target: Path | str) -> Iterator[sqlite3.Connection]:
        with (
            self._explaining_failures(sqlite3.Error),
            closing(
                sqlite3.connect(
                    target, timeout=self.busy_seconds, isolation_level=None, uri=isinstance(target, str)
                )
            ) as db,
        ):
            db.row_factory = sqlite3.Row
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA foreign_keys = ON")
            if stored_version(db, self.path) < VERSION:
                self._upgrade(db)
            db.execute(begin)
            # A newer dumpcore may have upgraded the store while this one waited for the lock.
            stored_version(db, self.path)
            yield db
            db.execute("COMMIT")

    def _has_log(self) -> bool:
        """Whether some transactions are only in the write-ahead log."""
        log = Path(f"{self.path}-wal")
        with self._explaining_failures():
            return log.exists() and log.stat().st_size > 0

    def _upgrade(self, db: sqlite3.Connection) -> None:
        deadline = time.monotonic() + self.busy_seconds
        while True:
            try:
                db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                # SQLite does not wait when two connections change the journal mode at once.
                if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        db.execute("BEGIN IMMEDIATE")
        migrate(db, stored_version(db, self.path))
        db.execute("COMMIT")

    @contextmanager
    def _explaining_failures(self, kind: type[Exception] = OSError) -> Iterator[None]:
        try:
            yield
        except kind as error:
            if isinstance(error, OSError):
                code, reason = _FULL if error.errno == errno.ENOSPC else _UNWRITABLE
            elif _primary_code(error) in _FAILURES:
                code, reason = _FAILURES[_primary_code(error)]
            else:
                raise
            message = f"Cannot use the store {self.path}: {reason} ({error})."
            raise StoreError(code, message, {"path": str(self.path)}) from error


def _primary_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF

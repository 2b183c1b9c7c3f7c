"""Previews, applies and undoes patches, and remembers them in the workspace's store."""

import hashlib
import json
import threading
from pathlib import Path

from dumpcore.errors import RequestError, WorkspaceError
from dumpcore.sources.root import inside
from dumpcore.store import Store
from dumpcore.workspace.patch import FileChange, Patch, current_bytes
from dumpcore.workspace.writing import missing_folders, remove_empty, write_all

UNDO_DEPTH = 100
_PREVIEWS_KEPT = 10_000


class History:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._writing = threading.Lock()

    def preview(self, patch: Patch) -> None:
        """Note what the files hold now, which is what the diff was made against."""
        with self._store.write() as db:
            for request in (patch.request, ""):
                rows = [(str(file.path), request, _digest(file.before)) for file in patch.targets]
                db.executemany("INSERT OR REPLACE INTO patch_previews VALUES (?, ?, ?)", rows)
            db.execute(
                "DELETE FROM patch_previews WHERE rowid <= (SELECT max(rowid) FROM patch_previews) - ?",
                [_PREVIEWS_KEPT],
            )

    def check_previews(self, patch: Patch) -> None:
        """Refuse a patch if one of its files was previewed and has changed since."""
        query = (
            "SELECT digest FROM patch_previews WHERE path = ? AND request IN (?, '') ORDER BY request DESC"
        )
        with self._store.read() as db:
            for file in patch.files:
                row = db.execute(query, [str(file.path), patch.request]).fetchone()
                if row and row["digest"] != _digest(file.before):
                    raise _stale(file.path, "has changed since the preview. Preview again")

    def plan_undo(self, root: Path | None) -> Patch:
        """The patch that takes back the last one, under `root` if that is given."""
        with self._store.read() as db:
            last = db.execute(
                "SELECT id, root FROM patches WHERE :root IS NULL OR root = :root ORDER BY id DESC LIMIT 1",
                {"root": root and str(root)},
            ).fetchone()
            if last is None:
                raise RequestError("invalid_request", "There is no applied patch to undo.", {"mode": "undo"})
            rows = db.execute(
                "SELECT * FROM patch_files WHERE patch = ? ORDER BY rowid", [last["id"]]
            ).fetchall()
        root = Path(last["root"])
        files = []
        for row in rows:
            path = inside(root, row["path"])
            now = current_bytes(path)
            if now == row["after"]:
                files.append(FileChange(path, now, row["before"]))
            elif now != row["before"]:
                raise _stale(
                    path, "was edited after the patch, and undo would lose that. Edit it back instead"
                )
        return Patch(root, files, undoes=last["id"])

    def apply(self, patch: Patch) -> None:
        with self._writing:
            for file in patch.files:
                if inside(patch.root, str(file.path)) != file.path or current_bytes(file.path) != file.before:
                    raise _stale(file.path, "has changed since the preview. Preview again")
            if patch.undoes is not None:
                write_all(patch.files)
                remove_empty(self._forget(patch.undoes))
            elif patch.files:
                self._write(patch)
            with self._store.write() as db:
                rows = [(str(file.path), patch.request) for file in patch.targets]
                db.executemany("DELETE FROM patch_previews WHERE path = ? AND request IN (?, '')", rows)

    def wrote(self, path: Path) -> bool:
        """Whether a patch produced this file's content, here or under another name."""
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        with self._store.read() as db:
            return (
                db.execute("SELECT 1 FROM patch_products WHERE digest = ?", [digest]).fetchone() is not None
            )

    def _write(self, patch: Patch) -> None:
        # The old bytes are on disk before any file changes, so that undo also mends a killed server's work.
        folders = json.dumps(list(map(str, missing_folders(patch.files))))
        with self._store.write() as db:
            insert = "INSERT INTO patches (root, folders) VALUES (?, ?) RETURNING id"
            number = db.execute(insert, [str(patch.root), folders]).fetchone()["id"]
            rows = [(number, str(file.path), file.before, file.after) for file in patch.files]
            db.executemany("INSERT INTO patch_files VALUES (?, ?, ?, ?)", rows)
            digests = [[_digest(file.after)] for file in patch.files]
            db.executemany("INSERT OR IGNORE INTO patch_products VALUES (?)", digests)
            db.execute(
                "DELETE FROM patches WHERE id NOT IN (SELECT id FROM patches ORDER BY id DESC LIMIT ?)",
                [UNDO_DEPTH],
            )
        try:
            write_all(patch.files)
        except WorkspaceError as error:
            if error.code != "patch_incomplete":
                self._forget(number)
            raise

    def _forget(self, number: int) -> list[Path]:
        """Drop a patch, and give the folders that it created."""
        with self._store.write() as db:
            rows = db.execute("DELETE FROM patches WHERE id = ? RETURNING folders", [number]).fetchall()
        return [Path(folder) for row in rows for folder in json.loads(row["folders"])]


def _digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


def _stale(path: Path, problem: str) -> WorkspaceError:
    details = {"path": str(path), "reason": "file_changed"}
    return WorkspaceError("invalid_request", f"{path} {problem}. No file was changed.", details)

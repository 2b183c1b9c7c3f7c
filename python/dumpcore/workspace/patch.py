"""Works out what a list of changes does to the files under a root."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from dumpcore.errors import DumpcoreError, RequestError, SourceError
from dumpcore.home import data_folder
from dumpcore.sources.root import inside
from dumpcore.sources.text import read_bytes
from dumpcore.workspace import edits


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")

    path: str
    content: str | None = None
    old: str | None = None
    new: str | None = None


@dataclass(frozen=True)
class FileChange:
    """One file's bytes before and after; None where it does not exist."""

    path: Path
    before: bytes | None
    after: bytes | None

    def reversed(self) -> FileChange:
        return FileChange(self.path, self.after, self.before)


@dataclass(frozen=True)
class Patch:
    """`request` identifies the changes asked for; `undoes` is the number of the patch taken back."""

    root: Path
    targets: list[FileChange]
    request: str = ""
    undoes: int | None = None

    @property
    def files(self) -> list[FileChange]:
        """The targets that would change."""
        return [file for file in self.targets if file.before != file.after]

    def diff(self) -> str:
        return "".join(
            edits.unified_diff(file.path.relative_to(self.root).as_posix(), file.before, file.after)
            for file in self.files
        )


def current_bytes(path: Path) -> bytes | None:
    return read_bytes(path) if os.path.lexists(path) else None


def plan(root: Path, changes: Sequence[Change]) -> Patch:
    """Read the files and apply the changes in memory, in order. Nothing is written."""
    if not changes:
        message = "`changes` is empty. Give {path, old, new} edits or {path, content} files."
        raise RequestError("invalid_request", message, {"missing_fields": ["changes"]})
    files: dict[Path, FileChange] = {}
    for index, change in enumerate(changes):
        try:
            path = _target(root, change.path)
            if path not in files:
                before = current_bytes(path)
                files[path] = FileChange(path, before, before)
            files[path] = FileChange(path, files[path].before, _changed(files[path].after, change))
        except DumpcoreError as error:
            message = f"Change {index} ({change.path}): {error.message} No file was changed."
            raise type(error)(error.code, message, {"index": index, **error.details}) from error
    request = hashlib.sha256(ascii(list(changes)).encode()).hexdigest()
    return Patch(root, list(files.values()), request)


def _target(root: Path, path: str) -> Path:
    target = inside(root, path)
    state = data_folder().resolve()
    if target.is_relative_to(state) and not root.is_relative_to(state):
        raise SourceError("invalid_path", "It is in dumpcore's own data folder.", {"path": path})
    return target


def _changed(data: bytes | None, change: Change) -> bytes:
    match change:
        case Change(content=str(content), old=None, new=None):
            return edits.replace_all(data, content) if data else content.encode()
        case Change(content=None, old=str(old), new=str(new)) if old:
            if data is None:
                raise SourceError("invalid_path", "There is no such file. To create it, give `content`.")
            return edits.replace_once(data, old, new)
    raise RequestError("invalid_request", "Give either `content`, or a non-empty `old` with `new`.")

"""Writes a set of files: all of them or none."""

import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from dumpcore.errors import WorkspaceError
from dumpcore.files import replace, written_beside
from dumpcore.workspace.patch import FileChange


def missing_folders(files: Sequence[FileChange]) -> list[Path]:
    """The folders that writing these files creates, parents first."""
    parents = {parent for file in files if file.after is not None for parent in file.path.parents}
    return sorted(parent for parent in parents if not os.path.lexists(parent))


def remove_empty(folders: Sequence[Path]) -> None:
    for folder in reversed(folders):
        with suppress(OSError):
            folder.rmdir()


def write_all(files: Sequence[FileChange]) -> None:
    """Stage every new file beside its target, then swap them in. A failure puts everything back."""
    for file in files:
        if file.before is not None and not file.path.stat().st_mode & 0o200:
            message = f"{file.path} is read-only. Check it out or make it writable. No file was changed."
            raise WorkspaceError("invalid_path", message, {"path": str(file.path)})
    folders = missing_folders(files)
    try:
        with ExitStack() as rollback, ExitStack() as cleanup:
            rollback.callback(remove_empty, folders)
            for folder in folders:
                folder.mkdir()
            staged = [_stage(file, cleanup) for file in files]
            for file, temporary in zip(files, staged, strict=True):
                _swap(file.path, temporary)
                rollback.callback(_restore, file)
            rollback.pop_all()
    except OSError as error:
        path = str(error.filename2 or error.filename or files[0].path)
        message = f"Cannot write {path}: {error.strerror}. No file was changed."
        raise WorkspaceError("invalid_path", message, {"path": path}) from error


def _stage(file: FileChange, cleanup: ExitStack) -> Path | None:
    if file.after is None:
        return None
    if not file.path.exists():
        return cleanup.enter_context(written_beside(file.path, file.after))
    temporary = cleanup.enter_context(written_beside(file.path, file.after, 0o600))
    shutil.copymode(file.path, temporary)
    return temporary


def _swap(path: Path, temporary: Path | None) -> None:
    # Replacing, unlike writing in place, leaves other hard links to the file as they were.
    if temporary is None:
        path.unlink()
    else:
        replace(temporary, path)


def _restore(file: FileChange) -> None:
    try:
        with ExitStack() as cleanup:
            _swap(file.path, _stage(file.reversed(), cleanup))
    except OSError as error:
        message = f"The patch failed, and {file.path} could not be put back: {error.strerror}. Undo it."
        raise WorkspaceError("patch_incomplete", message, {"path": str(file.path)}) from error

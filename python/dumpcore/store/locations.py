"""Where each store lies."""

import hashlib
import os
import re
from pathlib import Path

from dumpcore.errors import RequestError
from dumpcore.home import data_folder
from dumpcore.store.connection import Store


def user_store() -> Store:
    """The store of saved triage runs."""
    return Store(data_folder().absolute() / "user.sqlite3")


def workspace_folder(workspace: str | os.PathLike[str] | None = None) -> Path:
    """The workspace that is meant: the one given, else `DEBUG_DATA_DIR`, else the working folder."""
    return Path(workspace or os.environ.get("DEBUG_DATA_DIR") or ".").expanduser().resolve()


def check_workspace(workspace: Path | None) -> None:
    """A misspelt folder would quietly get an empty store of its own."""
    if workspace and not workspace_folder(workspace).is_dir():
        raise RequestError("invalid_path", f"The workspace {workspace} is not a folder.")


def workspace_store(workspace: str | os.PathLike[str] | None = None) -> Store:
    """The store of a workspace's registered dumps and debugging graph."""
    folder = workspace_folder(workspace)
    if os.environ.get("DEBUG_DATA_DIR") and folder == workspace_folder():
        return Store(folder / ".dumpcore" / "workspace.sqlite3")
    label = re.sub(r"[^a-z0-9]+", "-", folder.name.lower())[:32]
    digest = hashlib.sha256(os.fsencode(os.path.normcase(folder))).hexdigest()[:16]
    return Store(data_folder().absolute() / "workspaces" / f"{label}_{digest}.sqlite3")

"""The SQLite stores: the user's, and one for each workspace. Both have the same schema."""

from dumpcore.store.connection import Store
from dumpcore.store.locations import check_workspace, user_store, workspace_folder, workspace_store

__all__ = ["Store", "check_workspace", "user_store", "workspace_folder", "workspace_store"]

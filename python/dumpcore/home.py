"""Where dumpcore keeps its state."""

import os
from pathlib import Path

lazy import platformdirs


def data_folder() -> Path:
    """The folder for saved runs, registered dumps and the debugging graph. It may not exist yet."""
    if home := os.environ.get("DUMPCORE_HOME"):
        return Path(home).expanduser()
    return platformdirs.user_data_path("dumpcore", appauthor=False)


def cache_folder() -> Path:
    """The folder for what can be fetched or worked out again. It may not exist yet."""
    if home := os.environ.get("DUMPCORE_HOME"):
        return Path(home, "cache").expanduser()
    return platformdirs.user_cache_path("dumpcore", appauthor=False)

"""What counts as a crash: files, folders, archives and remote storage."""

from dumpcore.intake.crash import Crash
from dumpcore.intake.discovery import discover, locate
from dumpcore.intake.loading import Loaded, Loader, Log, load_bytes, open_crash

__all__ = ["Crash", "Loaded", "Loader", "Log", "discover", "load_bytes", "locate", "open_crash"]

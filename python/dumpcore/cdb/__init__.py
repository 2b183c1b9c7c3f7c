"""The fallback to Microsoft's console debugger, for frames that dumpcore cannot name."""

from dumpcore.cdb.fallback import CdbMode, Fallback

__all__ = ["CdbMode", "Fallback"]

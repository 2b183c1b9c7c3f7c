"""The failures that dumpcore raises."""

from typing import Any


class DumpcoreError(Exception):
    """A failure whose `code` a program can act on. `details` holds its facts, ready for JSON."""

    def __init__(self, code: str, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(code, message, details)
        self.code = code
        self.message = message
        self.details = details or {}

    def __str__(self) -> str:
        return self.message


class DumpError(DumpcoreError):
    """The input is missing, unreadable, or not a user-mode minidump."""


class SymbolError(DumpcoreError):
    """A symbol location, symbol file or binary cannot be used."""


class RequestError(DumpcoreError):
    """An argument is wrong: an unknown thread or frame, a bad expression, a path that is not there."""


class StoreError(DumpcoreError):
    """The store cannot be used: it is from a newer dumpcore, damaged, locked, or on a full disk."""


class SourceError(DumpcoreError):
    """A source root or file cannot be used, or a frame has no source."""


class WorkspaceError(DumpcoreError):
    """A patch or a command was refused, or failed."""

"""A dump that stays open for questions."""

from contextlib import ExitStack
from typing import Self

from dumpcore import _native
from dumpcore.errors import RequestError
from dumpcore.report import Report
from dumpcore.symbols import Scope

LARGEST_READ = 64 << 20


class Dump:
    """What `Analyzer.open` returns. Close it, or use it in a `with` block."""

    def __init__(self, native: _native.Dump, report: Report, scope: Scope, resources: ExitStack) -> None:
        self.native = native
        self.report = report
        self.scope = scope
        self._resources = resources

    def read_memory(self, address: int, size: int) -> bytes:
        """The captured bytes from `address`: fewer than `size` where the dump has no more."""
        if not 0 <= address < 1 << 64:
            raise RequestError("invalid_request", f"{address} is not an address")
        if not 0 <= size <= LARGEST_READ:
            raise RequestError("invalid_request", f"size must be from 0 to {LARGEST_READ}, not {size}")
        return self.native.read_memory(address, size)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

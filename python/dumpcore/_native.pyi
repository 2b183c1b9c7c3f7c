"""The Rust engine. Every call that reads a file releases the GIL and raises `DumpcoreError`s."""

import os
from typing import Literal, final

_Path = str | os.PathLike[str]

@final
class ModuleKey:
    """One build of one module, as a dump records it. Hashable. The names are a stranger's text."""

    @property
    def code_file(self) -> str: ...
    @property
    def code_id(self) -> str: ...
    @property
    def debug_file(self) -> str | None: ...
    @property
    def debug_id(self) -> str | None: ...
    @property
    def is_system(self) -> bool:
        """Whether it was loaded from Windows' own folders."""

@final
class Binary:
    """An EXE or DLL. Opening it reads its headers only."""

    def __new__(cls, path: _Path) -> Binary: ...
    @property
    def code_id(self) -> str: ...
    @property
    def debug_id(self) -> str | None: ...
    def release(self) -> None:
        """Close the file until it is next read."""

@final
class Symbols:
    """A PDB or a Breakpad `.sym` file. Opening it reads its headers only."""

    def __new__(cls, path: _Path) -> Symbols: ...
    @property
    def debug_id(self) -> str: ...
    @property
    def coverage(self) -> Literal["full", "stripped", "fastlink"]: ...
    def release(self) -> None:
        """Close the file until it is next read."""

@final
class Need:
    """A module that a walk could not do without.

    `fetch` is true when a frame lands in it, so that servers are worth asking; otherwise the walk only
    met a pointer into it, and the local places will do.
    """

    @property
    def key(self) -> ModuleKey: ...
    @property
    def fetch(self) -> bool: ...

@final
class Catalog:
    """The files found for each module, shared by every walk that is given this catalog."""

    def __new__(cls) -> Catalog: ...
    def provide(self, key: ModuleKey, binary: Binary | None, symbols: Symbols | None, fetched: bool) -> None:
        """Settle a module. With `fetched` false, it is needed again once a frame lands in it."""
    def forget(self, key: ModuleKey) -> None:
        """Make a module needed again."""
    def release(self) -> None:
        """Close every file until it is next read."""

@final
class Dump:
    """An open minidump."""

    def __new__(cls, source: _Path | bytes) -> Dump: ...
    @property
    def dump_id(self) -> str: ...
    def walk(self, catalog: Catalog) -> list[Need]:
        """Walk every thread. Provide what is needed and call again, until nothing is."""
    def used_modules(self) -> list[tuple[int, ModuleKey]]:
        """The modules that the walked frames land in, each with its index in the report."""
    def report_json(self) -> bytes:
        """The engine's part of the `Report`, from the last walk."""
    def read_memory(self, address: int, size: int) -> bytes:
        """The captured bytes from `address`: fewer than `size` where the dump has no more."""
    def release(self) -> None:
        """Close the file until it is next read."""
    def close(self) -> None: ...

def code_name(code: int) -> str | None:
    """The name of an exception code, an NTSTATUS, an HRESULT or a Windows error."""

def fail_fast_name(code: int) -> str | None:
    """The name of a `__fastfail` subcode."""

"""The Rust engine. Every call that reads a file releases the GIL and raises `DumpcoreError`s."""

import os
from collections.abc import Sequence
from typing import Literal, final

from dumpcore.errors import DumpcoreError

_Path = str | os.PathLike[str]
# A dump or an Unreal crash context, or a dump and its context.
_Crash = _Path | bytes | tuple[_Path | bytes, _Path | bytes]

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
    def source_checksum(self, path: str) -> tuple[str, bytes] | None:
        """The hashlib name and the digest of a source file, spelt as a frame gives it."""
    def source_origin(self, path: str) -> dict[str, str]:
        """What srcsrv or SourceLink says of a source file: any of `url`, `system`, `path`, `revision`."""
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

    def __new__(cls, *, is_closed: bool = False) -> Catalog:
        """With `is_closed`, there is nowhere to look, and no module is ever needed."""
    def provide(self, key: ModuleKey, binary: Binary | None, symbols: Symbols | None, fetched: bool) -> None:
        """Settle a module. With `fetched` false, it is needed again once a frame lands in it."""
    def forget(self, key: ModuleKey) -> None:
        """Make a module needed again."""
    def release(self) -> None:
        """Close every file until it is next read."""

@final
class Dump:
    """An open minidump."""

    def __new__(cls, source: _Crash, personal_data: bool = False) -> Dump: ...
    @property
    def dump_id(self) -> str: ...
    @property
    def detail(self) -> str | None:
        """What Unreal says that tells this crash from others in the same function."""
    def walk(self, catalog: Catalog) -> list[Need]:
        """Walk every thread. Provide what is needed and call again, until nothing is."""
    def used_modules(self) -> list[tuple[int, ModuleKey]]:
        """The modules that the walked frames land in, each with its index in the report."""
    def report(
        self, frame: dict[str, object], module: dict[str, object]
    ) -> tuple[bytes, list[list[dict[str, object]]], list[dict[str, object]]]:
        """The engine's part of the `Report`, from the last walk.

        That is its JSON with no frames or modules; each thread's frames, as copies of `frame` filled in; and
        the modules, as copies of `module`.
        """
    def read_memory(self, address: int, size: int) -> bytes:
        """The captured bytes from `address`: fewer than `size` where the dump has no more."""
    def close(self) -> None: ...

_Selection = tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]

def list_files(root: _Path, selection: _Selection) -> list[str]:
    """`selection` is the extensions, the folders to skip anywhere, and those to skip directly in `root`."""

def search_files(
    root: _Path, selection: _Selection, text: str, legacy: bytes | None, ignore_case: bool, keep: int
) -> tuple[list[tuple[str, int, bytes]], int, int]:
    """The first `keep` lines that hold `text` or `legacy`, the number of all, and of unreadable files."""

@final
class Batches:
    """Reads dumps' relevant threads, from any number of threads. With `traits`, rows describe the machine."""

    def __new__(cls, traits: bool) -> Batches: ...
    def read(
        self, catalog: Catalog, sources: Sequence[_Crash], stamped: bool
    ) -> tuple[list[Row | DumpcoreError | None], list[str | None], list[Need]]:
        """One answer for each dump and, if `stamped`, its file's stamp.

        For an answer of None, provide what is needed and read that dump again.
        """

@final
class Row:
    """One dump of a batch: see `dumpcore.triage.entries`."""

    def facts(self) -> tuple[int, int, str, str, str, str | None, str | None, str | None]:
        """Keys for its stack and its traits; then dump id, head, addresses, build, time and machine."""
    def stack(self) -> tuple[str, str | None, list[tuple[ModuleKey, bool, str | None]]]:
        """Frames as JSON; the signature's detail; each module, whether it has a binary, and its coverage."""
    def traits(self) -> str: ...

def builds(sources: Sequence[_Crash]) -> list[str | None]:
    """Each dump's build, where it can be read."""

def stamps(paths: Sequence[_Path]) -> list[str | None]:
    """For each file that exists, text that changes when the file does."""

def fill_lines(parts: Sequence[tuple[str, str, str]]) -> bytes:
    """Each start, then its template with the next of its space-separated values in place of each NUL."""

def pack_lines(lines: Sequence[str]) -> bytes:
    """The lines, joined and compressed."""

def unpack_lines(packed: bytes) -> str | None:
    """The joined lines, or None if `packed` is damaged."""

_Place = tuple[int, int, int, int]

@final
class Inspector:
    """Questions about the last walk's frames, each named by an `inspection.frames.Place`."""

    def __new__(cls, dump: Dump, catalog: Catalog) -> Inspector: ...
    def needs(self) -> list[Need]:
        """The modules that the answers led to. Provide them and ask a new inspector, until there are none."""
    def variables_json(self, frame: _Place, depth: int) -> bytes: ...
    def evaluate_json(self, frame: _Place | None, expression: str, depth: int) -> bytes: ...
    def address_of(self, frame: _Place | None, expression: str) -> int: ...
    def operands_json(self, frame: _Place) -> bytes: ...
    def running(self, frame: _Place) -> int | None:
        """An address within the instruction that the frame is running: a caller's call."""
    def name_address(self, address: int) -> str | None: ...
    def source_position(self, address: int) -> tuple[str, str | None, int | None] | None:
        """The function, file and line of the innermost call at an instruction."""
    def instruction_starts(self, address: int, count: int) -> list[int]:
        """The start of the instruction that holds `address`, after those of up to `count` before it."""
    def read_code(self, address: int, size: int) -> bytes:
        """The captured bytes, and between them a binary's read-only ones."""

def expand_cabinet(cabinet: _Path, target: _Path) -> None:
    """Write the file that a cabinet, such as `game.pd_`, holds."""

@final
class Facts:
    """What a diagnosis asks of a walked dump. Frames are counted without the inlined ones."""

    def __new__(cls, dump: Dump) -> Facts: ...
    def frames(self, thread: int) -> list[tuple[int, int]]:
        """Each frame's address and stack pointer."""
    def registers(self, thread: int, frame: int) -> dict[str, int]:
        """The general registers that are known in a frame."""
    def stack_from(self, thread: int, context: int) -> bytes | None:
        """The JSON of the frames that start from the `CONTEXT` at that address."""
    def instruction(
        self, address: int
    ) -> tuple[str, str, str | None, list[tuple[str | None, str | None, int, int, int, bool, bool]]] | None:
        """The fields of `dumpcore.diagnosis.access.Instruction`, if the code is at hand."""
    def last_call(self, address: int) -> tuple[str | None, int, list[int]] | None:
        """The last call before `address`: its callee, its return address, and the addresses loaded for it."""
    def linked_bytes(self, address: int, size: int) -> tuple[bytes, int] | None:
        """Bytes of a module's binary, and what to add to an address found in them."""
    def publics_at(self, address: int) -> list[str]:
        """The public symbols that start at `address`, as the linker spelled them."""
    def frame_size(self, address: int) -> int | None:
        """The size of the locals of the function that holds `address`, from its PDB."""
    def module_at(self, address: int) -> tuple[str, int] | None:
        """The name and base of the module that holds `address`."""
    def page(self, address: int) -> tuple[int, int] | None:
        """A page's `MEM_*` state and `PAGE_*` protection, if the dump lists them."""
    def mapped_ranges(self) -> list[tuple[int, int]]:
        """The starts and ends of what is known to have been mapped."""
    def handles(self, wanted: list[int]) -> list[tuple[int, str | None, str | None, tuple[int, int] | None]]:
        """Value, type and name; then the process and thread ids of a thread or of a mutex's owner."""

def type_name(decorated: str) -> str | None:
    """A type as C++ spells it, from its name in RTTI without the leading dot."""

def code_name(code: int) -> str | None:
    """The name of an exception code, an NTSTATUS, an HRESULT or a Windows error."""

def fail_fast_name(code: int) -> str | None:
    """The name of a `__fastfail` subcode."""

def parse_failure(message: str) -> tuple[str | None, str | None, int | None, str | None] | None:
    """The expression, file, line and description in one of Unreal's messages."""

def hide_home(text: str) -> str:
    """The text with the name of each user's own folder turned into `<user>`."""

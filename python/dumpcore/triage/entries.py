"""The compact form of a row. What many dumps share is worked out once, in their `Stack`."""

import functools
import hashlib
import json
import re
from collections.abc import Iterable
from json.encoder import encode_basestring_ascii as quote
from typing import NamedTuple

from dumpcore import _native
from dumpcore.blame.rules import Rules
from dumpcore.blame.signature import explain, suspects, was_raised
from dumpcore.blame.similarity import stack_names
from dumpcore.errors import DumpcoreError
from dumpcore.intake import Crash
from dumpcore.report import TriageRow

_BEFORE_ADDRESS = '"address":"'
_ADDRESS = re.compile(_BEFORE_ADDRESS + "0x[0-9a-f]+")
_JUDGED_FRAMES = 8
_NO_DUMP = dict.fromkeys(["dump_id", "kind", "build", "captured_at", "exception"])


class StackModule(NamedTuple):
    """A module that a frame lands in, and which of its files were at hand."""

    code_file: str
    code_id: str
    debug_file: str | None
    debug_id: str | None
    is_system: bool
    has_binary: bool
    coverage: str | None


class Stack:
    """One distinct stack, made from the `head` and the `frames` (both JSON) of the first dump that had it."""

    def __init__(
        self, head: str, frames: str, modules: tuple[StackModule, ...], detail: str | None, rules: Rules
    ) -> None:
        row = TriageRow.model_validate_json(f'{{"path":"","ok":true,{head},"stack_frames":{frames}}}')
        kind, stack = row.kind or "", row.stack_frames
        self.head = head
        self.frames = frames
        self.modules = modules
        self.detail = detail
        self.kind = kind
        self.exception_code = row.exception.code if row.exception else None
        self.signature = explain(kind, row.exception, stack, modules, detail, rules)
        self.names = stack_names(stack, rules)
        self.lacking = tuple(
            module
            for module in modules
            if module.coverage != "full" and not module.is_system and rules.is_own_module(module.code_file)
        )
        system = {module.code_file for module in modules if module.is_system}
        suspected = suspects(kind, row.exception, stack)
        blamed = rules.first_to_blame(suspected, raised=was_raised(kind, row.exception), system=system)
        described = {module.code_file for module in modules if module.coverage == "full"}
        if blamed and blamed.module in described and blamed.function:
            # A function with no lines in a full PDB, as in a static library, will never have a better name.
            self.signature = self.signature._replace(provisional=False)
        guessed = sum(frame.trust == "scan" for frame in stack[:_JUDGED_FRAMES])
        self.merit = (not self.signature.provisional, -len(self.lacking), -guessed)
        self.blamed = blamed.index if blamed else None
        self.location = (blamed.module, blamed.function, blamed.file, blamed.line) if blamed else (None,) * 4
        self.quoted_signature = quote(self.signature.text)

    @functools.cached_property
    def digest(self) -> bytes:
        """Equal for equal stacks, in any process."""
        content = "".join(
            [self.quoted_signature, ascii(self.modules), _ADDRESS.sub(_BEFORE_ADDRESS, self.frames)]
        )
        return hashlib.sha256(content.encode()).digest()[:16]

    @functools.cached_property
    def template(self) -> str:
        """The end of its rows' lines, with a NUL for each address."""
        frames = _ADDRESS.sub(_BEFORE_ADDRESS + "\0", self.frames)
        return f'"signature":{self.quoted_signature},"stack_frames":{frames},"bucket_status":null}}\n'


class Entry(NamedTuple):
    """One input that was read.

    `head` is the engine's other fields of the row, as the inside of a JSON object. `addresses` are those of
    the frames, separated by spaces. `traits` are lines like `module: x.dll`, which describe the machine.
    `stamp` is that of its files before they were read, in a run that is saved.
    """

    crash: Crash
    stack: Stack
    dump_id: str
    head: str
    addresses: str
    build: str | None
    captured_at: str | None
    machine: str | None
    traits: str
    stamp: str | None

    def line_parts(self) -> tuple[str, str, str]:
        start = f'{{"path":{quote(shown(self.crash.path))},"ok":true,"error":null,{self.head},'
        return start, self.stack.template, self.addresses


class Failure(NamedTuple):
    """One input that could not be read."""

    crash: Crash
    code: str
    message: str
    stamp: str | None = None

    @classmethod
    def of(cls, crash: Crash, error: DumpcoreError, stamp: str | None) -> Failure:
        return cls(crash, error.code, shown(error.message), stamp)

    def line_parts(self) -> tuple[str, str, str]:
        error = {"code": self.code, "message": self.message}
        row = {"path": shown(self.crash.path), "ok": False, "error": error, **_NO_DUMP}
        rest: dict[str, object] = {"signature": None, "stack_frames": [], "bucket_status": None}
        return json.dumps(row | rest, separators=(",", ":")) + "\n", "", ""


Outcome = Entry | Failure


def json_lines(outcomes: Iterable[Outcome]) -> bytes:
    """Each one's `TriageRow`, as a line."""
    return _native.fill_lines([outcome.line_parts() for outcome in outcomes])


def shown(path: str) -> str:
    """A path as valid Unicode, which a file's name need not be."""
    return path if path.isascii() else path.encode(errors="backslashreplace").decode()

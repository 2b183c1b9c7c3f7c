"""A batch of outcomes as one saved row. A row for each would cost as much as reading the dumps.

Unpacked, it is lines of text: JSON with a list for each short field, then each `head`, then each `addresses`.
"""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from dumpcore import _native
from dumpcore.blame.rules import Rules
from dumpcore.errors import StoreError
from dumpcore.intake import Crash
from dumpcore.triage.entries import Entry, Failure, Outcome, Stack, StackModule

# These failures lie in the file itself. Any other may be gone by the next run.
_LASTING = {"empty_dump", "not_a_dump", "kernel_dump", "truncated_dump", "damaged_dump", "dump_too_large"}
_KEPT = 4096


class Record(NamedTuple):
    """A saved `Entry`. With no `stack` it is a failure, and `head` is JSON for its code and message."""

    stamp: str | None
    stack: int | None
    dump_id: str
    build: str | None
    captured_at: str | None
    machine: str | None
    traits: int
    head: str
    addresses: str


def records(outcomes: bytes) -> list[Record]:
    """What a row holds."""
    if (text := _native.unpack_lines(outcomes)) is None:
        raise StoreError("store_damaged", "A saved run is damaged: `saved-runs --delete NAME` removes it.")
    short, *lines = text.split("\n")
    count = len(lines) // 2
    return list(map(Record._make, zip(*from_json(short), lines[:count], lines[count:], strict=True)))


class Packer:
    """Packs a run's batches. `stacks` and `traits` gather the new rows that they refer to."""

    def __init__(self, run: int) -> None:
        self.stacks: list[tuple[object, ...]] = []
        self.traits: list[tuple[object, ...]] = []
        self._run = run
        self._stack_ids: dict[bytes, int] = {}
        self._trait_ids: dict[str, int] = {}

    def pack(self, outcomes: Sequence[Outcome]) -> bytes:
        rows: Sequence[tuple[Any, ...]] = outcomes
        if Failure in map(type, outcomes):
            rows = [_as_entry(each) if isinstance(each, Failure) else each for each in outcomes]
        _, stacks, dump_ids, heads, addresses, *fields, traits, stamps = zip(*rows, strict=True)
        known_stack, known_traits = self._stack_ids.get, self._trait_ids.get
        stack_ids = [each and (known_stack(each.digest) or self._keep_stack(each)) for each in stacks]
        trait_ids = [known_traits(each) or self._keep_traits(each) for each in traits]
        short = to_json([stamps, stack_ids, dump_ids, *fields, trait_ids]).decode()
        return _native.pack_lines((short, *heads, *addresses))

    def _keep_stack(self, stack: Stack) -> int:
        number = self._stack_ids[stack.digest] = self._id_of(stack.digest)
        values = (stack.signature.text, stack.head, stack.frames, json.dumps(stack.modules), stack.detail)
        self.stacks.append((number, self._run, *values))
        return number

    def _keep_traits(self, traits: str) -> int:
        if len(self._trait_ids) > _KEPT:
            self._trait_ids.clear()
        number = self._trait_ids[traits] = self._id_of(traits.encode())
        self.traits.append((number, self._run, traits))
        return number

    def _id_of(self, content: bytes) -> int:
        # An id that follows from the content needs no look-up, and is the same when the run resumes.
        return int.from_bytes(hashlib.sha256(b"%d " % self._run + content).digest()[:8], signed=True)


def _as_entry(failure: Failure) -> tuple[Any, ...]:
    stamp = failure.stamp if failure.code in _LASTING else None
    return (None, None, None, json.dumps([failure.code, failure.message]), "", None, None, None, "", stamp)


class Restorer:
    """Makes outcomes of saved inputs."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._stacks: dict[int, Stack] = {}
        self._traits: dict[int, str] = {}

    def outcome(self, db: sqlite3.Connection, crash: Crash, record: Record) -> Outcome:
        stamp, stack, dump_id, build, captured_at, machine, traits, head, addresses = record
        if stack is None:
            code, message = json.loads(head)
            return Failure(crash, code, message, stamp)
        if len(self._stacks) + len(self._traits) > _KEPT:
            self._stacks.clear()
            self._traits.clear()
        if stack not in self._stacks:
            found = db.execute("SELECT * FROM run_stacks WHERE id = ?", [stack]).fetchone()
            self._stacks[stack] = restored_stack(found, self._rules)
        if traits not in self._traits:
            found = db.execute("SELECT traits FROM run_traits WHERE id = ?", [traits]).fetchone()
            self._traits[traits] = found[0]
        shared, described = self._stacks[stack], self._traits[traits]
        return Entry(crash, shared, dump_id, head, addresses, build, captured_at, machine, described, stamp)


def restored_stack(row: sqlite3.Row, rules: Rules) -> Stack:
    modules = tuple(StackModule(*module) for module in json.loads(row["modules"]))
    return Stack(row["head"], row["frames"], modules, row["detail"], rules)

"""Keeps a run as it goes, and recalls what an earlier save under its name has read."""

import functools
import hashlib
import itertools
import json
import os
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from dumpcore.blame.rules import Rules
from dumpcore.errors import RequestError
from dumpcore.intake import Crash
from dumpcore.intake.crash import current_stamps
from dumpcore.store import Store
from dumpcore.symbols import ModuleIds, SymbolFinder
from dumpcore.triage.entries import Failure, Outcome, Stack, StackModule, shown
from dumpcore.triage.saved import INPUT_COLUMNS, Restorer, scheme, signatures, stored_path

ReadAll = Callable[[Iterable[Sequence[Crash]]], Generator[list[Outcome]]]

# A killed run loses at most this much work.
_SECONDS_BETWEEN_COMMITS = 0.25
# The last commit has no reading to overlap with, so it is kept short.
_INPUTS_A_COMMIT = 2500
# These failures lie in the file itself. Any other may be gone by the next run.
_LASTING = {"empty_dump", "not_a_dump", "kernel_dump", "truncated_dump", "damaged_dump", "dump_too_large"}
_LONGEST_NAME = 200
_ROWS_A_STATEMENT = 128


@dataclass
class _Unwritten:
    stacks: list[tuple[object, ...]] = field(default_factory=list)
    traits: list[tuple[object, ...]] = field(default_factory=list)
    inputs: list[tuple[object, ...]] = field(default_factory=list)


class Saving:
    """One save. Afterwards the run stands for this input; inputs that have left it stay in its history."""

    def __init__(
        self, store: Store, name: str, finder: SymbolFinder, rules: Rules, sessions: int | None
    ) -> None:
        self.name = shown(name.strip())
        if not 0 < len(self.name) <= _LONGEST_NAME:
            raise RequestError("invalid_request", f"a run's name has 1 to {_LONGEST_NAME} characters")
        self.recalled = 0
        self.sessions = sessions
        self._store = store
        self._finder = finder
        self._rules = rules
        self._restorer = Restorer(rules)
        self._has_arrived = functools.cache(self._look_for_files)
        self._is_outdated = functools.lru_cache(4096)(self._lacks_what_has_arrived)
        self._stored_folder = functools.lru_cache(64)(lambda folder: stored_path(folder + "_")[:-1])
        self._run = 0
        self._is_resumed = False
        self._unmet: set[int] = set()
        self._returned: list[int] = []
        self._stack_ids: dict[bytes, int] = {}
        self._trait_ids: dict[str, int] = {}
        self._unwritten = _Unwritten()

    def around(self, read_all: ReadAll, work: Iterable[Sequence[Crash]]) -> Generator[list[Outcome]]:
        """What `read_all` would give for `work`, which it is asked only for the inputs that need reading."""
        plans: deque[tuple[list[str], list[str | None], list[Outcome | None]]] = deque()

        def unread() -> Iterator[list[Crash]]:
            for batch in work:
                # A run with no input must leave an earlier save as it is.
                self._run = self._run or self._begin()
                paths = [self._stored_path(crash.path) for crash in batch]
                stamps = current_stamps(batch)
                known = self._recall(batch, paths, stamps)
                plans.append((paths, stamps, known))
                yield [crash for crash, outcome in zip(batch, known, strict=True) if outcome is None]

        writing: Future[None] | None = None
        due = time.monotonic() + _SECONDS_BETWEEN_COMMITS
        with ThreadPoolExecutor(1, "dumpcore-save") as writer, closing(read_all(unread())) as results:
            try:
                for fresh in map(iter, results):
                    yield [
                        outcome or self._keep(next(fresh), path, stamp)
                        for path, stamp, outcome in zip(*plans.popleft(), strict=True)
                    ]
                    is_full = len(self._unwritten.inputs) >= _INPUTS_A_COMMIT
                    if (is_full and (not writing or writing.done())) or time.monotonic() > due:
                        if writing:
                            writing.result()
                        writing = writer.submit(self._write, self._unwritten)
                        self._unwritten, due = _Unwritten(), time.monotonic() + _SECONDS_BETWEEN_COMMITS
            finally:
                if writing:
                    writing.result()
                self._write(self._unwritten)
        if self._run:
            self._finish()

    def _stored_path(self, path: str) -> str:
        """`stored_path`, worked out once for a folder."""
        folder, slash, name = path.rpartition(os.sep)
        return (
            self._stored_folder(folder + slash) + name
            if slash and name.isascii() and "/" not in name
            else stored_path(path)
        )

    def _begin(self) -> int:
        folders = [place.label for place in self._finder.places if Path(place.label).is_dir()]
        with self._store.write() as db:
            run, self.sessions = db.execute(
                "INSERT INTO runs (name, saved_at, is_complete, sessions, symbols, scheme)"
                " VALUES (?, ?, 0, ?, ?, ?) ON CONFLICT (name) DO UPDATE"
                " SET saved_at = excluded.saved_at, is_complete = 0,"
                " sessions = coalesce(excluded.sessions, sessions),"
                " symbols = iif(excluded.symbols = '[]', symbols, excluded.symbols) RETURNING id, sessions",
                [self.name, _now(), self.sessions, json.dumps(folders), scheme(self._rules)],
            ).fetchall()[0]
            earlier = db.execute("SELECT id, present FROM run_inputs WHERE run = ?", [run]).fetchall()
        self._unmet = {number for number, present in earlier if present}
        self._is_resumed = bool(earlier)
        if earlier:
            signatures(self._store, run, self._rules)
        return int(run)

    def _recall(
        self, batch: Sequence[Crash], paths: list[str], stamps: list[str | None]
    ) -> list[Outcome | None]:
        known: list[Outcome | None] = [None] * len(batch)
        if not self._is_resumed:
            return known
        with self._store.read() as db:
            query = (
                f"SELECT path, id, present, stamp, {INPUT_COLUMNS} FROM run_inputs"
                f" WHERE run = ? AND path IN ({','.join('?' * len(paths))})"
            )
            saved = {row[0]: row for row in db.execute(query, [self._run, *paths])}
            for index, (crash, path, stamp) in enumerate(zip(batch, paths, stamps, strict=True)):
                if (row := saved.get(path)) is None:
                    continue
                self._unmet.discard(row[1])
                if stamp is None or stamp != row[3]:
                    continue
                outcome = self._restorer.outcome(db, crash, row)
                if isinstance(outcome, Failure) or not self._is_outdated(outcome.stack.modules, crash.folder):
                    known[index] = outcome
                    self.recalled += 1
                    if not row[2]:
                        self._returned.append(row[1])
        return known

    def _lacks_what_has_arrived(self, modules: tuple[StackModule, ...], folder: str | None) -> bool:
        lacking = (module for module in modules if not module.has_binary or module.coverage != "full")
        return any(self._has_arrived(module, folder) for module in lacking)

    def _look_for_files(self, module: StackModule, folder: str | None) -> bool:
        found = self._finder.scope(folder).search(ModuleIds(*module[:4]), module.is_system, fetch=True)
        coverage = found.symbols.native.coverage if found.symbols else None
        has_better_symbols = coverage is not None and module.coverage not in (coverage, "full")
        return has_better_symbols or (found.binary is not None and not module.has_binary)

    def _keep(self, outcome: Outcome, path: str, stamp: str | None) -> Outcome:
        values: tuple[object, ...]
        if isinstance(outcome, Failure):
            stamp = stamp if outcome.code in _LASTING else None
            values = (None, None, json.dumps([outcome.code, outcome.message]), *[None] * 5)
        else:
            stack = self._stack_ids.get(outcome.stack.digest) or self._keep_stack(outcome.stack)
            traits = self._trait_ids.get(outcome.traits) or self._keep_traits(outcome.traits)
            values = (stack, *outcome[2:-1], traits)
        self._unwritten.inputs.append((self._run, path, stamp, *values))
        return outcome

    def _keep_stack(self, stack: Stack) -> int:
        number = self._stack_ids[stack.digest] = self._id_of(stack.digest)
        values = (stack.signature.text, stack.head, stack.frames, json.dumps(stack.modules), stack.detail)
        self._unwritten.stacks.append((number, self._run, *values))
        return number

    def _keep_traits(self, traits: str) -> int:
        if len(self._trait_ids) > 4096:
            self._trait_ids.clear()
        number = self._trait_ids[traits] = self._id_of(traits.encode())
        self._unwritten.traits.append((number, self._run, traits))
        return number

    def _id_of(self, content: bytes) -> int:
        # An id that follows from the content needs no look-up, and is the same when the run resumes.
        return int.from_bytes(hashlib.sha256(b"%d " % self._run + content).digest()[:8], signed=True)

    def _write(self, unwritten: _Unwritten) -> None:
        if not unwritten.inputs:
            return
        with self._store.write() as db:
            _insert(db, "IGNORE INTO run_stacks", unwritten.stacks)
            _insert(db, "IGNORE INTO run_traits", unwritten.traits)
            _insert(db, f"REPLACE INTO run_inputs (run, path, stamp, {INPUT_COLUMNS})", unwritten.inputs)

    def _finish(self) -> None:
        changes = [(0, number) for number in self._unmet] + [(1, number) for number in self._returned]
        with self._store.write() as db:
            db.executemany("UPDATE run_inputs SET present = ? WHERE id = ?", changes)
            db.execute("UPDATE runs SET is_complete = 1 WHERE id = ?", [self._run])


def _insert(db: sqlite3.Connection, target: str, rows: list[tuple[object, ...]]) -> None:
    # `executemany` would wait for the GIL after every row, while the readers compete for it.
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[start : start + _ROWS_A_STATEMENT]
        marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        db.execute(f"INSERT OR {target} VALUES {marks}", list(itertools.chain.from_iterable(some)))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")

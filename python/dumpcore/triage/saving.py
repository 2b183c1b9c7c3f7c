"""Keeps a run as it goes. Only the inputs that an earlier save under its name lacks are read."""

import itertools
import json
import os
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from dumpcore.blame.rules import Rules
from dumpcore.errors import RequestError
from dumpcore.intake import Crash
from dumpcore.store import Store
from dumpcore.symbols import SymbolFinder
from dumpcore.triage.entries import Outcome, shown
from dumpcore.triage.packing import Packer
from dumpcore.triage.recall import Recall, Recalled
from dumpcore.triage.saved import PRESENT, REPLACED, scheme, signatures, stored_paths

ReadAll = Callable[[Iterable[Sequence[Crash]]], Generator[list[Outcome]]]

# A killed run loses at most this much work.
_SECONDS_BETWEEN_COMMITS = 0.25
# The last commit has no reading to overlap with, so it is kept short.
_BATCHES_A_COMMIT = 10
_LONGEST_NAME = 200
_ROWS_A_STATEMENT = 128


@dataclass
class _Unwritten:
    """One transaction. `states` are those of earlier batches, and `reread` the paths whose verdicts lapse."""

    stacks: list[tuple[object, ...]] = field(default_factory=list)
    traits: list[tuple[object, ...]] = field(default_factory=list)
    batches: list[tuple[object, ...]] = field(default_factory=list)
    states: dict[int, str] = field(default_factory=dict)
    reread: list[str] = field(default_factory=list)
    is_last: bool = False


class Saving:
    """One save. Afterwards the run stands for this input; inputs that have left it stay in its history.

    Of two saves under one name at once, the one that began later counts.
    """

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
        self._run = 0
        self._began = ""
        self._folder = ""
        with suppress(FileNotFoundError):
            self._folder = shown(os.getcwd())  # noqa: PTH109
        self._held = ExitStack()
        self._recall: Recall | None = None
        self._packer = Packer(0)
        self._unwritten = _Unwritten()

    def around(self, read_all: ReadAll, work: Iterable[Sequence[Crash]]) -> Generator[list[Outcome]]:
        """What `read_all` would give for `work`, which it is asked only for the inputs that need reading."""
        plans: deque[tuple[list[str], Recalled | None]] = deque()

        def unread() -> Iterator[Sequence[Crash]]:
            for batch in work:
                # A run with no input must leave an earlier save as it is.
                if not self._run:
                    self._begin()
                paths = [crash.file if crash.member is None else crash.path for crash in batch]
                if not self._recall:
                    plans.append((paths, None))
                    yield batch
                    continue
                known = self._recall.meet(batch, stored_paths(paths, self._folder))
                plans.append((paths, known))
                yield [crash for crash, outcome in zip(batch, known.outcomes, strict=True) if outcome is None]

        writing: Future[None] | None = None
        due = time.monotonic() + _SECONDS_BETWEEN_COMMITS
        with (
            self._held,
            ThreadPoolExecutor(1, "dumpcore-save") as writer,
            closing(read_all(unread())) as results,
        ):
            try:
                for fresh in results:
                    yield self._keep(fresh, *plans.popleft())
                    is_full = len(self._unwritten.batches) >= _BATCHES_A_COMMIT
                    if (is_full and (not writing or writing.done())) or time.monotonic() > due:
                        if writing:
                            writing.result()
                        writing = writer.submit(self._write, self._take_unwritten())
                        due = time.monotonic() + _SECONDS_BETWEEN_COMMITS
                self._unwritten.states |= self._recall.give_up() if self._recall else {}
                self._unwritten.is_last = bool(self._run)
            finally:
                if writing:
                    writing.result()
                self._write(self._take_unwritten())

    def _begin(self) -> None:
        folders = [place.label for place in self._finder.places if Path(place.label).is_dir()]
        self._began = datetime.now(UTC).isoformat(timespec="microseconds")
        with self._store.write() as db:
            self._run, self.sessions = db.execute(
                "INSERT INTO runs (name, saved_at, is_complete, sessions, symbols, scheme)"
                " VALUES (?, ?, 0, ?, ?, ?) ON CONFLICT (name) DO UPDATE"
                " SET saved_at = excluded.saved_at, is_complete = 0,"
                " sessions = coalesce(excluded.sessions, sessions),"
                " symbols = iif(excluded.symbols = '[]', symbols, excluded.symbols) RETURNING id, sessions",
                [self.name, self._began, self.sessions, json.dumps(folders), scheme(self._rules)],
            ).fetchall()[0]
            is_resumed = db.execute("SELECT 1 FROM run_batches WHERE run = ?", [self._run]).fetchone()
        self._held.enter_context(self._store.held_open())
        self._packer = Packer(self._run)
        if is_resumed:
            signatures(self._store, self._run, self._rules)
            self._recall = Recall(self._store, self._run, self._finder, self._rules)

    def _keep(self, fresh: list[Outcome], paths: list[str], known: Recalled | None) -> list[Outcome]:
        outcomes, unwritten = fresh, self._unwritten
        if known and self._recall:
            self.recalled += len(paths) - len(fresh)
            rest = iter(fresh)
            outcomes = [outcome or next(rest) for outcome in known.outcomes]
            if known.is_as_saved:
                return outcomes
            # The whole batch is saved anew, so that the next save finds neighbours together.
            unwritten.states |= self._recall.replace(known.slots)
            unwritten.reread += stored_paths([outcome.crash.path for outcome in fresh], self._folder)
        states = chr(PRESENT) * len(paths)
        packed = self._packer.pack(outcomes)
        unwritten.batches.append((self._run, states, self._folder, json.dumps(paths), packed))
        return outcomes

    def _take_unwritten(self) -> _Unwritten:
        taken, self._unwritten = self._unwritten, _Unwritten()
        taken.stacks, self._packer.stacks = self._packer.stacks, []
        taken.traits, self._packer.traits = self._packer.traits, []
        return taken

    def _write(self, unwritten: _Unwritten) -> None:
        if not unwritten.batches and not unwritten.is_last:
            return
        with self._store.write() as db:
            claim = "UPDATE runs SET is_complete = ? WHERE id = ? AND saved_at = ?"
            if not db.execute(claim, [unwritten.is_last, self._run, self._began]).rowcount:
                return
            _insert(db, "IGNORE INTO run_stacks", unwritten.stacks)
            _insert(db, "IGNORE INTO run_traits", unwritten.traits)
            _insert(db, "ABORT INTO run_batches (run, states, folder, paths, outcomes)", unwritten.batches)
            for number, states in unwritten.states.items():
                if states.strip(chr(REPLACED)):
                    db.execute("UPDATE run_batches SET states = ? WHERE id = ?", [states, number])
                else:
                    db.execute("DELETE FROM run_batches WHERE id = ?", [number])
            if unwritten.reread:
                lapse = "DELETE FROM run_verdicts WHERE run = ? AND path IN (SELECT value FROM json_each(?))"
                db.execute(lapse, [self._run, json.dumps(unwritten.reread)])


def _insert(db: sqlite3.Connection, target: str, rows: list[tuple[object, ...]]) -> None:
    # `executemany` would wait for the GIL after every row, while the readers compete for it.
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[start : start + _ROWS_A_STATEMENT]
        marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        db.execute(f"INSERT OR {target} VALUES {marks}", list(itertools.chain.from_iterable(some)))

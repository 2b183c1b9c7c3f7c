"""Reading the runs that `--save` keeps."""

import functools
import hashlib
import json
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dumpcore.blame import known_frames, signature
from dumpcore.blame.rules import Rules
from dumpcore.errors import RequestError, StoreError
from dumpcore.intake import Crash
from dumpcore.intake.crash import absolute
from dumpcore.store import Store
from dumpcore.triage.buckets import Tally
from dumpcore.triage.compare import Baseline
from dumpcore.triage.entries import Entry, Failure, Outcome, Stack, StackModule, shown

INPUT_COLUMNS = "stack, dump_id, head, addresses, build, captured_at, machine, traits"


@dataclass(frozen=True)
class SavedRun:
    id: int
    name: str
    saved_at: str
    is_complete: bool
    sessions: int | None
    symbols: list[str]

    def symbol_folders(self) -> list[str]:
        """The folders in which it found symbols, as far as they still exist."""
        return [folder for folder in self.symbols if Path(folder).is_dir()]


def saved_runs(store: Store) -> list[SavedRun]:
    """Every saved run, the latest first."""
    with store.read() as db:
        query = "SELECT id, name, saved_at, is_complete, sessions, symbols FROM runs ORDER BY 3 DESC, 1 DESC"
        return [
            SavedRun(number, name, saved_at, bool(is_complete), sessions, json.loads(symbols))
            for number, name, saved_at, is_complete, sessions, symbols in db.execute(query)
        ]


def find_run(store: Store, name: str) -> SavedRun:
    with store.read() as db:
        row = db.execute("SELECT id FROM runs WHERE name = ?", [shown(name.strip())]).fetchone()
    runs = saved_runs(store)
    if row and (found := [run for run in runs if run.id == row["id"]]):
        return found[0]
    names = [run.name for run in runs[:10]]
    known = f"The latest are: {', '.join(names)}." if names else "None has been saved yet."
    raise RequestError("run_not_found", f"No saved run is named {name}. {known}", {"saved_runs": names})


def count_inputs(store: Store, run: SavedRun) -> int:
    with store.read() as db:
        query = "SELECT count(*) FROM run_inputs WHERE run = ? AND present"
        return int(db.execute(query, [run.id]).fetchone()[0])


def delete_run(store: Store, name: str) -> None:
    run = find_run(store, name)
    with store.write() as db:
        db.execute("DELETE FROM runs WHERE id = ?", [run.id])


def load_tally(store: Store, run: SavedRun, rules: Rules) -> Tally:
    """A saved run's buckets under today's rules. No dump is opened."""
    tally = Tally()
    with store.read() as db:
        query = f"SELECT path, {INPUT_COLUMNS} FROM run_inputs WHERE run = ? AND present ORDER BY path"
        restore = Restorer(rules)
        tally.add(restore.outcome(db, Crash(row["path"]), row) for row in db.execute(query, [run.id]))
    return tally


def load_baseline(store: Store, name: str, rules: Rules, current: str | None) -> Baseline:
    """The run `name` as a baseline. The `current` run's earlier saves do not count as history."""
    run = find_run(store, name)
    seen: set[str] = set()
    for other in saved_runs(store):
        if other.id == run.id or other.name.lower() != (current or "").strip().lower():
            seen |= signatures(store, other.id, rules)
    return Baseline(run.name, load_tally(store, run, rules), run.sessions, run.is_complete, seen)


def signatures(store: Store, run: int, rules: Rules) -> set[str]:
    """Every signature that a run has had. One saved under other rules is signed again from its stacks."""
    with store.read() as db:
        if db.execute("SELECT 1 FROM runs WHERE id = ? AND scheme = ?", [run, scheme(rules)]).fetchone():
            return {text for (text,) in db.execute("SELECT signature FROM run_stacks WHERE run = ?", [run])}
        rows = db.execute("SELECT * FROM run_stacks WHERE run = ?", [run])
        signed = [(_stack(row, rules).signature.text, row["id"]) for row in rows]
    # Keeping them only saves time, so a store that cannot be written is still a baseline.
    with suppress(StoreError), store.write() as db:
        db.executemany("UPDATE run_stacks SET signature = ? WHERE id = ?", signed)
        db.execute("UPDATE runs SET scheme = ? WHERE id = ?", [scheme(rules), run])
    return {text for text, _ in signed}


@functools.lru_cache(4)
def scheme(rules: Rules) -> str:
    """Names the way in which signatures are made: their version, and every rule."""
    tables = [value for name, value in vars(known_frames).items() if name.isupper()]
    digest = hashlib.sha256(json.dumps([tables, rules.project], default=sorted).encode()).hexdigest()
    return f"{signature.VERSION}-{digest[:12]}"


def stored_path(path: str) -> str:
    """The name under which an input is saved, whatever the working folder."""
    return shown(absolute(path))


class Restorer:
    """Makes outcomes of saved inputs."""

    _KEPT = 4096

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._stacks: dict[int, Stack] = {}
        self._traits: dict[int, str] = {}

    def outcome(self, db: sqlite3.Connection, crash: Crash, row: sqlite3.Row) -> Outcome:
        """`row` ends with the `INPUT_COLUMNS`."""
        stack, dump_id, head, addresses, build, captured_at, machine, traits = row[-8:]
        if stack is None:
            return Failure(crash, *json.loads(head))
        if len(self._stacks) + len(self._traits) > self._KEPT:
            self._stacks.clear()
            self._traits.clear()
        if stack not in self._stacks:
            found = db.execute("SELECT * FROM run_stacks WHERE id = ?", [stack]).fetchone()
            self._stacks[stack] = _stack(found, self._rules)
        if traits not in self._traits:
            found = db.execute("SELECT traits FROM run_traits WHERE id = ?", [traits]).fetchone()
            self._traits[traits] = found[0]
        stack, traits = self._stacks[stack], self._traits[traits]
        return Entry(crash, stack, dump_id, head, addresses, build, captured_at, machine, traits)


def _stack(row: sqlite3.Row, rules: Rules) -> Stack:
    modules = tuple(StackModule(*module) for module in json.loads(row["modules"]))
    return Stack(row["head"], row["frames"], modules, row["detail"], rules)

"""Reading the runs that `--save` keeps."""

import functools
import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dumpcore.blame import known_frames, signature
from dumpcore.blame.rules import Rules
from dumpcore.errors import RequestError, StoreError
from dumpcore.intake import Crash
from dumpcore.intake.crash import absolute, is_url
from dumpcore.store import Store
from dumpcore.triage.buckets import Tally
from dumpcore.triage.compare import Baseline
from dumpcore.triage.entries import shown
from dumpcore.triage.packing import Restorer, records, restored_stack

# The letters of a saved batch's `states`.
PRESENT, ABSENT, REPLACED = b"par"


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
        rows = db.execute("SELECT states FROM run_batches WHERE run = ?", [run.id])
        return sum(states.count(chr(PRESENT)) for (states,) in rows)


def delete_run(store: Store, name: str) -> None:
    run = find_run(store, name)
    with store.write() as db:
        db.execute("DELETE FROM runs WHERE id = ?", [run.id])


def load_tally(store: Store, run: SavedRun, rules: Rules) -> Tally:
    """A saved run's buckets under today's rules. No dump is opened."""
    tally, restore = Tally(), Restorer(rules)
    with store.read() as db:
        query = "SELECT states, folder, paths, outcomes FROM run_batches WHERE run = ? ORDER BY id"
        for states, folder, paths, outcomes in db.execute(query, [run.id]):
            saved = zip(
                states.encode(), stored_paths(json.loads(paths), folder), records(outcomes), strict=True
            )
            tally.add(restore.outcome(db, Crash(path), it) for state, path, it in saved if state == PRESENT)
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
        signed = [(restored_stack(row, rules).signature.text, row["id"]) for row in rows]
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


def stored_paths(paths: Iterable[str], start: str) -> list[str]:
    """The same for paths that were given in the working folder `start`, worked out once for a folder."""

    def whole(path: str) -> str:
        return stored_path(path if is_url(path) else os.path.join(start, path))  # noqa: PTH118

    folder_of = functools.cache(lambda folder: whole(f"{folder}{os.sep}_")[:-1])
    parts = ((path, *path.rpartition(os.sep)) for path in paths)
    return [
        folder_of(folder) + name if slash and name.isascii() and "/" not in name else whole(path)
        for path, folder, slash, name in parts
    ]

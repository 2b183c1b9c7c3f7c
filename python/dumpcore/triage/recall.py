"""What earlier saves under a run's name have read, and which of it this save has met."""

import functools
import json
import sqlite3
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from dumpcore.blame.rules import Rules
from dumpcore.intake import Crash
from dumpcore.intake.crash import current_stamps
from dumpcore.store import Store
from dumpcore.symbols import ModuleIds, SymbolFinder
from dumpcore.triage.entries import Failure, Outcome, StackModule
from dumpcore.triage.packing import Record, Restorer, records
from dumpcore.triage.saved import ABSENT, PRESENT, REPLACED, stored_paths

# A slot is a saved batch's id and a position in it, as one number.
_POSITIONS = 1 << 16
_OPEN_BATCHES = 32


class Recalled(NamedTuple):
    """For each crash of a batch: its outcome if that still holds, and its slot if it has one."""

    outcomes: list[Outcome | None]
    slots: list[int | None]
    is_as_saved: bool


class Recall:
    """Memory holds a hash of each saved path. The rest is read a batch at a time."""

    def __init__(self, store: Store, run: int, finder: SymbolFinder, rules: Rules) -> None:
        self._store = store
        self._finder = finder
        self._restorer = Restorer(rules)
        self._has_arrived = functools.cache(self._look_for_files)
        self._is_outdated = functools.lru_cache(4096)(self._lacks_what_has_arrived)
        self._open: OrderedDict[int, list[Record]] = OrderedDict()
        self._states: dict[int, bytearray] = {}
        # Those not met yet, by the hash of their path. A path that is there twice takes the next number.
        self._slots: dict[int, int | None] = {}
        with store.read() as db:
            query = "SELECT id, states, folder, paths FROM run_batches WHERE run = ? ORDER BY id DESC"
            for number, states, folder, paths in db.execute(query, [run]):
                self._states[number] = bytearray(states, "ascii")
                for position, path in enumerate(stored_paths(json.loads(paths), folder)):
                    if self._states[number][position] != REPLACED:
                        key = hash(path)
                        while key in self._slots:
                            key += 1
                        self._slots[key] = number * _POSITIONS + position

    def __bool__(self) -> bool:
        return bool(self._slots)

    def meet(self, batch: Sequence[Crash], paths: list[str]) -> Recalled:
        stamps = current_stamps(batch)
        slots = list(map(self._take, paths))
        outcomes: list[Outcome | None] = [None] * len(batch)
        is_as_saved = True
        with self._store.read() as db:
            for index, (crash, slot, stamp) in enumerate(zip(batch, slots, stamps, strict=True)):
                if slot is None or stamp is None:
                    continue
                number, position = divmod(slot, _POSITIONS)
                is_as_saved &= self._states[number][position] == PRESENT
                if (saved := self._records(db, number)) and saved[position].stamp == stamp:
                    found = self._restorer.outcome(db, crash, saved[position])
                    if isinstance(found, Failure) or not self._is_outdated(found.stack.modules, crash.folder):
                        outcomes[index] = found
        return Recalled(outcomes, slots, is_as_saved and None not in outcomes)

    def replace(self, slots: Sequence[int | None]) -> dict[int, str]:
        """Notes that these inputs are being saved anew. Gives the states of each batch that this changes."""
        return self._mark([slot for slot in slots if slot is not None], REPLACED)

    def give_up(self) -> dict[int, str]:
        """The same for the inputs that this save has not met."""
        unmet = (divmod(slot, _POSITIONS) for slot in self._slots.values() if slot is not None)
        return self._mark([n * _POSITIONS + at for n, at in unmet if self._states[n][at] == PRESENT], ABSENT)

    def _mark(self, slots: list[int], state: int) -> dict[int, str]:
        for slot in slots:
            self._states[slot // _POSITIONS][slot % _POSITIONS] = state
        return {number: self._states[number].decode() for number in {slot // _POSITIONS for slot in slots}}

    def _take(self, path: str) -> int | None:
        key = hash(path)
        while key in self._slots:
            if (slot := self._slots[key]) is not None:
                self._slots[key] = None
                return slot
            key += 1
        return None

    def _records(self, db: sqlite3.Connection, number: int) -> list[Record]:
        if number not in self._open:
            row = db.execute("SELECT outcomes FROM run_batches WHERE id = ?", [number]).fetchone()
            self._open[number] = records(row[0]) if row else []
            if len(self._open) > _OPEN_BATCHES:
                self._open.popitem(last=False)
        return self._open[number]

    def _lacks_what_has_arrived(self, modules: tuple[StackModule, ...], folder: str | None) -> bool:
        lacking = (module for module in modules if not module.has_binary or module.coverage != "full")
        return any(self._has_arrived(module, folder) for module in lacking)

    def _look_for_files(self, module: StackModule, folder: str | None) -> bool:
        found = self._finder.scope(folder).search(ModuleIds(*module[:4]), module.is_system, fetch=True)
        coverage = found.symbols.native.coverage if found.symbols else None
        has_better_symbols = coverage is not None and module.coverage not in (coverage, "full")
        return has_better_symbols or (found.binary is not None and not module.has_binary)

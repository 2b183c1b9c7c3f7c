"""The dumps that a workspace has registered."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Row
from typing import Literal

from pydantic import BaseModel, ConfigDict

from dumpcore.cdb import CdbMode
from dumpcore.errors import RequestError
from dumpcore.server.budget import clip
from dumpcore.store import Store
from dumpcore.symbols import redact

ProjectType = Literal["native_cpp", "unreal_engine"]


class Options(BaseModel):
    """How a dump is to be read. Paths are absolute."""

    model_config = ConfigDict(frozen=True)

    symbols: tuple[str, ...] = ()
    binary_root: str | None = None
    source_root: str | None = None
    source_path_map: dict[str, str] = {}
    log_paths: tuple[str, ...] = ()
    project_type: ProjectType | None = None
    dump_type_hint: str = "auto"
    cdb: CdbMode = "auto"

    def locations(self) -> tuple[str, ...]:
        """Where symbols and binaries are sought. Unreal builds into the project's `Binaries` folder."""
        folders = [self.binary_root] if self.binary_root else []
        if self.project_type == "unreal_engine" and self.source_root:
            root = Path(self.source_root)
            folders += map(str, [*root.glob("Binaries"), *sorted(root.glob("Plugins/*/Binaries"))])
        return (*self.symbols, *folders)


@dataclass(frozen=True)
class Registration:
    dump_id: str
    path: str
    options: Options


class Registry:
    """Every call reads the store, so servers that share a workspace see each other's dumps."""

    def __init__(self, store: Store, defaults: Options) -> None:
        self._store = store
        self.defaults = defaults
        # A URL's password or signature is never stored: it lasts as long as this process.
        self._with_secrets: dict[str, str] = {}

    def add(self, dumps: Iterable[tuple[str, str]], options: Options, *, replace: bool = False) -> None:
        """Register `(dump_id, absolute path)` pairs in one transaction, without opening them.

        A dump that is already registered keeps the options that `options` leaves out, unless `replace`.
        """
        symbols = tuple(map(redact, options.symbols))
        self._with_secrets |= {
            bare: full for bare, full in zip(symbols, options.symbols, strict=True) if bare != full
        }
        text = options.model_copy(update={"symbols": symbols}).model_dump_json(exclude_defaults=True)
        kept = (
            "'{}'"
            if replace
            else "coalesce((SELECT options FROM registered_dumps WHERE dump_id = :id), '{}')"
        )
        with self._store.write() as db:
            db.executemany(
                "INSERT OR REPLACE INTO registered_dumps (dump_id, path, options)"
                f" SELECT :id, :path, json_patch({kept}, :options)"
                # Repeating the last registration changes nothing, and so does not wait for the disk.
                " EXCEPT SELECT dump_id, path, options FROM registered_dumps"
                " WHERE sequence = (SELECT max(sequence) FROM registered_dumps)",
                ({"id": dump_id, "path": path, "options": text} for dump_id, path in dumps),
            )

    def get(self, dump_id: str) -> Registration:
        if (row := self._row(dump_id)) is None:
            raise RequestError(
                "invalid_request",
                "No dump has this id in this workspace. Call analyze_dump with a dump_path to get one.",
                {"dump_id": clip(dump_id, 80), "recent_dump_ids": [each.dump_id for each in self.recent(5)]},
            )
        return self._registration(row)

    def symbols_of(self, dump_id: str) -> tuple[str, ...]:
        """The symbol locations that a dump was registered with, if it was."""
        return self._options(row).symbols if (row := self._row(dump_id)) else ()

    def recent(self, limit: int, prefix: str = "") -> list[Registration]:
        """The last registered dumps whose ids start with `prefix`, newest first."""
        query = (
            "SELECT * FROM registered_dumps WHERE substr(dump_id, 1, ?) = ? ORDER BY sequence DESC LIMIT ?"
        )
        with self._store.read() as db:
            rows = db.execute(query, [len(prefix), prefix, limit]).fetchall()
        return list(map(self._registration, rows))

    def count(self) -> int:
        with self._store.read() as db:
            return int(db.execute("SELECT count(*) FROM registered_dumps").fetchone()[0])

    def with_defaults(self, options: Options) -> Options:
        """`options`, with the server's own symbol locations and source settings behind them."""
        defaults = self.defaults
        # The server's map points into the server's source root, so it does not apply to another.
        same_root = options.source_root in (None, defaults.source_root)
        return options.model_copy(
            update={
                "symbols": options.symbols + defaults.symbols,
                "cdb": defaults.cdb,
                "source_root": options.source_root or defaults.source_root,
                "source_path_map": (defaults.source_path_map if same_root else {}) | options.source_path_map,
            }
        )

    def _row(self, dump_id: str) -> Row | None:
        with self._store.read() as db:
            rows = db.execute("SELECT * FROM registered_dumps WHERE dump_id = ?", [dump_id.strip()])
            return next(rows, None)

    def _registration(self, row: Row) -> Registration:
        return Registration(row["dump_id"], row["path"], self.with_defaults(self._options(row)))

    def _options(self, row: Row) -> Options:
        options = Options.model_validate_json(row["options"])
        symbols = tuple(self._with_secrets.get(each, each) for each in options.symbols)
        return options.model_copy(update={"symbols": symbols})

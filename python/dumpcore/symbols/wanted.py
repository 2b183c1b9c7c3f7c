"""What a search asks of each place, and the notes that it keeps on the way."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, Protocol

from dumpcore.files import is_portable_name
from dumpcore.symbols.disk import Stamp, settled, stamp_of


class ModuleIds(NamedTuple):
    """One build of one module, as text: the `module`, `code_id`, `debug_file` and `debug_id` of a report."""

    code_file: str
    code_id: str
    debug_file: str | None
    debug_id: str | None


class Download(NamedTuple):
    """How far one download has come, in bytes. The last event of each is `done`, also after a failure."""

    file: str
    server: str
    received: int
    total: int | None
    done: bool


class Wanted(NamedTuple):
    """One file. A store keeps it as `folder/id/name`; `folder` differs from `name` for a `.sym` file."""

    kind: Literal["binary", "symbols"]
    folder: str
    id: str
    name: str

    @property
    def is_safe(self) -> bool:
        """Whether these names, a stranger's text, stay inside a folder on every system."""
        return self.id.isalnum() and all(
            len(name) < 256 and is_portable_name(name) for name in (self.folder, self.name)
        )

    @property
    def tier(self) -> str:
        """The extra folder above it in a two-tier store."""
        return self.folder[:2].replace("..", "__")


def packed(name: str) -> str:
    """The name of a file once it is compressed into a cabinet."""
    return name[:-1] + "_"


class Trail:
    """The notes of one search. Without `fetch`, places skip what is slow and set `deferred`.

    `last_id` gives the id that a file had when it was last opened, so that the likeliest is tried first.
    """

    def __init__(
        self,
        last_id: Callable[[str], str | None],
        fetch: bool = False,
        on_download: Callable[[Download], None] = lambda download: None,
    ) -> None:
        self.last_id = last_id
        self.fetch = fetch
        self.on_download = on_download
        self.clear()

    def clear(self) -> None:
        """Once a file is found, the places that lacked it no longer matter."""
        self.deferred = False
        self.failures: list[str] = []
        # The answer holds while these paths keep their stamps, and until `expires`.
        self.watches: set[tuple[str, Stamp | None]] = set()
        self.expires = math.inf

    def watch(self, path: str) -> None:
        self.watches.add((path, settled(stamp_of(path))))

    def expire_in(self, seconds: float) -> None:
        self.expires = min(self.expires, time.monotonic() + seconds)


class Place(Protocol):
    """Somewhere to look. Its `label` is fit for a report: it holds no credentials."""

    label: str

    def candidates(self, wanted: Wanted, trail: Trail) -> Iterable[str]:
        """Local files that may be the wanted one. The caller checks their ids."""

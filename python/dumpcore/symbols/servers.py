"""Symbol servers: stores that are reached over HTTP."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial

from dumpcore.errors import SymbolError
from dumpcore.files import replace
from dumpcore.symbols.address import Address
from dumpcore.symbols.cache import Cache, expand
from dumpcore.symbols.disk import spelled
from dumpcore.symbols.pointers import POINTER, Pointers
from dumpcore.symbols.wanted import Trail, Wanted, packed
lazy from dumpcore.symbols.http import Connection


class Server:
    def __init__(self, url: str, downstream: str | None = None) -> None:
        self._address = Address.parse(url)
        self.label = self._address.url
        # A private server may answer 404 to strangers, and that miss must not outlive signing in.
        signed_in = self._address.authorization or self._address.query
        self._cache = Cache(self.label + (" (signed in)" if signed_in else ""), downstream)
        self._pointers = Pointers()
        self._has_two_tiers: bool | None = None

    def candidates(self, wanted: Wanted, trail: Trail) -> Iterator[str]:
        return self._cache.supply(wanted, trail, partial(self._download, wanted, trail))

    @cached_property
    def _connection(self) -> Connection:
        return Connection(self._address)

    def _download(self, wanted: Wanted, trail: Trail, target: str) -> bool:
        """False only when the server says of every spelling that it is not there."""
        failure = None
        received = target + ".partial"
        try:
            for key in self._keys(wanted):
                try:
                    if self._connection.get(key, received, trail.on_download):
                        return self._unwrap(key[-1], received, target)
                except SymbolError as error:
                    # A bucket that may not be listed answers 403 for a name that it lacks.
                    failure = failure or error
                    if error.code == "server_unreachable":
                        break
        finally:
            with suppress(OSError):
                os.remove(received)
        if failure:
            raise failure
        return False

    def _keys(self, wanted: Wanted) -> Iterator[tuple[str, ...]]:
        folder = (wanted.folder, wanted.id)
        names = [wanted.name]
        if not wanted.name.endswith(".sym"):
            names += [packed(wanted.name), *([POINTER] if self._pointers.moves else [])]
        keys = [(*folder, name) for name in names]
        # Servers that follow the .NET key conventions hold everything in lower case.
        yield from dict.fromkeys([*keys, tuple(part.lower() for part in keys[0])])
        if self._has_two_tiers is None:
            self._has_two_tiers = self._connection.has(("index2.txt",))
        if self._has_two_tiers:
            yield from ((wanted.tier, *key) for key in keys)

    def _unwrap(self, name: str, received: str, target: str) -> bool:
        if name == POINTER:
            # A remote server does not get to choose which shares this machine signs in to.
            path = spelled(self._pointers.follow(received, trusted=False))
            if not os.path.isfile(path):
                path = spelled(packed(path))
            if path.endswith("_"):
                return expand(path, target, os.path.basename(path))
            shutil.copyfile(path, target)
        elif name.endswith("_"):
            return expand(received, target, name)
        else:
            replace(received, target)
        return True

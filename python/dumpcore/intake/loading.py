"""Turns a crash that is packed or remote into something that the engine reads."""

import io
import os
import threading
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple
lazy import gzip
lazy import tempfile

from dumpcore.errors import DumpError
from dumpcore.intake.crash import Crash, is_dump, is_gzip, is_url, unreadable
from dumpcore.intake.discovery import locate
from dumpcore.intake.neighbours import is_log, logs_of, names_beside
from dumpcore.intake.unreal import is_bundle, is_context, split, unbundle
lazy from dumpcore.intake.archives import DAMAGE, Archive
lazy from dumpcore.intake.remote import open_remote

# A full-memory dump packs to a tenth or so. Past both the floor and the ratio, it is a decompression bomb.
LARGEST_UNPACKED = 64 << 30
LARGEST_RATIO = 200
RATIO_FLOOR = 256 << 20
_IN_MEMORY = 4 << 20
_OPEN_ARCHIVES = 8
# How much of a packed log's end, or of a packed crash context, is kept.
_PACKED_TEXT = 16 << 20

# A crash as the engine takes it: a dump, or a dump and its crash context.
Source = str | bytes | tuple[str | bytes, str | bytes]


class Log(NamedTuple):
    """A log: its local path, or the bytes of one that was packed."""

    name: str
    content: str | bytes


class Loaded(NamedTuple):
    """A crash whose files are each a local path or bytes. Symbols are also sought in `folder`."""

    dump: str | bytes
    folder: str | None
    context: str | bytes | None = None
    logs: tuple[Log, ...] = ()

    @property
    def source(self) -> Source:
        return self.dump if self.context is None else (self.dump, self.context)


class Loader:
    """Loads crashes, from any number of threads. It keeps the last few archives open until it is closed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._archives: OrderedDict[str, Archive] = OrderedDict()
        self._readers: dict[str, int] = {}

    def load(self, crash: Crash, scratch: ExitStack) -> Loaded:
        """A small dump's bytes, or a large one's copy in a scratch folder that lasts as long as `scratch`."""
        if crash.error:
            raise crash.error
        if crash.is_plain:
            return Loaded(crash.file, crash.folder, crash.companions[0].file if crash.companions else None)
        try:
            with self.open(crash) as (stream, limit):
                head = stream.read(_IN_MEMORY)
                if is_bundle(head):
                    return _unbundled(chain([head], iter(lambda: stream.read(_IN_MEMORY), b"")), crash.folder)
                dump = _copy(head, stream, limit, scratch)
        except DAMAGE as error:
            raise unreadable(error) from error
        return Loaded(dump, crash.folder, self._text(crash.companions[0]) if crash.companions else None)

    def logs(self, crash: Crash) -> tuple[Log, ...]:
        """The logs that lie beside a local dump, or beside one in an archive."""
        folder, name = split(crash.member or crash.file)
        if crash.member is None:
            if is_url(crash.file) or crash.is_bundle:
                return ()
            names = logs_of(name, crash.neighbours or names_beside(crash.file))
            return tuple(Log(each, folder + each) for each in names)
        with self._archive(crash.file) as archive:
            names = logs_of(name, (each for at, each in map(split, archive.members) if at == folder))
        texts = {each: self._text(crash._replace(member=folder + each)) for each in names}
        return tuple(Log(each, text) for each, text in texts.items() if text)

    def _text(self, crash: Crash) -> bytes | None:
        """A companion file, less the middle of a long one. A crash is read without one that cannot be had."""
        with suppress(*DAMAGE, DumpError), self.open(crash) as (stream, limit):
            chunks = islice(iter(lambda: stream.read(_IN_MEMORY), b""), limit // _IN_MEMORY)
            return next(chunks, b"") + b"".join(deque(chunks, _PACKED_TEXT // _IN_MEMORY))
        return None

    @contextmanager
    def open(self, crash: Crash) -> Iterator[tuple[IO[bytes], int]]:
        """A file's unpacked content, and how many bytes of it may be read."""
        with ExitStack() as stack:
            stream: IO[bytes]
            if crash.member is not None:
                stream, packed = stack.enter_context(self._archive(crash.file)).open(crash.member)
                stack.enter_context(stream)
            else:
                stream = stack.enter_context(_open_file(crash.file))
                packed = stream.seek(0, io.SEEK_END)
                stream.seek(0)
            if is_gzip(crash.member or crash.file):
                stream = stack.enter_context(gzip.open(stream))  # type: ignore[arg-type]
            yield stream, min(LARGEST_UNPACKED, max(RATIO_FLOOR, packed * LARGEST_RATIO))

    def close(self) -> None:
        while self._archives:
            self._archives.popitem()[1].close()

    @contextmanager
    def _archive(self, file: str) -> Iterator[Archive]:
        # Opening an archive reads its whole index, which must not happen once for each member.
        with self._lock:
            archive = self._archives[file] = self._archives.get(file) or Archive(file)
            self._archives.move_to_end(file)
            self._readers[file] = self._readers.get(file, 0) + 1
        try:
            yield archive
        finally:
            with self._lock:
                self._readers[file] -= 1
                for old in list(self._archives)[:-_OPEN_ARCHIVES]:
                    if not self._readers[old]:
                        del self._readers[old]
                        self._archives.pop(old).close()


@contextmanager
def open_crash(path: str | os.PathLike[str]) -> Iterator[Loaded]:
    """The one crash that a path or URL names, unpacked until the block ends."""
    with ExitStack() as scratch:
        with closing(Loader()) as loader:
            crash = locate(path)
            loaded = loader.load(crash, scratch)
            logs = loaded.logs or loader.logs(crash)
        yield loaded._replace(logs=logs)


def load_bytes(content: bytes) -> Loaded:
    """A dump, an Unreal bundle or a crash context that is already in memory."""
    return _unbundled([content], None) if is_bundle(content) else Loaded(content, None)


def _unbundled(chunks: Iterable[bytes], folder: str | None) -> Loaded:
    files = unbundle(chunks)
    context = next((content for name, content in files.items() if is_context(name)), None)
    dump = next((content for name, content in files.items() if is_dump(name)), context)
    if dump is None:
        raise DumpError("no_dumps", "the Unreal bundle holds neither a dump nor a crash context")
    return Loaded(dump, folder, context, tuple(Log(name, it) for name, it in files.items() if is_log(name)))


@contextmanager
def _open_file(file: str) -> Iterator[IO[bytes]]:
    with open_remote(file) if is_url(file) else Path(file).open("rb") as stream:
        yield stream


def _copy(chunk: bytes, stream: IO[bytes], limit: int, scratch: ExitStack) -> str | bytes:
    # The start of a foreign file is enough for the engine to say what it is.
    if len(chunk) < _IN_MEMORY or not chunk.startswith(b"MDMP"):
        return chunk
    path = Path(scratch.enter_context(tempfile.TemporaryDirectory(prefix="dumpcore-")), "crash.dmp")
    with path.open("wb") as copy:
        while chunk:
            if copy.tell() + len(chunk) > limit:
                copy.truncate(0)
                message = f"it unpacks to over {limit >> 20} MiB; unpack it yourself if that is right"
                raise DumpError("dump_too_large", message)
            copy.write(chunk)
            chunk = stream.read(_IN_MEMORY)
    return str(path)

"""The shapes in which Unreal Engine hands over a crash: a folder of files, or a bundle of them."""

import struct
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dumpcore.errors import DumpError
from dumpcore.intake.crash import Crash, is_dump

CONTEXT_NAME = "CrashContext.runtime-xml"
LARGEST_BUNDLE = 512 << 20
_OWN_DUMPS = ("ueminidump.dmp", "ue4minidump.dmp", "minidump.dmp")
_BUNDLE_SUFFIXES = (".ue4crash", ".uecrash")
# A bundle starts with the length of a name, which is always 260. Newer ones put a mark before it.
_NAME_LENGTH = struct.pack("<I", 260)
_MARK = b"CR1"
_SNIFFED = 1024


def is_context(name: str) -> bool:
    return name[-12:].lower() == ".runtime-xml" and not split(name)[1].startswith("._")


def is_own_dump(name: str) -> bool:
    """Whether the engine calls its dump so."""
    return name.lower() in _OWN_DUMPS


def is_bundle_name(name: str) -> bool:
    return name.lower().endswith(_BUNDLE_SUFFIXES)


def paired(files: Iterable[Crash]) -> list[Crash]:
    """The files, with each crash context made its dump's companion. One that has no dump is a crash itself.

    Its dump is the only one in its folder, or the one with the engine's own name.
    """
    crashes = list(files)
    contexts: dict[str, int] = {}
    dumps: dict[str, list[tuple[int, str]]] = {}
    for index, crash in enumerate(crashes):
        folder, name = split(crash.path)
        if is_dump(name):
            if not crash.error:
                dumps.setdefault(folder, []).append((index, name))
        elif is_context(name):
            contexts.setdefault(folder, index)
    taken = set()
    for folder, context in contexts.items():
        beside = dumps.get(folder, [])
        for index, name in beside:
            if len(beside) == 1 or is_own_dump(name):
                crashes[index] = crashes[index]._replace(companions=(crashes[context],))
                taken.add(context)
                break
    return [crash for index, crash in enumerate(crashes) if index not in taken]


def split(path: str) -> tuple[str, str]:
    """A path's folder, with its last slash, and its name."""
    at = max(path.rfind("/"), path.rfind("\\")) + 1
    return path[:at], path[at:]


def is_bundle(head: bytes) -> bool:
    """Whether a file that starts so is what the crash reporter uploads."""
    with suppress(zlib.error):
        return (
            zlib.decompressobj().decompress(head[:_SNIFFED], 8).removeprefix(_MARK).startswith(_NAME_LENGTH)
        )
    return False


def is_bundle_file(path: str) -> bool:
    """Servers store a bundle under any name, often one with no suffix."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return is_bundle(file.read(_SNIFFED))
    return False


def unbundle(chunks: Iterable[bytes]) -> dict[str, bytes]:
    """A bundle's files by name. One that is cut short gives what it has."""
    inflater, data = zlib.decompressobj(), bytearray()
    try:
        for chunk in chunks:
            data += inflater.decompress(chunk, LARGEST_BUNDLE + 1 - len(data))
            if len(data) > LARGEST_BUNDLE:
                raise DumpError(
                    "dump_too_large", f"the Unreal bundle unpacks to over {LARGEST_BUNDLE >> 20} MiB"
                )
            if inflater.eof:
                break
    except zlib.error as error:
        raise DumpError("file_unreadable", f"the Unreal bundle is damaged: {error}") from error
    view, at = memoryview(data), len(_MARK) if data.startswith(_MARK) else 0

    def number() -> int:
        nonlocal at
        at += 4
        return int.from_bytes(view[at - 4 : at], "little")

    def counted() -> bytes:
        nonlocal at
        length = number()
        at += length
        return bytes(view[at - length : at])

    # The folder's name, the bundle's, its size and its count of files. Old versions leave the count at 0.
    counted(), counted(), number(), number()
    files: dict[str, bytes] = {}
    while at < len(data) and number() == len(files) < 256:
        name = counted().partition(b"\0")[0].decode(errors="replace")
        files[name] = counted()
    return files

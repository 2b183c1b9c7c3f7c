"""Zip archives. A member's name is only ever a label: nothing is written under it."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

from dumpcore.errors import DumpError
from dumpcore.intake.crash import Crash, is_dump, is_url, is_zip, unreadable
from dumpcore.intake.unreal import is_bundle_name, is_context, paired
lazy from dumpcore.intake.remote import open_remote

# zipfile raises RuntimeError for an encrypted member, and ValueError for a damaged name or offset.
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)
# zipfile puts no bound on what one read of a bzip2 or LZMA member expands to.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


class Archive:
    """An open zip archive, local or remote. Several threads may read its members at once."""

    def __init__(self, file: str) -> None:
        with ExitStack() as stack:
            source: str | IO[bytes] = file
            if is_url(file):
                source = stack.enter_context(open_remote(file))
            self._zip = stack.enter_context(zipfile.ZipFile(source))
            self.close = stack.pop_all().close
        # Old versions of PowerShell write backslashes, and an archive may hold one name twice.
        self.members: dict[str, zipfile.ZipInfo] = {}
        for number, info in enumerate(self._zip.infolist()):
            name = info.filename.replace("\\", "/")
            self.members[f"{number}/{name}" if name in self.members else name] = info

    def open(self, member: str) -> tuple[IO[bytes], int]:
        """A member's content, and its packed size."""
        if (info := self.members.get(member)) is None:
            raise DumpError("file_not_found", f"the archive has no {member}")
        if info.flag_bits & 1:
            raise DumpError("unsupported_archive", "it is encrypted")
        if info.compress_type not in _METHODS:
            raise DumpError("unsupported_archive", "it is packed by a method other than Deflate")
        return self._zip.open(info), info.compress_size


def members(archive: Crash) -> Iterator[Crash]:
    """The crashes in an archive, by name; or the archive itself, with the reason why it gives none."""
    try:
        opened = Archive(archive.file)
    except (*DAMAGE, DumpError) as error:
        yield archive._replace(error=unreadable(error))
        return
    opened.close()
    found = []
    for name, info in sorted(opened.members.items()):
        crash = archive._replace(member=name, stamp=f"{info.file_size}:{info.CRC}")
        if is_zip(name):
            nested = DumpError("unsupported_archive", "an archive inside an archive is not opened")
            found.append(crash._replace(error=nested))
        elif is_dump(name.rpartition("/")[2]) or is_bundle_name(name) or is_context(name):
            found.append(crash)
    yield from paired(found)
    if not found:
        yield archive._replace(error=DumpError("no_dumps", "the archive holds no dump"))

"""Other builds of the demo game, and stores that hold them, made by editing the fixture's bytes."""

import struct
import zlib
from dataclasses import dataclass
from uuid import UUID

from tests.truth import FIXTURES

GAME = FIXTURES / "game"
CRASH_FUNCTION = "Combat::Apply"


@dataclass(frozen=True)
class Build:
    """`game.exe`, its PDB and a dump of it. The ids are read here as Microsoft's formats define them."""

    dump: bytes
    exe: bytes
    pdb: bytes

    @property
    def guid(self):
        return self.exe[self.exe.index(b"RSDS") + 4 :][:16]

    @property
    def debug_id(self):
        return UUID(bytes_le=self.guid).hex.upper() + "1"

    @property
    def code_id(self):
        header = self.exe[struct.unpack_from("<I", self.exe, 0x3C)[0] :]
        return "{:08X}{:x}".format(*struct.unpack_from("<8xI68xI", header))

    @property
    def pdb_key(self):
        return f"game.pdb/{self.debug_id}/game.pdb"

    @property
    def exe_key(self):
        return f"game.exe/{self.code_id}/game.exe"

    def with_dbi(self, age=1, stripped=False):
        """The PDB with another age or the stripped flag in its DBI stream's header."""
        pdb = bytearray(self.pdb)
        start = pdb.index(struct.pack("<iII", -1, 19990903, 1))
        struct.pack_into("<I", pdb, start + 8, age)
        pdb[start + 56] |= 2 * stripped
        return bytes(pdb)


FIRST = Build(*((GAME / name).read_bytes() for name in ("null_owner.dmp", "game.exe", "game.pdb")))


def build(number):
    guid = struct.pack("<I", number) + FIRST.guid[4:]
    return Build(*(data.replace(FIRST.guid, guid) for data in (FIRST.dump, FIRST.exe, FIRST.pdb)))


def put(path, data=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def cabinet(data, spanned=False):
    """An MSZIP cabinet of one file, laid out as [MS-CAB] says."""
    chunks = [data[start : start + 32768] for start in range(0, len(data), 32768)]
    packed = [b"CK" + zlib.compress(chunk, wbits=-15) for chunk in chunks]
    blocks = b"".join(struct.pack("<IHH", 0, len(p), len(c)) + p for p, c in zip(packed, chunks, strict=True))
    following = b"game2.cab\0disk 2\0" if spanned else b""
    file = struct.pack("<IIHHHH", len(data), 0, 0xFFFE if spanned else 0, 0x21, 0, 0) + b"game.pdb\0"
    files_at = 36 + len(following) + 8
    size = files_at + len(file) + len(blocks)
    header = struct.pack("<4s4xI4xI4xBBHHHHH", b"MSCF", size, files_at, 3, 1, 1, 1, 2 * spanned, 0, 0)
    return header + following + struct.pack("<IHH", files_at + len(file), len(chunks), 1) + file + blocks


def game(report):
    return next(module for module in report.modules if module.module == "game.exe")


def is_named(report):
    return report.stack_frames[0].function == CRASH_FUNCTION

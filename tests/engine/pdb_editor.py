"""Takes a PDB apart into streams and puts it together again, to make kinds that our linker does not."""

import struct
from itertools import count, islice

MAGIC = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
INFO, DBI = 1, 3
PROCEDURES = (0x110F, 0x1110)


def words(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def packed(numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


class EditedPdb:
    def __init__(self, path):
        data = path.read_bytes()
        size, _, _, directory_size, _, map_page = words(data[32:56])

        def gather(pages, length):
            return b"".join(data[page * size : (page + 1) * size] for page in pages)[:length]

        directory_pages = words(gather([map_page], -(-directory_size // size) * 4))
        total, *rest = words(gather(directory_pages, directory_size))
        pages = iter(rest[total:])
        lengths = [0 if length == 0xFFFFFFFF else length for length in rest[:total]]
        self.streams = [bytearray(gather(islice(pages, -(-length // size)), length)) for length in lengths]

    def save(self, path, page_size=4096, first_page=3):
        """Pages are laid with gaps between them, as an incremental link leaves them."""
        free = count(first_page, 2)
        with path.open("wb") as file:

            def scatter(data):
                pages = [next(free) for _ in range(0, len(data), page_size)]
                for index, page in enumerate(pages):
                    file.seek(page * page_size)
                    file.write(data[index * page_size :][:page_size].ljust(page_size, b"\0"))
                return pages

            pages = [page for stream in self.streams for page in scatter(stream)]
            directory = packed([len(self.streams), *map(len, self.streams), *pages])
            map_pages = scatter(packed(scatter(directory)))
            file.seek(0)
            file.write(MAGIC + packed([page_size, 1, map_pages[-1] + 1, len(directory), 0, *map_pages]))
        return path

    def modules(self):
        """Each module's offset in the DBI stream, its own stream, and the length of its symbols."""
        dbi, at = self.streams[DBI], 64
        while at < 64 + words(dbi[24:28])[0]:
            number, length = struct.unpack_from("<HI", dbi, at + 34)
            if number != 0xFFFF:
                yield at, self.streams[number], length
            at = (dbi.index(0, dbi.index(0, at + 64) + 1) + 4) & ~3

    def strip(self):
        """Drop every module's records and lines, as /PDBSTRIPPED does."""
        for at, _, _ in list(self.modules()):
            self.streams[DBI][at + 34 : at + 48] = b"\xff\xff" + bytes(12)
        self.streams[DBI][56] |= 2

    def procedure(self, name):
        """Its module, as `modules` gives it, and the offset of its record."""
        for module in self.modules():
            _, stream, length = module
            at = 4
            while at < length:
                size, kind = struct.unpack_from("<HH", stream, at)
                if kind in PROCEDURES and stream.startswith(name.encode() + b"\0", at + 39):
                    return module, at
                at += size + 2
        raise LookupError(name)

    def add_records(self, module, records):
        at, stream, length = module
        stream[length:length] = records
        struct.pack_into("<I", self.streams[DBI], at + 36, length + len(records))

    def add_extra(self, position, data):
        """A stream that the DBI's optional header lists. The header ends the DBI stream."""
        dbi = self.streams[DBI]
        struct.pack_into("<H", dbi, len(dbi) - words(dbi[48:52])[0] + 2 * position, len(self.streams))
        self.streams.append(bytearray(data))

    def extra(self, position):
        dbi = self.streams[DBI]
        return self.streams[struct.unpack_from("<H", dbi, len(dbi) - words(dbi[48:52])[0] + 2 * position)[0]]

    def add_named(self, name, data):
        info = self.streams[INFO]
        (names_size,) = words(info[28:32])
        table = 32 + names_size
        total, _, present = words(info[table : table + 12])
        deleted_at = table + 12 + 4 * present
        rows = deleted_at + 4 + 4 * words(info[deleted_at : deleted_at + 4])[0]
        info[rows:rows] = packed([names_size, len(self.streams)])
        info[table : table + 4] = name.encode() + b"\0" + packed([total + 1])
        info[28:32] = packed([names_size + len(name) + 1])
        self.streams.append(bytearray(data))

"""Small x64 dumps and DLLs put together by hand, for what no fixture holds."""

import struct
from dataclasses import dataclass, field
from uuid import UUID

REGISTERS = [
    "rax",
    "rcx",
    "rdx",
    "rbx",
    "rsp",
    "rbp",
    "rsi",
    "rdi",
    *(f"r{number}" for number in range(8, 16)),
]
IMAGE_SIZE = 0x10000
TEXT, XDATA, PDATA = 0x1000, 0x2000, 0x3000


def context(**registers):
    record = bytearray(0x4D0)
    struct.pack_into("<IIH", record, 0x30, 0x10001F, 0, 0x33)
    struct.pack_into("<17Q", record, 0x78, *(registers.get(name, 0) for name in [*REGISTERS, "rip"]))
    return bytes(record)


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def codeview(path, debug_id):
    identity = UUID(debug_id[:32]).bytes_le + struct.pack("<I", int(debug_id[32:], 16))
    return b"RSDS" + identity + f"{path.rpartition('.')[0]}.pdb\0".encode()


def dll(code, unwind_data, functions):
    """`functions` are begin, end and unwind record, each from the start of its section."""
    table = b"".join(
        struct.pack("<3I", TEXT + begin, TEXT + end, XDATA + info) for begin, end, info in functions
    )
    file = bytearray(0x4000)
    struct.pack_into("<2s58xI4s2HI8x2H", file, 0, b"MZ", 64, b"PE", 0x8664, 3, 1, 240, 0x2022)
    struct.pack_into("<H22xQ2I16x2I44xI", file, 88, 0x20B, 0, 0x1000, 0x1000, IMAGE_SIZE, 0x1000, 16)
    struct.pack_into("<2I", file, 88 + 112 + 3 * 8, PDATA, len(table))
    sections = [(TEXT, code, 0x60000020), (XDATA, unwind_data, 0x40000040), (PDATA, table, 0x40000040)]
    for index, (at, content, flags) in enumerate(sections):
        struct.pack_into("<8x4I12xI", file, 88 + 240 + index * 40, 0x1000, at, 0x1000, at, flags)
        file[at : at + len(content)] = content
    return bytes(file)


@dataclass
class MadeDump:
    """A module is path, base, size, time stamp and debug id.

    `exception` is thread id, code, parameters and context.
    """

    modules: list = field(default_factory=list)
    threads: list = field(default_factory=list)
    memory: dict = field(default_factory=dict)
    exception: tuple | None = None
    cpu: int = 9
    platform: int = 2

    def module(self, path, base, size=IMAGE_SIZE, timestamp=1, debug_id=None):
        """With a `debug_id`, its PDB has the stem of `path`."""
        self.modules.append((path, base, size, timestamp, debug_id))
        return self

    def thread(self, stack, **registers):
        """The stack's bytes start at `rsp`."""
        self.threads.append((registers["rsp"], context(**registers)))
        self.memory[registers["rsp"]] = stack
        return self

    def __bytes__(self):
        file = bytearray(32 + 12 * 5)

        def add(blob):
            file.extend(blob)
            return struct.pack("<II", len(blob), len(file) - len(blob))

        def counted(entries):
            return struct.pack("<I", len(entries)) + b"".join(entries)

        def module(path, base, size, timestamp, debug_id):
            name = add(struct.pack("<I", 2 * len(path)) + path.encode("utf-16-le"))[4:]
            record = add(codeview(path, debug_id)) if debug_id else b""
            return struct.pack("<Q3I4s52x8s24x", base, size, 0, timestamp, name, record)

        ranges = {start: words(start) + add(content) for start, content in self.memory.items()}
        threads = [
            struct.pack("<I20x", n + 1) + ranges[sp] + add(at) for n, (sp, at) in enumerate(self.threads)
        ]
        streams = {
            7: struct.pack("<H6x4I32x", self.cpu, 10, 0, 19045, self.platform),
            3: counted(threads),
            4: counted([module(*entry) for entry in self.modules]),
            5: counted(list(ranges.values())),
        }
        if self.exception:
            thread, code, parameters, at = self.exception
            head = struct.pack("<I4xI12x8sI4x", thread, code, at[0xF8:0x100], len(parameters))
            streams[6] = head + words(*parameters).ljust(120, b"\0") + add(at)
        for index, (kind, stream) in enumerate(streams.items()):
            struct.pack_into("<I8s", file, 32 + 12 * index, kind, add(stream))
        struct.pack_into("<4s3I", file, 0, b"MDMP", 0xA793, 5, 32)
        return bytes(file)

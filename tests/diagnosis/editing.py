"""Turns a fixture's dump into one that Windows would write and Wine does not."""

import struct

import dumpcore
from tests.made import REGISTERS
from tests.truth import case

THREADS, MEMORY, EXCEPTION, HANDLES, MEMORY_INFO = 3, 5, 6, 12, 16


class Edited:
    """A normal x64 dump, such as "findings-x64-opt/hang". Thread None is the exception's context."""

    def __init__(self, name):
        self.case = case(name)
        self.data = bytearray(self.case.dump.read_bytes())

    def open(self, *, symbols=True):
        return dumpcore.Analyzer([self.case.folder] * symbols).open(self.data)

    def findings(self, **options):
        with self.open(**options) as dump:
            return dump.report.findings

    def thread(self, name):
        """The index and the OS id of the thread with that name."""
        return next((n, it.os_thread_id) for n, it in enumerate(self.case.threads) if it.name == name)

    def register(self, name, thread=None):
        return struct.unpack_from("<Q", self.data, self._register(name, thread))[0]

    def set_registers(self, thread=None, **values):
        for name, value in values.items():
            struct.pack_into("<Q", self.data, self._register(name, thread), value)

    def set_exception(self, code, *parameters):
        at = self._stream(EXCEPTION)
        struct.pack_into("<I", self.data, at + 8, code)
        struct.pack_into(f"<I4x{len(parameters)}Q", self.data, at + 32, len(parameters), *parameters)

    def set_code(self, code):
        """Replace the faulting instruction, given in hex."""
        self.write(self.register("rip"), bytes.fromhex(code))

    def write(self, address, content):
        """Overwrite captured memory, or capture more."""
        at = self._stream(MEMORY)
        (count,) = struct.unpack_from("<I", self.data, at)
        listed = bytes(self.data[at + 4 : at + 4 + 16 * count])
        for start, size, offset in struct.iter_unpack("<QII", listed):
            if start <= address <= start + size - len(content):
                self.data[offset + address - start : offset + address - start + len(content)] = content
                return
        added = struct.pack("<QII", address, len(content), self._append(content))
        self.set_stream(MEMORY, struct.pack("<I", count + 1) + listed + added)

    def set_stream(self, kind, content):
        struct.pack_into("<III", self.data, self._entry(kind), kind, len(content), self._append(content))

    def set_handles(self, handles):
        """Each is a value, a type, and a record's kind and content."""
        descriptors = b""
        for value, type_name, kind, content in handles:
            name = self._append(struct.pack("<I", 2 * len(type_name)) + type_name.encode("utf-16-le"))
            record = self._append(struct.pack("<III", 0, kind, len(content)) + content) if kind else 0
            descriptors += struct.pack("<QI20xI4x", value, name, record)
        self.set_stream(HANDLES, struct.pack("<IIII", 16, 40, len(handles), 0) + descriptors)

    def set_system_call(self, thread, number, first=0, second=0):
        """Put a thread in Windows 10's stub for a system call. Threads in one stub of Wine's share it."""
        stub = bytes.fromhex(f"4c8bd1 b8{struct.pack('<I', number).hex()} f604250803fe7f01 7503 0f05 c3cd2e")
        self.write(self.register("rip", thread) - 20, stub)
        self.set_registers(thread, rax=number, rcx=first, rdx=second)

    def _append(self, content):
        self.data += content
        return len(self.data) - len(content)

    def _entry(self, kind):
        count, at = struct.unpack_from("<II", self.data, 8)
        entries = {struct.unpack_from("<I", self.data, at + 12 * n)[0]: at + 12 * n for n in range(count)}
        return entries.get(kind) or entries[0]

    def _stream(self, kind):
        return struct.unpack_from("<I", self.data, self._entry(kind) + 8)[0]

    def _register(self, name, thread):
        holder = self._stream(EXCEPTION) + 164 if thread is None else self._stream(THREADS) + 48 * thread + 48
        return struct.unpack_from("<I", self.data, holder)[0] + 0x78 + 8 * [*REGISTERS, "rip"].index(name)

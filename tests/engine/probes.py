"""Asks dumpcore what is at given offsets of a module, through a dump with one thread stopped at each."""

import pefile

from dumpcore import analyze
from dumpcore._native import Symbols
from tests.made import MadeDump

BASE = 0x1000_0000
CODEVIEW = 2


def probe_dump(name, debug_id, offsets, timestamp=0, size=0x1000_0000):
    """An x64 dump whose threads have no stacks. The module's PDB has the stem of `name`."""
    made = MadeDump().module(name, BASE, size, timestamp, debug_id)
    for offset in offsets:
        made.thread(b"", rip=BASE + offset, rsp=0x10000)
    return bytes(made)


def _dump_of_binary(path, offsets):
    image = pefile.PE(data=path.read_bytes(), fast_load=True)
    image.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_DEBUG"]])
    debug_id = next(
        it.entry.Signature_String for it in image.DIRECTORY_ENTRY_DEBUG if it.struct.Type == CODEVIEW
    )
    timestamp, size = image.FILE_HEADER.TimeDateStamp, image.OPTIONAL_HEADER.SizeOfImage
    return probe_dump(path.name, debug_id, offsets, timestamp, size)


def frames_at(path, offsets):
    """The frames at each offset, innermost first.

    A symbol file is used alone. A binary is used with the symbol file beside it, if there is one.
    """
    if path.suffix in (".pdb", ".sym"):
        dump = probe_dump(f"{path.stem}.exe", Symbols(path).debug_id, offsets)
    else:
        dump = _dump_of_binary(path, offsets)
    return [thread.stack_frames for thread in analyze(dump, [path], cdb="never").threads]


def calls_at(path, offsets):
    """The function, file and line of each frame at each offset. An offset with no name has none."""
    stacks = frames_at(path, offsets)
    return [[(it.function, it.file, it.line) for it in frames if it.function] for frames in stacks]


def functions_at(path, offsets):
    """The physical function at each offset, or None."""
    return [frames[-1].function for frames in frames_at(path, offsets)]


def code_of(binary):
    """The offsets of a binary's first section, as pefile reads it."""
    text = pefile.PE(data=binary.read_bytes(), fast_load=True).sections[0]
    return range(text.VirtualAddress, text.VirtualAddress + text.Misc_VirtualSize)

"""Names from a binary alone. The PDB of the same build says what is really there."""

import shutil
import struct
from pathlib import Path

import pefile
import pytest

from dumpcore import analyze
from tests.engine.probes import code_of, functions_at
from tests.truth import FIXTURES, case


@pytest.mark.parametrize("build", ["game", "game-x86"])
def test_an_export_names_its_own_function_and_no_other(tmp_path, build):
    binary = FIXTURES / build / "physics.dll"
    offsets = code_of(binary)
    exported = functions_at(Path(shutil.copy(binary, tmp_path)), offsets)
    true = functions_at(binary, offsets)
    assert [
        hex(at) for at, name, real in zip(offsets, exported, true, strict=True) if name not in (None, real)
    ] == []
    assert {None} < set(exported) < {None, *true}


def test_an_incremental_links_jump_table_is_followed(tmp_path):
    binary = FIXTURES / "game" / "physics.dll"
    image = pefile.PE(data=binary.read_bytes())
    export = max(image.DIRECTORY_ENTRY_EXPORT.symbols, key=lambda symbol: symbol.address)
    function, thunk = export.address, code_of(binary).start + 5
    image.set_bytes_at_rva(thunk - 5, b"\xcc" * 5 + struct.pack("<BiB", 0xE9, function - thunk - 5, 0xE9))
    image.set_dword_at_offset(export.address_offset, thunk)
    (tmp_path / binary.name).write_bytes(image.__data__)
    assert functions_at(tmp_path / binary.name, [function + 1]) == ["Physics::Step"]


def test_a_crash_in_a_private_function_is_not_given_the_export_before_it(tmp_path):
    crash = case("game/shapeless_body")
    true = {it.address: it.function for it in crash.crashing_thread.stack_frames if not it.inlined}
    frames = analyze(crash.copy(tmp_path, "binaries").dump, cdb="never").stack_frames
    names = [(frame.function, true[frame.address]) for frame in frames if frame.module == "physics.dll"]
    assert all(name in (None, real) for name, real in names)
    assert {name is None for name, _ in names} == {True, False}

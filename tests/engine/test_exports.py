"""Names from a binary alone. The PDB of the same build says what is really there."""

import shutil
from pathlib import Path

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


def test_a_crash_in_a_private_function_is_not_given_the_export_before_it(tmp_path):
    crash = case("game/shapeless_body")
    true = {it.address: it.function for it in crash.crashing_thread.stack_frames if not it.inlined}
    frames = analyze(crash.copy(tmp_path, "binaries").dump, cdb="never").stack_frames
    names = [(frame.function, true[frame.address]) for frame in frames if frame.module == "physics.dll"]
    assert all(name in (None, real) for name, real in names)
    assert {name is None for name, _ in names} == {True, False}

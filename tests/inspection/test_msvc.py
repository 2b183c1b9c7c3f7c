"""Real MSVC output: dumps that lie beside their PDBs, under the folder that DUMPCORE_TEST_PDBS names."""

import os
from pathlib import Path

import pytest

from dumpcore import Analyzer


def outside(pattern):
    folder = os.environ.get("DUMPCORE_TEST_PDBS")
    if not (found := sorted(Path(folder).rglob(pattern)) if folder else []):
        pytest.skip(f"DUMPCORE_TEST_PDBS holds no {pattern}")
    return found


def test_a_debug_build_shows_what_its_source_says():
    with Analyzer().open(outside("cpp-crash-sample-4/*.dmp")[0]) as dump:
        found = {it.name: it for it in dump.variables(frame=1)}
        assert found["__formal"].value == '"head"'
        assert [it.value for it in found["socketOffset"].children] == ["5.0", "0.0", "170.0"]
        assert dump.evaluate("this->mesh_->ownerTransform_", frame=2).value == "0x0"
        read = next(it for it in dump.operands().accesses if not it.write)
        assert (read.base.expression, read.member) == ("this", "TransformComponent::worldPosition_")


def test_every_frame_of_an_optimised_interpreter_has_the_same_thread_state():
    """The main loop is too large for live ranges, and the slot that it declares for `tstate` holds junk."""
    analyzer, compared = Analyzer(outside("python312.pdb")[0].parent), 0
    for path in outside("cpython/*.dmp")[::7]:
        for thread in analyzer.analyze(path, variables=True).threads:
            variables = [it for frame in thread.stack_frames for it in frame.variables or ()]
            states = [it.value for it in variables if it.name == "tstate" and it.value]
            assert len(set(states)) <= 1
            compared += len(states)
    assert compared > 100

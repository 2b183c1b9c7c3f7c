import json
import random
import re
import subprocess
import sys

import pytest

import dumpcore
from dumpcore.errors import RequestError, SymbolError
from tests.inspection.frames import index_of
from tests.truth import case, cases

CASES = cases("variables-*/*") + cases("layouts-*/*")
OUTSIDE_THE_STACK = {
    *("g_frame", "s_gravity", "settings::g_window.y", "this->rival->id", "lengthy", "wide", "map"),
    *("primes[0]", "path[1].y", "scores[1]", "owned->y", "shared->x"),
}


def plain(variable):
    """A value as the program prints it."""
    quoted = re.search(r'"(.*)"', variable.value)
    return quoted[1] if quoted else variable.value.split()[0]


def answers(dump, each):
    for true in each.truth["values"]:
        frame = index_of(dump, true["function"])
        # Only the object tells its class, and so that class's members.
        holder = true["expression"].partition("->")[0]
        if holder in ("second", "shared") and dump.evaluate(holder, frame=frame).state != "available":
            continue
        yield true, dump.evaluate(true["expression"], frame=frame)


@pytest.mark.parametrize("files", ["all", "pdb"])
@pytest.mark.parametrize("each", CASES, ids=str)
def test_no_value_differs_from_what_the_program_recorded(opened, each, files, tmp_path):
    found = list(answers(opened(each.copy(tmp_path, files)), each))
    available = [(true, it) for true, it in found if it.state == "available"]
    # Without the binary, a pointer to a literal has an address and no text.
    compared = [(true, it) for true, it in available if not (it.children and it.children[0].name == "*")]
    assert [(true, it.value) for true, it in compared if plain(it) != true["value"]] == []
    assert len(compared) >= 8
    assert all(it.value is None for _, it in found if it.state != "available")


@pytest.mark.parametrize("each", [it for it in CASES if "debug" in str(it)], ids=str)
def test_a_debug_build_lacks_only_what_the_dump_lacks(opened, each):
    absent = {it.name: it.state for _, it in answers(opened(each), each) if it.state != "available"}
    expected = set() if each.dump.stem == "full" else OUTSIDE_THE_STACK
    assert absent == dict.fromkeys(expected, "not_in_dump")


def test_optimised_code_keeps_some_variables_and_says_which_it_lost(opened):
    dump = opened("variables-x64-opt/normal")
    found = {it.name: it.value or it.state for it in dump.variables(frame=index_of(dump, "Scalars"))}
    # These lie in a stack slot, in RDI and in XMM7, which every callee has to keep.
    assert (found["big"], found["mask"], found["half"]) == ("-5000000000", "4026531841", "1.25")
    assert found["spent"] == found["scratch"] == "optimized_out"


def test_the_report_has_variables_only_when_asked():
    path = case("variables-x64-debug/normal").dump
    assert all(frame.variables is None for frame in dumpcore.analyze(path).stack_frames)
    inlined, holder, *_, system = dumpcore.analyze(path, variables=True).stack_frames
    assert [(it.name, it.type, it.value) for it in inlined.variables[:2]] == [
        ("value", "int", "13"),
        ("factor", "int", "11"),
    ]
    assert [(it.name, it.value) for it in holder.variables[1].children] == [("x", "13"), ("y", "77")]
    assert system.variables is None


def test_depth_is_bounded(opened):
    def depth(variable):
        return max((1 + depth(child) for child in variable.children or ()), default=0)

    dump = opened("variables-x64-debug/full")
    frame = index_of(dump, "main")
    assert [depth(dump.evaluate("player", frame=frame, depth=it)) for it in range(4)] == [0, 1, 2, 3]
    with pytest.raises(RequestError, match="depth"):
        dump.variables(depth=9)


@pytest.mark.parametrize(("thread", "frame"), [(99, 0), (-1, 0), (0, 99), (0, -1)])
def test_an_unknown_thread_or_frame_is_refused(opened, thread, frame):
    with pytest.raises(RequestError, match="there is no"):
        opened("variables-x64-debug/normal").variables(thread, frame)


def test_the_command_prints_them_as_a_page_and_as_json():
    def run(*options):
        command = ["-m", "dumpcore", "analyze", case("variables-x64-debug/normal").dump, "--variables"]
        return subprocess.check_output([sys.executable, *command, *options], encoding="utf-8")

    page = run()
    assert 'brief = "short"  std::string' in page
    assert "lengthy = <not in the dump>  std::string" in page
    assert "flags = {visible=1, tilt=-7, layer=900}  Flags" in page
    first = json.loads(run("--json"))["threads"][0]["stack_frames"][0]["variables"][0]
    assert first == {"name": "value", "type": "int", "state": "available", "value": "13", "children": None}


def test_a_damaged_pdb_costs_values_and_nothing_else(tmp_path):
    each, chance, shown = case("variables-x64-debug/normal").copy(tmp_path), random.Random(1), 0
    (pdb,) = tmp_path.glob("*.pdb")
    whole = pdb.read_bytes()
    for _ in range(40):
        data = bytearray(whole)
        for _ in range(300):
            at = chance.randrange(4096, len(data) - 4) & ~1
            word = chance.choice([0, 0xFFFFFFFF, 0x1000 + chance.getrandbits(8), chance.getrandbits(16)])
            data[at : at + 4] = word.to_bytes(4, "little")
        pdb.write_bytes(data)
        try:
            with dumpcore.Analyzer().open(each.dump) as dump:
                for frame in dump.report.stack_frames:
                    shown += len(dump.variables(frame=frame.index) or ())
                    dump.operands(frame=frame.index)
        except SymbolError:
            continue
    assert shown > 200

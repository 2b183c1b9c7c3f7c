import struct
from collections import defaultdict

import pytest

import dumpcore
from dumpcore.blame.names import plain_name
from dumpcore.blame.rules import active_rules
from dumpcore.blame.signature import signature
from dumpcore.report import CrashException, Frame
from tests.triage.fleet import GAME
from tests.truth import FIXTURES, case, cases


def sign(functions, code="0xC0000005"):
    frames = [
        Frame(index=0, address="0x1", module="game.exe", function=name, file="a.cpp", trust="unwind_info")
        for name in functions
    ]
    return signature(
        "crash", CrashException(code=code, fault_type="", instruction_address="", parameters=[]), frames
    )


def test_each_bug_has_one_signature_of_its_own_in_three_builds():
    bugs = {str(each.dump): each.expected["bug"] for each in cases("buckets-*/*")}
    signatures = defaultdict(set)
    for row in dumpcore.Analyzer().triage(bugs):
        signatures[bugs[row.path]].add(row.signature)
    assert {bug: found for bug, found in signatures.items() if len(found) > 1} == {}
    assert len(set().union(*signatures.values())) == len(signatures) == 23


def test_a_read_that_was_merged_into_its_callers_instruction_is_still_the_callees():
    merged = case("buckets-size/lambda_audio-3")
    report = dumpcore.analyze(merged.dump)
    assert report.stack_frames[0].function.startswith("ForEach<")
    assert report.signature == "access violation | Audio::Mix::{lambda}"


def test_no_call_is_merged_where_the_stack_has_the_function_with_the_bug():
    dumps = [each.dump for each in cases("*/*") if "function" in each.expected]
    rows = list(dumpcore.Analyzer().triage(dumps))
    assert len(rows) > 50
    assert [row.path for row in rows if row.exception and row.exception.merged_calls] == []


@pytest.mark.parametrize("build", ["game", "game-x86"])
def test_a_throws_type_needs_only_the_pdb(build, tmp_path):
    thrown = case(f"{build}/missing_asset")
    for dump in (thrown.dump, thrown.copy(tmp_path, "pdb").dump):
        (row,) = dumpcore.Analyzer().triage(dump)
        assert row.signature == dumpcore.analyze(dump).signature
        assert row.signature.endswith(f" | {thrown.expected['type']}")


def test_two_types_from_one_instruction_are_two_bugs(tmp_path):
    own, other = (
        dumpcore.analyze(case(f"buckets-opt/{bug}-2").dump) for bug in ("throw_json", "allocate_mesh")
    )
    infos = [struct.pack("<Q", int(each.exception.parameters[2], 16)) for each in (own, other)]
    content = case("buckets-opt/throw_json-2").dump.read_bytes()
    (tmp_path / "a.dmp").write_bytes(content)
    (tmp_path / "b.dmp").write_bytes(content.replace(*infos))
    assert [row.signature for row in dumpcore.Analyzer([FIXTURES / "buckets-opt"]).triage(tmp_path)] == [
        f"C++ exception | Json::Parse | std::{name}" for name in ("runtime_error", "bad_alloc")
    ]


def test_any_class_s_index_operator_is_passed_over():
    assert sign(["abort", "Ring<int>::operator[]", "Mix"], "0xC0000409") == "fail fast | Mix"


def test_without_symbols_one_bug_keeps_module_build_and_offset(tmp_path):
    dumps = [each.copy(tmp_path, "dump").dump for each in cases("game/null_owner*")]
    (found,) = {row.signature for row in dumpcore.Analyzer().triage(dumps)}
    report = dumpcore.analyze(GAME / "null_owner.dmp")
    assert found.startswith(f"access violation | game.exe@{report.build[:8]}")
    assert found.endswith(f"+{report.stack_frames[0].module_offset}")


def test_an_overflow_is_keyed_on_its_cycle_wherever_it_was_cut():
    stacks = (["leaf", *["A", "B"] * 6, *["Script"] * 4, "main"], ["B", *["A", "B"] * 9, "main"])
    assert {sign(stack, "0xC00000FD") for stack in stacks} == {"stack overflow | A + B"}


def test_an_overflows_cycle_is_found_beneath_any_depth_of_library_code():
    assert sign([*["std::format"] * 200, *["A"] * 9, "main"], "0xC00000FD") == "stack overflow | A"


def test_a_name_like_fatal_is_passed_over_only_when_the_program_stopped_itself():
    assert sign(["Log::fatal", "Load"], "0x80000003") == "breakpoint | Load"
    assert sign(["Log::fatal", "Load"]) == "access violation | Log::fatal"


def test_a_handler_that_the_runtime_called_is_passed_over():
    assert sign(["abort", "WriteLog", "OnTerminate", "terminate", "Load"], "0xC0000409") == "fail fast | Load"
    assert sign(["WriteLog", "OnTerminate", "terminate", "Load"]) == "access violation | WriteLog"


def test_a_lambda_with_no_scope_in_its_name_is_known_by_its_file():
    assert sign(["<lambda_9f1c>::operator()", "Run"]) == "access violation | {lambda} in a.cpp"


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("Pool<std::pair<int,char> >::Get", "Pool::Get"),
        ("Vec<int>::operator<<", "Vec::operator<<"),
        ("Ptr<A>::operator->", "Ptr::operator->"),
        ("`anonymous namespace'::Load", "Load"),
        ("Mix::__l2::<lambda_9f1c>::operator()", "Mix::{lambda}"),
        ("`Mix'::`2'::<lambda_1>::operator()", "Mix::{lambda}"),
        ("_WinMain@16", "WinMain"),
    ],
)
def test_plain_names(name, plain):
    assert plain_name(name) == plain


def test_a_project_extends_the_rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rules = '[skip]\r\nfunctions = ["core::*"]\r\n[prefix]\r\nfunctions = ["Lock"]\r\n'
    (tmp_path / "dumpcore-rules.toml").write_bytes(rules.encode("utf-8-sig"))
    assert sign(["Core::Array<int>::At", "Lock", "Save"]) == "access violation | Lock | Save"
    (tmp_path / "dumpcore-rules.toml").write_text("[ignore]\n")
    with pytest.raises(dumpcore.RequestError, match="`ignore` is not one of"):
        active_rules()


@pytest.mark.parametrize(
    ("inlined", "physical"),
    [("ui::Pool<int>::{dtor}", "ui::Pool<int>::~Pool<int>"), ("Pawn::{ctor}", "Pawn::Pawn")],
)
def test_inlining_a_constructor_or_destructor_keeps_the_signature(inlined, physical):
    assert sign([inlined]) == sign([physical])

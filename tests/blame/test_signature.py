from collections import defaultdict

import pytest

import dumpcore
from dumpcore.blame.names import plain_name
from dumpcore.blame.rules import active_rules
from dumpcore.blame.signature import signature
from dumpcore.report import CrashException, Frame
from tests.triage.fleet import GAME
from tests.truth import cases

# The compiler left no frame of these bugs' own functions: the true stacks lack them too.
FRAMELESS = "buckets-size/lambda_*"


def sign(functions, code="0xC0000005"):
    frames = [
        Frame(index=0, address="0x1", module="game.exe", function=name, file="a.cpp", trust="unwind_info")
        for name in functions
    ]
    return signature(
        "crash", CrashException(code=code, fault_type="", instruction_address="", parameters=[]), frames
    )


def test_each_bug_has_one_signature_of_its_own_in_three_builds():
    bugs = {
        str(each.dump): each.expected["bug"] for each in cases("buckets-*/*") if each not in cases(FRAMELESS)
    }
    signatures = defaultdict(set)
    for row in dumpcore.Analyzer().triage(bugs):
        signatures[bugs[row.path]].add(row.signature)
    assert {bug: found for bug, found in signatures.items() if len(found) > 1} == {}
    assert len(set().union(*signatures.values())) == len(signatures) == 23


def test_without_symbols_one_bug_keeps_module_build_and_offset(tmp_path):
    dumps = [each.copy(tmp_path, "dump").dump for each in cases("game/null_owner*")]
    (found,) = {row.signature for row in dumpcore.Analyzer().triage(dumps)}
    report = dumpcore.analyze(GAME / "null_owner.dmp")
    assert found.startswith(f"access violation | game.exe@{report.build[:8]}")
    assert found.endswith(f"+{report.stack_frames[0].module_offset}")


def test_an_overflow_is_keyed_on_its_cycle_wherever_it_was_cut():
    stacks = (["leaf", *["A", "B"] * 6, *["Script"] * 4, "main"], ["B", *["A", "B"] * 9, "main"])
    assert {sign(stack, "0xC00000FD") for stack in stacks} == {"stack overflow | A + B"}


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

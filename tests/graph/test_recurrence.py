from datetime import UTC, datetime

import pytest

import dumpcore
from tests.truth import case

DAY = 86_400
CRASHED = 1_790_000_000


def crash(name="shapeless_body", days=0, **modules):
    """A game's report, so many days on, in which each named module is a build with these facts."""
    report = dumpcore.analyze(case(f"game/{name}").dump)
    for module in report.modules:
        if facts := modules.get(module.module.partition(".")[0]):
            module.debug_id, module.version = facts["id"], facts.get("version")
            if "linked" in facts:
                module.code_id = f"{CRASHED + facts['linked'] * DAY:08X}1000"
    report.build = report.modules[0].debug_id
    report.dump_id = f"{name} {days} {modules}"
    report.captured_at = datetime.fromtimestamp(CRASHED + days * DAY, UTC).isoformat()
    return report


def solve(graph, report):
    problem = graph.create("problem", report.signature, report=report).node_id
    graph.create("solution", "A guess", problem)
    return graph.create("solution", "The fix", problem, {"verified": True}).node_id


@pytest.mark.parametrize("module", ["game", "physics"])
@pytest.mark.parametrize(
    ("before", "after", "days", "says"),
    [
        ({"version": "1.9.0.0"}, {"version": "1.10.0.0"}, -1, "higher version"),
        ({"version": "1.10.0.0", "linked": -9}, {"version": "1.9.0.0", "linked": -2}, 1, None),
        ({"version": "1.0.0.0", "linked": -9}, {"version": "1.0.0.0", "linked": -2}, -1, "linked later"),
        ({"linked": -2}, {"linked": -9}, 1, None),
        ({}, {}, 1, "No version or link time"),
        ({}, {}, -1, None),
        ({}, {"id": "A"}, 1, None),
    ],
)
def test_a_solved_crash_is_back_only_in_a_later_build(graph, module, before, after, days, says):
    solve(graph, crash(**{module: {"id": "A"} | before}))
    (earlier,) = graph.earlier_problems(crash(days=days, **{module: {"id": "B"} | after}))
    assert (earlier.match, earlier.regression) == ("same", bool(says))
    assert says in earlier.note if says else earlier.note is None
    assert [each.content for each in earlier.verified_solutions] == ["The fix"]


def test_an_update_of_windows_is_no_later_build(graph):
    solve(graph, crash("unnamed_save"))
    updated = {name: {"id": "B", "version": "11.0.0.0"} for name in ("ntdll", "ucrtbase")}
    (earlier,) = graph.earlier_problems(crash("unnamed_save", 1, **updated))
    assert not earlier.regression


def test_another_module_is_no_later_build(graph):
    solve(graph, crash())
    other = crash(days=1)
    other.stack_frames[0].module = "audio.dll"
    physics = next(each for each in other.modules if each.module == "physics.dll")
    physics.module, physics.debug_id = "audio.dll", "B"
    assert [each.regression for each in graph.earlier_problems(other)] == [False]


def test_only_a_solved_crash_can_be_back(graph):
    graph.update(solve(graph, crash()), metadata={"verified": False})
    (earlier,) = graph.earlier_problems(crash(days=1, game={"id": "B"}))
    assert (earlier.status, earlier.regression, earlier.verified_solutions) == ("open", False, [])


def test_another_fault_in_the_same_function_is_similar_whoever_calls_it(graph):
    solve(graph, crash("null_owner"))
    other = crash("null_owner_contact", 1, game={"id": "B"})
    other.signature = "divide by zero | Combat::Apply"
    (earlier,) = graph.earlier_problems(other)
    assert (earlier.match, earlier.regression) == ("similar", False)


def test_a_crash_that_moved_into_a_helper_is_similar(graph):
    solve(graph, crash("null_owner"))
    moved = crash("null_owner", 1)
    frames = moved.stack_frames
    frames.insert(0, frames[0].model_copy(update={"function": "Combat::OwnerHealth"}))
    moved.signature = "access violation | Combat::OwnerHealth"
    assert [each.match for each in graph.earlier_problems(moved)] == ["similar"]


def test_the_same_callers_make_no_likeness(graph):
    solve(graph, crash("null_owner"))
    other = crash("null_owner", 1)
    other.stack_frames[0].function = "Audio::PlayBlast"
    other.signature = "access violation | Audio::PlayBlast"
    assert graph.earlier_problems(other) == []


def test_a_throw_that_was_recorded_without_its_type_is_the_same_crash(graph):
    recorded = crash("missing_asset")
    recorded.signature, recorded.exception.thrown_type = "C++ exception | Assets::FindInPackage", None
    solve(graph, recorded)
    (earlier,) = graph.earlier_problems(crash("missing_asset", days=1))
    assert earlier.match == "same"


def test_a_crash_is_the_same_once_the_rules_pass_over_its_function(graph, tmp_path, monkeypatch):
    solve(graph, crash("null_owner"))
    (tmp_path / "rules.toml").write_text('[skip]\nfunctions = ["Combat::Apply"]\n')
    monkeypatch.setenv("DUMPCORE_RULES", str(tmp_path / "rules.toml"))
    assert [each.match for each in graph.earlier_problems(crash("null_owner", days=1))] == ["same"]

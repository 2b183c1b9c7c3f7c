"""Every findings fixture, with its binaries and PDBs, with PDBs only, and with nothing."""

import re

import pytest

import dumpcore
from tests.truth import cases

CASES = cases("findings-*/*")


@pytest.fixture(scope="module")
def analyzer():
    return dumpcore.Analyzer()


def told(finding):
    return "\n".join([finding.summary, *finding.evidence])


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_finding_and_its_facts(case, analyzer):
    expected, report = case.expected, analyzer.analyze(case.dump)
    assert [finding.kind for finding in report.findings] == list(filter(None, [expected["finding"]]))
    if not report.findings:
        return
    (finding,) = report.findings
    summary = finding.summary
    assert summary.endswith(".")
    assert "\n" not in summary
    expression = expected.get("expression")
    names = [expected.get(fact) for fact in ("function", "member", "type")]
    for name in filter(None, [*names, expression, *expected.get("cycle", ()), *expected.get("locks", ())]):
        assert f"`{name}`" in summary
    for text in filter(None, [*map(expected.get, ("text", "fill", "module")), *expected.get("threads", ())]):
        assert text in summary
    for base in expected.get("bases", ()):
        assert f"`{base}`" in told(finding)
    if access := expected.get("access"):
        assert summary.lower().startswith(access)
    if "subcode" in expected:
        assert f"subcode {expected['subcode']})" in summary
    if "frame_bytes" in expected:
        assert f"{expected['frame_bytes'] // 1024} KiB" in summary
    if "what" in expected:
        assert (f'"{expected["what"]}"' in summary) == expected["what_in_dump"]
        assert ("message is not in the dump" in told(finding)) != expected["what_in_dump"]
    if finding.kind == "bit_flip":
        assert finding.confidence == "possible"


@pytest.mark.parametrize("files", ["pdb", "dump"])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_with_fewer_files_the_finding_is_vaguer_but_not_wrong(case, files, analyzer, tmp_path):
    expected = case.expected
    findings = analyzer.analyze(case.copy(tmp_path, files).dump).findings
    # Only the thrown type tells a failed allocation from any other exception.
    untyped = files == "dump" and expected.get("type") == "std::bad_alloc"
    kind = "cpp_exception" if untyped else expected["finding"]
    assert [finding.kind for finding in findings] == list(filter(None, [kind]))
    if not findings:
        return
    summary = findings[0].summary
    whole = told(analyzer.analyze(case.dump).findings[0])
    sure = re.sub(r"(`[^`]+` at \S+|\S+) \(guessed\)", "", summary)
    for name in re.findall(r'`[^`]+`|"[^"]+"', sure):
        assert name in whole
    true_places = {f"{it.module}+{it.module_offset}" for each in case.threads for it in each.stack_frames}
    assert set(re.findall(r"\w+\.exe\+0x\w+", sure)) <= true_places
    if files == "pdb" and (name := expected.get("member") or expected.get("type")):
        assert f"`{name}`" in summary


@pytest.mark.parametrize("case", cases("findings-*/null_in_*"), ids=str)
def test_a_fault_in_the_runtime_points_at_the_callers_frame(case, analyzer):
    report = analyzer.analyze(case.dump)
    (finding,) = report.findings
    assert (
        report.threads[finding.thread_id].stack_frames[finding.frame_index].function
        == case.expected["function"]
    )
    assert f"in `{case.dump.stem.removeprefix('null_in_')}`, called from" in finding.summary


@pytest.mark.parametrize("case", cases("findings-*/cpp_exception_noexcept"), ids=str)
def test_the_noexcept_function_is_named(case, analyzer):
    assert "as far as `config::ParseOrDie`" in told(analyzer.analyze(case.dump).findings[0])


@pytest.mark.parametrize("case", cases("findings-*/cpp_exception_int"), ids=str)
def test_a_thrown_integer_has_its_value(case, analyzer):
    assert analyzer.analyze(case.dump).findings[0].summary.endswith("its value is 42.")


@pytest.mark.parametrize("case", cases("findings-*/deadlock_*"), ids=str)
def test_a_full_dump_proves_the_deadlock_and_a_normal_one_names_the_flag(case, analyzer):
    (finding,) = analyzer.analyze(case.dump).findings
    if case.truth["dump_type"] == "full":
        assert finding.confidence == "proven"
    else:
        assert "the owner is not in the dump" in finding.summary
        assert "MiniDumpWithFullMemory" in told(finding)


@pytest.mark.parametrize("case", cases("game*/quest_cycle"), ids=str)
def test_a_recursion_that_is_folded_away_is_still_counted(case, analyzer):
    summary = analyzer.analyze(case.dump).findings[0].summary
    calls = sum(it.function == "Progress::TotalReward" for it in case.crashing_thread.stack_frames)
    depth = int(
        re.search(r"`Progress::TotalReward` calls itself, ([\d,]+) frames", summary)[1].replace(",", "")
    )
    # The frame that faulted stands at another address, and so outside the cycle.
    assert calls - depth in (0, 1)


@pytest.mark.parametrize("case", cases("shapes-x*/in_unhandled_filter"), ids=str)
def test_a_snapshot_behind_a_crash_dialog_shows_the_crash(case, analyzer):
    (finding,) = analyzer.analyze(case.dump).findings
    assert "is still handling EXCEPTION_ACCESS_VIOLATION (0xC0000005), raised in `Store`" in finding.summary

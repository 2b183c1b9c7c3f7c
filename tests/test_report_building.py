"""Frames and modules are made without validation, and must behave as validated ones do."""

import copy
import pickle

import pytest

import dumpcore
from dumpcore.report import Report
from tests.truth import FIXTURES, case, cases

DUMPS = [it.dump for it in cases("game*/*") + cases("shapes-*/*")] + sorted(FIXTURES.glob("unreal/**/*.dmp"))


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.relative_to(FIXTURES).as_posix())
def test_a_report_is_what_strict_validation_makes_of_it(dump):
    report = dumpcore.analyze(dump)
    validated = Report.model_validate(report.model_dump(), strict=True)
    assert validated == report
    assert validated.model_dump_json() == report.model_dump_json()


def test_changing_a_frame_changes_no_other():
    analyzer, dump = dumpcore.Analyzer(), case("game/null_owner").dump
    report = analyzer.analyze(dump)
    before = report.model_dump()
    report.stack_frames[0].local_file = "changed.cpp"
    report.modules[0].version = "9.9.9.9"
    assert report.model_dump_json().count("changed.cpp") == report.model_dump_json().count("9.9.9.9") == 1
    assert analyzer.analyze(dump).model_dump() == before


def test_a_report_survives_copying_and_pickling():
    report = dumpcore.analyze(case("game/null_owner").dump)
    assert pickle.loads(pickle.dumps(report)) == copy.deepcopy(report) == report
    assert report.stack_frames[0].model_copy(update={"line": 7}).line == 7

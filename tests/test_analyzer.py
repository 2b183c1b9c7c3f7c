import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import dumpcore
from tests.truth import case, cases

DEMO = case("game/null_owner")


def test_a_path_and_its_bytes_give_one_report():
    analyzer = dumpcore.Analyzer(DEMO.folder)
    from_path, from_bytes = analyzer.analyze(DEMO.dump), analyzer.analyze(DEMO.dump.read_bytes())
    assert (from_path.dump_id, from_path.threads) == (from_bytes.dump_id, from_bytes.threads)
    assert from_path.stack_frames[0].function == "Combat::Apply"


def test_the_exception_is_the_recorded_one():
    exception, true = dumpcore.analyze(DEMO.dump).exception, DEMO.truth["exception"]
    assert (exception.code.lower(), exception.instruction_address) == (true["code"], true["address"])
    assert (exception.access, exception.fault_address) == ("read", true["parameters"][1])
    assert (exception.name, exception.fault_type) == ("EXCEPTION_ACCESS_VIOLATION", "access_violation")


def test_threads_share_an_analyzer():
    dumps = [each.dump for each in cases("game*/*")] * 4
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(dumpcore.Analyzer().analyze, dumps))
    assert [report.threads for report in together] == [dumpcore.analyze(dump).threads for dump in dumps]


def test_only_the_modules_that_frames_need_are_looked_for():
    report = dumpcore.analyze(DEMO.dump)
    on_stacks = {frame.module for thread in DEMO.threads for frame in thread.stack_frames}
    assert {module.module for module in report.modules if module.symbol_status != "unknown"} == on_stacks


def test_a_report_survives_its_json():
    report = dumpcore.analyze(DEMO.dump)
    assert dumpcore.Report.model_validate_json(report.model_dump_json()) == report


def test_a_closed_dump_says_so():
    with dumpcore.Analyzer().open(DEMO.dump) as dump:
        assert len(dump.read_memory(int(dump.report.registers["rsp"], 16), 8)) == 8
    with pytest.raises(dumpcore.RequestError, match="closed"):
        dump.read_memory(0, 8)


def test_the_stub_matches_the_extension(tmp_path):
    (tmp_path / "allowed").write_text("dumpcore._native.__all__")
    command = [sys.executable, "-m", "mypy.stubtest", "dumpcore._native", "--allowlist", "allowed"]
    result = subprocess.run(command, capture_output=True, text=True, check=False, cwd=tmp_path)
    assert result.returncode == 0, result.stdout

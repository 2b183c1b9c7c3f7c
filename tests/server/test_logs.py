import json

import pytest

from scripts.fixtures.unreal import PASSWORD
from tests.truth import case
from tests.unreal.crashes import ROOT

pytestmark = pytest.mark.anyio


async def test_an_unreal_folders_log(connect):
    async with connect() as call:
        answer = await call.ok("analyze_dump", dump_path=str(ROOT / "array_check"))
        assert answer["unreal"]["crash_type"] == "Assert"
        assert "Array index out of bounds" in answer["last_log_errors"][0]
        log = await call.ok("get_log", dump_id=answer["dump_id"], level="warning")
        assert [line.split("]")[2].split(":")[0] for line in log["lines"]] == [
            "LogNet",
            "LogSave",
            "LogWindows",
        ]
        for asked in (False, True):
            log = await call.ok(
                "get_log", dump_id=answer["dump_id"], contains="command line", personal_data=asked
            )
            assert (PASSWORD in log["lines"][0]) is asked
        error = await call.error("get_log", dump_id=answer["dump_id"], name="other.log")
        assert "its logs are Shooter.log" in error["message"]


async def test_log_paths_are_paged_within_the_budget(connect, tmp_path):
    lines = [f'line {number} "' + "\\" * 100 for number in range(150)]
    (tmp_path / "run.txt").write_text("\n".join(lines))
    async with connect() as call:
        dump_path, logs = str(case("game/null_owner").dump), [str(tmp_path / "run.txt")]
        arguments = {
            "dump_id": (await call.ok("register_dump", dump_path=dump_path, log_paths=logs))["dump_id"]
        }
        found = []
        while not found or arguments["before"]:
            page = await call.ok("get_log", **arguments)
            assert len(json.dumps(page)) < 8000
            found[:0], arguments["before"] = page["lines"], page.get("next_before")
        assert found == lines


async def test_the_tool_costs_little_context(connect):
    async with connect() as call:
        (tool,) = (tool for tool in (await call.client.list_tools()).tools if tool.name == "get_log")
    assert len(tool.description) + len(json.dumps(tool.input_schema)) < 900

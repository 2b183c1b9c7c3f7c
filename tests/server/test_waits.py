import json

import pytest

from tests.truth import case

pytestmark = pytest.mark.anyio


async def test_a_deadlock_from_the_verdict_to_its_chains(connect):
    async with connect() as call:
        analysis = await call.ok("analyze_dump", dump_path=str(case("findings-x64-opt/deadlock_full").dump))
        chains = await call.ok("get_wait_chains", dump_id=analysis["dump_id"])
    assert chains["verdict"] == analysis["verdict"]
    assert chains["verdict"].startswith("Deadlock")
    teller, auditor = chains["waits"][:2]
    assert chains["cycles"] == [teller["thread_ids"] + auditor["thread_ids"]]
    assert (teller["thread_names"], teller["name"], teller["edge"]) == (["Teller"], "ledger", "proven")
    assert [teller["owner"]] == auditor["thread_ids"]


async def test_a_normal_dump_says_what_would_settle_it(connect):
    async with connect() as call:
        analysis = await call.ok("analyze_dump", dump_path=str(case("findings-x86-opt/hang").dump))
        chains = await call.ok("get_wait_chains", dump_id=analysis["dump_id"])
        (tool,) = [each for each in (await call.client.list_tools()).tools if each.name == "get_wait_chains"]
    assert chains["cycles"] == []
    assert chains["waits"][0]["primitive"] == "critical_section"
    assert "owner" not in chains["waits"][0]
    assert "MiniDumpWithFullMemory" in chains["waits"][0]["note"]
    assert len(tool.description) + len(json.dumps(tool.input_schema)) < 700


async def test_the_source_location_is_the_frame_that_the_verdict_blames(connect):
    async with connect() as call:
        analysis = await call.ok("analyze_dump", dump_path=str(case("findings-x64-opt/deadlock_full").dump))
    location, verdict = analysis["source_location"], analysis["findings"][0]
    assert (location["thread_id"], location["frame_index"]) == (verdict["thread_id"], verdict["frame_index"])
    assert f"waits.cpp:{location['line']}" in verdict["summary"]

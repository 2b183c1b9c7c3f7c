import json

import pytest

from tests.truth import case

pytestmark = pytest.mark.anyio
TOOLS = ("get_frame_variables", "evaluate", "read_memory", "disassemble")


async def register(call, name):
    return (await call.ok("register_dump", dump_path=str(case(name).dump)))["dump_id"]


async def test_a_frames_variables_lead_to_expressions_and_memory(connect):
    async with connect() as call:
        at = {"dump_id": await register(call, "variables-x64-debug/normal")}
        answer = await call.ok("get_frame_variables", **at, frame_index=2)
        found = {it["name"]: (it["type"], it["state"], it["value"]) for it in answer["variables"]}
        assert found["brief"] == ("std::string", "available", '"short"')
        assert found["lengthy"] == ("std::string", "not_in_dump", None)
        item = await call.ok("evaluate", **at, frame_index=3, expression="this->items[2]")
        assert [it["value"] for it in item["children"]] == ['"Sword"', "3", "Legendary"]
        player = (await call.ok("evaluate", **at, frame_index=3, expression="this"))["value"]
        memory = await call.ok("read_memory", **at, address=player, size=64)
        assert (memory["hex"][16:24], memory["text"][56:61]) == ("2a000000", "Sword")
        assert "Player::`vftable'" in memory["pointers"][0]["symbol"]
        assert (await call.ok("get_frame_variables", **at, frame_index=8))["variables"] is None


async def test_disassembly_marks_the_fault_and_finds_a_function_by_name(connect):
    async with connect() as call:
        at = {"dump_id": await register(call, "findings-x64-opt/null_local")}
        rows = (await call.ok("disassemble", **at))["instructions"]
        assert [it["text"] for it in rows if it.get("current")] == ["mov dword ptr [rax + 0x20], 0x3c"]
        (first,) = (await call.ok("disassemble", **at, address="FillTank", count=1))["instructions"]
        assert (first["function"], first["line"]) == ("FillTank", 44)


async def test_what_is_missing_or_wrong_is_an_error_with_its_cause(connect):
    async with connect() as call:
        at = {"dump_id": await register(call, "variables-x64-debug/normal")}
        assert (await call.error("read_memory", **at, address="0x10"))["code"] == "not_in_dump"
        assert "not in the dump" in (await call.error("read_memory", **at, address="g_frame"))["message"]
        assert "value, factor" in (await call.error("evaluate", **at, expression="valeu"))["message"]
        assert (await call.error("get_frame_variables", **at, frame_index=99))["code"] == "invalid_request"


async def test_the_tools_take_little_of_a_models_context(connect):
    async with connect() as call:
        tools = [it for it in (await call.client.list_tools()).tools if it.name in TOOLS]
    assert len(tools) == len(TOOLS)
    assert sum(len(it.description) + len(json.dumps(it.input_schema)) for it in tools) < 3200

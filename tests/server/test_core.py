import json

import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_failures_keep_the_envelope_over_stdio(connect, mode):
    async with connect(stdio=True, mode=mode) as call:
        unknown = await call.error("get_module_list", dump_id="nothing")
        assert (unknown["code"], unknown["details"]["dump_id"]) == ("invalid_request", "nothing")
        assert "analyze_dump" in unknown["message"]
        wrong = await call.error("get_module_list", offset=-1)
        assert wrong["details"] == {"offset": "-1", "missing_fields": ["dump_id"]}
        assert (await call.error("no_such_tool"))["code"] == "unknown_tool"


async def test_tool_list_is_small_described_and_annotated(connect):
    async with connect() as call:
        tools = (await call.client.list_tools()).tools
    listed = [{"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in tools]
    assert len(json.dumps(listed)) < 24_000
    for tool in tools:
        assert tool.annotations.read_only_hint is not None
        for name, argument in tool.input_schema["properties"].items():
            assert argument.get("description"), f"{tool.name}.{name}"

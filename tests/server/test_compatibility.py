"""The names that DumpAnalysisMCP's clients send and read."""

import json

import pytest
from mcp import MCPError
from mcp.types import PromptReference, ResourceTemplateReference

from dumpcore import RequestError
from dumpcore.settings import load_settings
from tests.truth import FIXTURES, case

pytestmark = pytest.mark.anyio

FRAME = "index module function file line address"
CPU = "cpu_user_time_seconds cpu_user_time_text"
THREAD = f"thread_id os_thread_id os_thread_id_hex is_faulting state_hint top_frame {CPU}"
EXCEPTION = "dump_id exception_code exception_name fault_address fault_type"
STACK = f"dump_id thread_id os_thread_id stack_frames {CPU}"
THREADS = "dump_id crashing_thread faulting_thread_confidence thread_count threads"
MODULES = "dump_id symbol_quality loaded_modules"
SOURCE = "file start_line end_line focus_line lines"
SUMMARY = """dump_id dump_type project_type exception_code exception_name fault_module fault_function
    source_location symbol_quality thread_count crashing_thread warnings"""
TOOLS = [
    (
        "analyze_dump",
        {},
        f"{SUMMARY} {EXCEPTION} {THREADS} {MODULES} stack_frames registers suspected_patterns",
    ),
    ("get_exception_info", {}, EXCEPTION),
    ("get_stack_trace", {"max_frames": 30, "thread_id": None}, STACK),
    ("get_thread_stack_trace", {"thread_id": 1}, f"{STACK} is_faulting"),
    ("get_thread_list", {}, THREADS),
    ("get_module_list", {}, MODULES),
    ("get_source_context", {"frame_index": 1}, f"dump_id thread_id frame_index {SOURCE}"),
    ("search_code_references", {"query": "owner"}, "dump_id source_root query count results"),
    ("apply_patch", {"changes": [{"path": "a.h", "content": "a"}]}, "mode applied modified_files diff"),
]
RESOURCES = {
    "project://source/root": "sessions",
    "project://symbols/status": "sessions",
    "crash://{}/summary": SUMMARY,
    "crash://{}/exception": f"{EXCEPTION} fault_module fault_function",
    "crash://{}/stack": "dump_id crashing_thread stack_frames",
    "crash://{}/threads": THREADS,
    "crash://{}/modules": MODULES,
    "crash://{}/warnings": "dump_id warnings suspected_patterns",
    "crash://{}/source/main-frame": SOURCE,
}
ITEMS = {
    "stack_frames": FRAME,
    "threads": THREAD,
    "loaded_modules": "module symbol_status",
    "lines": "line text",
    "results": "file line match",
    "sessions": "dump_id",
}


def check(answer, fields):
    assert set(fields.split()) <= set(answer)
    for key in ITEMS.keys() & answer.keys():
        assert answer[key], key
        for item in answer[key]:
            check(item, ITEMS[key])


async def register(call):
    crash = case("game/null_owner")
    places = {"dump_path": crash.dump, "symbol_root": crash.folder, "source_root": FIXTURES / "src"}
    arguments = {name: str(path) for name, path in places.items()}
    answer = await call.ok("register_dump", **arguments, project_type="native_cpp", binary_root=None)
    assert answer["status"] == "registered"
    return answer["dump_id"]


async def test_tools_keep_their_fields(connect):
    async with connect() as call:
        dump_id = await register(call)
        for tool, arguments, fields in TOOLS:
            check(await call.ok(tool, dump_id=dump_id, **arguments), fields)


async def test_resources_keep_their_fields(connect):
    async with connect() as call:
        dump_id = await register(call)
        for template, fields in RESOURCES.items():
            uri = template.format(dump_id)
            (content,) = (await call.client.read_resource(uri)).contents
            body = json.loads(content.text)
            assert (body["uri"], content.mime_type) == (uri, "application/json")
            check(body["contents"], fields)
        with pytest.raises(MCPError, match="invalid_request: No dump"):
            await call.client.read_resource("crash://absent/summary")


async def test_prompts_and_resources_complete_dump_ids(connect):
    references = [PromptReference(name="fix_crash"), ResourceTemplateReference(uri="crash://{dump_id}/stack")]
    async with connect() as call:
        dump_id = await register(call)
        for reference in references:
            for typed, values in ((dump_id[:3], [dump_id]), ("z", [])):
                result = await call.client.complete(reference, {"name": "dump_id", "value": typed})
                assert result.completion.values == values
        prompts = (await call.client.list_prompts()).prompts
        assert len(prompts) == 4
        for prompt in prompts:
            (message,) = (await call.client.get_prompt(prompt.name, {"dump_id": dump_id})).messages
            assert dump_id in message.content.text


def test_variables_replace_the_defaults(monkeypatch):
    monkeypatch.setenv("DUMP_MCP_BUILD_ALLOWLIST", " make , ninja,")
    monkeypatch.setenv("DUMP_MCP_LOG_LEVEL", "info")
    monkeypatch.setenv("DUMP_MCP_TEST_TIMEOUT_SECONDS", "")
    settings = load_settings()
    assert (settings.build_allowlist, settings.log_level) == (("make", "ninja"), "INFO")
    assert settings.test_timeout_seconds == 1800


@pytest.mark.parametrize(("name", "value"), [("CDB_PATH", "cdb.exe"), ("MAX_OUTPUT_CHARS", "0")])
def test_a_wrong_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"DUMP_MCP_{name}", value)
    with pytest.raises(RequestError, match=f"DUMP_MCP_{name}"):
        load_settings()

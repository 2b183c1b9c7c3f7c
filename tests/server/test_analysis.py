import json
import shutil
from functools import partial

import pytest

from dumpcore.server.app import create_server
from dumpcore.server.registry import Options
from tests.made import MadeDump, words
from tests.truth import FIXTURES, case

pytestmark = pytest.mark.anyio

SOURCES = FIXTURES / "src"
NULL_OWNER = case("game/null_owner")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_from_a_dump_to_the_crashing_line_over_stdio(connect, mode):
    true = NULL_OWNER.crashing_thread.stack_frames
    async with connect(stdio=True, mode=mode) as call:
        registered = await call.ok("register_dump", dump_path=str(NULL_OWNER.dump), source_root=str(SOURCES))
        dump_id = registered["dump_id"]
        analysis = await call.ok("analyze_dump", dump_id=dump_id)
        stack = await call.ok("get_stack_trace", dump_id=dump_id)
        source = await call.ok("get_source_context", dump_id=dump_id, context_before=1, context_after=2)
    assert (analysis["exception_code"], analysis["fault_function"]) == ("0xC0000005", true[0].function)
    assert [frame["address"] for frame in stack["stack_frames"]] == [frame.address for frame in true]
    file, line = SOURCES / "game" / "combat.cpp", true[0].line
    assert (source["file"], source["focus_line"], source["checksum"]) == (str(file), line, "matches")
    assert [each["text"] for each in source["lines"]] == file.read_text().splitlines()[line - 2 : line + 2]


async def test_one_call_gives_the_cause_and_its_line(connect):
    async with connect() as call:
        answer = await call.ok("analyze_dump", dump_path=f'"{NULL_OWNER.dump}"', source_root=str(SOURCES))
    assert list(answer)[:4] == ["ok", "verdict", "findings", "source"]
    assert "24> bool desperate = w->owner->health < 25;" in answer["source"]
    assert (answer["fault_address"], answer["access"]) == ("0x48", "read")
    assert "--symbols" not in json.dumps(answer)


async def test_registered_dumps_outlive_a_restart(connect):
    async with connect() as call:
        first = await call.ok("register_dump", dump_path=str(NULL_OWNER.dump), source_root=str(SOURCES))
    async with connect() as call:
        again = await call.ok("analyze_dump", dump_path=str(NULL_OWNER.dump))
        assert again["dump_id"] == first["dump_id"]
        assert (await call.ok("get_source_context", dump_id=first["dump_id"]))["focus_line"] == 24


async def test_the_servers_options_apply_to_every_dump(connect, tmp_path):
    alone = NULL_OWNER.copy(tmp_path / "alone", "dump")
    async with connect("--symbols", NULL_OWNER.folder, "--source-root", SOURCES, stdio=True) as call:
        answer = await call.ok("analyze_dump", dump_path=str(alone.dump))
    assert answer["source_location"]["local_file"] == str(SOURCES / "game" / "combat.cpp")


async def test_symbols_that_arrive_later_are_used(connect, tmp_path):
    alone = NULL_OWNER.copy(tmp_path / "alone", "dump")
    async with connect() as call:
        before = await call.ok("analyze_dump", dump_path=str(alone.dump))
        NULL_OWNER.copy(alone.folder, "all")
        after = await call.ok("analyze_dump", dump_id=before["dump_id"])
    assert (before["fault_function"], before["source_location"]) == (
        "unknown",
        {"file": "unknown", "line": 0},
    )
    assert "game.pdb" in [file["file"] for file in before["wanted_files"]]
    assert after["fault_function"] == "Combat::Apply"


async def test_a_dump_that_was_replaced_or_removed_is_not_answered_for(connect, tmp_path):
    path = NULL_OWNER.copy(tmp_path / "alone", "dump").dump
    async with connect() as call:
        dump_id = (await call.ok("analyze_dump", dump_path=str(path)))["dump_id"]
        path.write_bytes(case("game/empty_squad").dump.read_bytes())
        assert "another dump" in (await call.error("get_stack_trace", dump_id=dump_id))["message"]
        path.unlink()
        assert (await call.error("get_stack_trace", dump_id=dump_id))["code"] == "dump_file_not_found"


async def test_a_solved_problem_comes_back_with_the_same_bug(connect):
    async with connect() as call:
        dump_id = (await call.ok("analyze_dump", dump_path=str(NULL_OWNER.dump)))["dump_id"]
        create = partial(call.ok, "debug_thinking", action="create")
        problem = (await create(nodeType="problem", content="Rockets crash", dump_id=dump_id))["nodeId"]
        await create(
            nodeType="solution", content="Check the owner", parentId=problem, metadata={"verified": True}
        )
        answer = await call.ok("analyze_dump", dump_path=str(case("game/null_owner_melee").dump))
    (earlier,) = answer["earlier_problems"]
    assert (earlier["nodeId"], earlier["verifiedSolutions"][0]["content"]) == (problem, "Check the owner")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"dump_path": "crash.dmp"}, "dump_file_not_found"),
        ({"dump_path": str(FIXTURES / "absent.dmp")}, "dump_file_not_found"),
        ({"symbol_root": str(FIXTURES / "absent")}, "symbol_path_invalid"),
        ({"source_root": "src"}, "source_root_invalid"),
        ({"source_root": FIXTURES.anchor}, "source_root_invalid"),
        ({"binary_root": str(NULL_OWNER.dump)}, "invalid_path"),
        ({"log_paths": [str(FIXTURES)]}, "invalid_path"),
        ({"project_type": "unity"}, "invalid_request"),
        ({"source_root": str(SOURCES), "source_path_map": {"C:/dev": ".."}}, "invalid_request"),
    ],
)
async def test_a_wrong_registration_has_its_code(connect, arguments, code):
    async with connect() as call:
        error = await call.error("register_dump", **{"dump_path": str(NULL_OWNER.dump), **arguments})
    assert error["code"] == code


async def test_a_thread_is_named_by_index_or_by_os_id(connect):
    true = NULL_OWNER.threads[2]
    async with connect() as call:
        dump_id = (await call.ok("analyze_dump", dump_path=str(NULL_OWNER.dump)))["dump_id"]
        stack = partial(call, "get_thread_stack_trace", dump_id=dump_id)
        by_index, by_id = await stack(thread_id=2), await stack(thread_id=true.os_thread_id)
        absent = await stack(thread_id=99)
        rows = (await call.ok("get_thread_list", dump_id=dump_id))["threads"]
    assert by_index == by_id
    assert (by_id["thread_id"], by_id["os_thread_id"], by_id["is_faulting"]) == (2, true.os_thread_id, False)
    assert absent["error"]["details"] == {"thread_id": 99, "thread_count": len(NULL_OWNER.threads)}
    assert rows[2]["own_frame"] == next(frame.function for frame in true.stack_frames if frame.function)


async def test_a_threads_own_frame_is_past_every_module_of_windows(connect, tmp_path):
    made = MadeDump().module(r"C:\Game\game.exe", 0x400000).module(r"C:\Windows\System32\wisp.dll", 0x800000)
    for stack in (0x10000, 0x20000, 0x30000):
        made.thread(words(0, 0, 0, 0, 0, 0x401234, 0, 0), rsp=stack, rip=0x801234)
    (dump := tmp_path / "made.dmp").write_bytes(bytes(made))
    async with connect() as call:
        dump_id = (await call.ok("analyze_dump", dump_path=str(dump)))["dump_id"]
        threads = await call.ok("get_thread_list", dump_id=dump_id)
    assert threads["threads"][1]["own_frame"] == "game.exe+0x1234"
    assert threads["stack_groups"][-1]["frames"] == ["game.exe+0x1234"]


async def test_a_frame_with_no_line_gets_no_other_frames_source(connect):
    async with connect() as call:
        answer = await call.ok("analyze_dump", dump_path=str(NULL_OWNER.dump), source_root=str(SOURCES))
        error = await call.error("get_source_context", dump_id=answer["dump_id"], frame_index=7)
    assert (error["code"], error["details"]["frames_with_source"]) == ("source_mapping_failed", [*range(7)])


async def test_a_crash_keeps_its_names_when_the_fix_is_built(connect, tmp_path):
    crash = NULL_OWNER.copy(tmp_path / "build")
    async with connect() as call:
        before = await call.ok("analyze_dump", dump_path=str(crash.dump), source_root=str(SOURCES))
        shutil.copyfile(FIXTURES / "game-x86/game.pdb", crash.folder / "game.pdb")
        after = await call.ok("analyze_dump", dump_id=before["dump_id"])
        source = await call.ok("get_source_context", dump_id=before["dump_id"])
    assert (after["fault_function"], source["checksum"]) == ("Combat::Apply", "matches")
    assert any("rebuilt" in warning for warning in after["warnings"])


def test_a_symbol_servers_secrets_are_not_stored(tmp_path):
    url = "https://me:hunter2@symbols.example/store?sig=hunter2"
    registry = create_server(tmp_path).registry
    registry.add([("id", "a.dmp")], Options(symbols=(url,)))
    assert registry.get("id").options.symbols == (url,)
    assert create_server(tmp_path).registry.get("id").options.symbols == ("https://symbols.example/store",)


async def test_a_further_symbol_root_adds_to_the_first(connect, tmp_path):
    alone = NULL_OWNER.copy(tmp_path / "alone", "dump")
    (tmp_path / "system").mkdir()
    async with connect() as call:
        first = await call.ok("analyze_dump", dump_path=str(alone.dump), symbol_root=str(NULL_OWNER.folder))
        second = await call.ok("analyze_dump", dump_id=first["dump_id"], symbol_root=str(tmp_path / "system"))
        await call.ok("register_dump", dump_path=str(alone.dump))
        third = await call.ok("analyze_dump", dump_id=first["dump_id"])
    assert (second["fault_function"], third["fault_function"]) == ("Combat::Apply", "unknown")

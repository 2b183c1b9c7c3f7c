import pytest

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

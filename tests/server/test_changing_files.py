import pytest

from tests.truth import case

pytestmark = pytest.mark.anyio


async def test_a_dump_that_grows_and_shrinks_is_read_as_it_is_each_time(connect, tmp_path):
    dump = case("game/null_owner").copy(tmp_path).dump
    content = dump.read_bytes()
    async with connect() as call:
        dump.write_bytes(content[:100])
        assert "truncated" in (await call.error("analyze_dump", dump_path=str(dump)))["message"]
        dump.write_bytes(content[:-3000])
        early = await call.ok("analyze_dump", dump_path=str(dump))
        assert "truncated" in str(early["warnings"])
        dump.write_bytes(content)
        whole = await call.ok("analyze_dump", dump_path=str(dump))
        assert "truncated" not in str(whole)
        assert "another dump" in (await call.error("get_stack_trace", dump_id=early["dump_id"]))["message"]
        dump.write_bytes(b"")
        assert "empty" in (await call.error("get_frame_variables", dump_id=whole["dump_id"]))["message"]
        dump.write_bytes(content)
        await call.ok("get_frame_variables", dump_id=whole["dump_id"])

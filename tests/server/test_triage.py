import json

import pytest

from tests.triage.fleet import GAME, fill
from tests.truth import FIXTURES

pytestmark = pytest.mark.anyio


async def test_from_a_folder_to_a_new_buckets_source(connect, tmp_path):
    base = fill(tmp_path / "base", null_owner=2)
    night = fill(tmp_path / "night", null_owner=3, empty_squad=1)
    options = {"symbols": [str(GAME)], "source_root": str(FIXTURES / "src")}
    async with connect(stdio=True) as call:
        await call.ok("triage_dumps", paths=[str(base)], save="base", **options)
        answer = await call.ok("triage_dumps", paths=[str(night)], baseline="base", **options)
        new, steady = answer["buckets"]
        assert [(each["status"], each["count"]) for each in (new, steady)] == [("new", 1), ("steady", 3)]
        assert "AverageHealth" in json.dumps(await call.ok("get_source_context", dump_id=new["dump_id"]))
        bucket = await call.ok("get_buckets", run=answer["run"], bucket_id=steady["id"])
        for dump in bucket["dumps"]:
            assert "Combat::Apply" in json.dumps(await call.ok("get_stack_trace", dump_id=dump["dump_id"]))


async def test_another_server_pages_through_a_saved_run(connect):
    async with connect() as call:
        folders = [str(FIXTURES / name) for name in ("buckets-opt", "findings-x64-opt")]
        first = await call.ok("triage_dumps", paths=folders, save="night")
    async with connect() as call:
        pages = [await call.ok("get_buckets", run="night")]
        while "next_offset" in pages[-1]:
            pages.append(await call.ok("get_buckets", run="night", offset=pages[-1]["next_offset"]))
        ids = [bucket["id"] for page in pages for bucket in page["buckets"]]
        assert len(pages) > 1
        assert len(set(ids)) == len(ids) == first["bucket_count"]
        pages += [await call.ok("get_buckets", run="night", bucket_id=each) for each in ids]
        assert max(len(json.dumps(page, ensure_ascii=False)) for page in pages) < 8000


async def test_a_bucket_shows_its_earlier_problem(connect):
    async with connect() as call:
        answer = await call.ok("triage_dumps", paths=[str(GAME)])
        dump_id = answer["buckets"][0]["dump_id"]
        await call.ok(
            "debug_thinking", action="create", nodeType="problem", content="No owner", dump_id=dump_id
        )
        bucket = (await call.ok("get_buckets", run=answer["run"]))["buckets"][0]
        assert bucket["earlier_problems"][0]["content"] == "No owner"


async def test_failures_say_what_to_do(connect):
    async with connect() as call:
        assert "absolute" in (await call.error("triage_dumps", paths=["night"]))["message"]
        assert "None has been saved" in (await call.error("get_buckets", run="night"))["message"]

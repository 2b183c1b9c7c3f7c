from functools import partial

import pytest

from tests.triage.fleet import fill, run
from tests.truth import cases

pytestmark = pytest.mark.anyio


async def test_a_buckets_fix_comes_back_in_every_front(connect, tmp_path):
    first, second = cases("buckets-*/divide*")[:2]
    monday = fill(tmp_path / "monday", first.folder, 1_790_000_000, **{first.dump.stem: 2})
    friday = fill(tmp_path / "friday", second.folder, 1_790_400_000, **{second.dump.stem: 1})
    symbols = ["--symbols", first.folder, "--symbols", second.folder]
    async with connect(*symbols, stdio=True) as call:
        create = partial(call.ok, "debug_thinking", action="create")
        (bucket,) = (await call.ok("triage_dumps", paths=[str(monday)]))["buckets"]
        problem = (await create(nodeType="problem", content="No samples", dump_id=bucket["dump_id"]))[
            "nodeId"
        ]
        await create(
            nodeType="solution", content="Return zero", parentId=problem, metadata={"verified": True}
        )
        tree = (await call.ok("debug_thinking", action="query", type="problem-tree", nodeId=problem))[
            "results"
        ]
        assert (tree["signature"], tree.get("verdict")) == (bucket["signature"], bucket.get("verdict"))

        for night, is_back in ((monday, False), (friday, True)):
            analysis = await call.ok("analyze_dump", dump_path=str(max(night.iterdir())))
            (bucket,) = (await call.ok("triage_dumps", paths=[str(night)]))["buckets"]
            for answer in (analysis, bucket):
                (earlier,) = answer["earlier_problems"]
                assert (earlier["nodeId"], earlier["regression"]) == (problem, is_back)
                assert earlier["verifiedSolutions"][0]["content"] == "Return zero"
            table = " ".join(run(night, *symbols, cwd=tmp_path).stdout.decode().split())
            assert ("Seen before" in table, "Solved," in table) == (True, is_back)

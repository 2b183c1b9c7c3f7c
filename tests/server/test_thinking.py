import json

import pytest
from mcp import MCPError

from dumpcore.graph import Graph

pytestmark = pytest.mark.anyio
TOOL = "debug_thinking"


async def create(call, kind, content, parent=None, **more):
    return (await call.ok(TOOL, action="create", nodeType=kind, content=content, parentId=parent, **more))[
        "nodeId"
    ]


async def query(call, kind, **parameters):
    return (await call.ok(TOOL, action="query", queryType=kind, parameters=parameters))["results"]


async def test_debug_thinkings_calls_and_answers(connect):
    async with connect() as call:
        problem = await create(
            call, "problem", "Next.jsで'TypeError: x of undefined'", metadata={"tags": ["ssr"]}
        )
        hypothesis = await create(call, "hypothesis", "チェック不足", problem, metadata={"confidence": 85})
        observation = await create(
            call, "observation", '{"a": 1}', await create(call, "experiment", "null", hypothesis)
        )
        solution = await create(call, "solution", "Chain it", observation, metadata={"verified": True})
        ends = {"from": observation, "to": hypothesis}
        supports = await call.ok(TOOL, action="connect", type="supports", strength=2, **ends)
        assert supports["message"] == "Connected observation to hypothesis with supports"
        conflict = await call.ok(TOOL, action="connect", type="contradicts", **ends)
        assert conflict["conflicts"]["conflictingEdges"] == [supports["edgeId"]]

        parameters = {"pattern": "TypeError undefined Next.js SSR", "limit": 5, "minSimilarity": 0.3}
        answer = await call.ok(TOOL, action="query", type="similar-problems", parameters=parameters)
        assert answer.keys() == {"ok", "success", "results", "queryTime"}
        (found,) = answer["results"]["problems"]
        assert found.items() >= {"nodeId": problem, "status": "solved", "errorType": "typeerror"}.items()
        assert [step["content"] for step in found["solutions"][0]["debugPath"]][2:] == [
            "null",
            '{"a": 1}',
            "Chain it",
        ]

        recent = await query(call, "recent-activity", limit=1)
        (newest,) = recent["nodes"]
        assert (recent["totalNodes"], newest["nodeId"], newest["parent"]["nodeId"]) == (
            5,
            solution,
            observation,
        )
        assert [(e["targetNodeId"], e["direction"]) for e in newest["edges"]] == [
            (problem, "from"),
            (observation, "to"),
        ]
        assert (await query(call, "recent-activity", limit=0))["nodes"] == []


async def test_work_is_picked_up_by_another_server(connect):
    async with connect() as first, connect(stdio=True) as second:
        problem = await create(first, "problem", "Mixer stalls")
        kept, dropped = [await create(second, "hypothesis", text, problem) for text in ("Locks", "Driver")]
        await first.ok(TOOL, action="update", nodeId=kept, content="Lock order")
        retyped = await first(TOOL, action="update", nodeId=kept, nodeType="solution", content="Swap them")
        assert "does not change a node's type" in retyped["message"]
        await first.ok(TOOL, action="delete", nodeId=dropped)
        assert (await query(second, "open-problems"))["problems"][0]["nodeId"] == problem
        tree = await query(second, "problem-tree", nodeId=problem)
        assert tree["openHypotheses"] == [{"nodeId": kept, "type": "hypothesis", "content": "Lock order"}]
        (page,) = (await second.client.read_resource(f"debug://problems/{problem}/tree")).contents
        assert "Lock order" in page.text
        assert "n0 -->|hypothesizes| n1" in page.text
        with pytest.raises(MCPError, match="not found"):
            await second.client.read_resource("debug://problems/nothing/tree")


async def test_failures_say_what_is_wrong(connect):
    async with connect() as call:
        for arguments, says in [
            ({"action": "create", "nodeType": "problem"}, "content"),
            ({"action": "create", "nodeType": "idea", "content": "x"}, "nodeType"),
            ({"action": "connect", "to": "x", "type": "supports"}, "from"),
            ({"action": "query"}, "queryType"),
            ({"action": "query", "type": "recent-activity", "parameters": {"limit": 101}}, "limit"),
            ({"action": "query", "type": "similar-problems", "parameters": {"patern": "x"}}, "patern"),
            ({"action": "create", "nodeType": "problem", "content": "x", "parent_id": "y"}, "parentId"),
            ({"action": "create", "nodeType": "problem", "content": "x", "dumpId": "y"}, "dump_id"),
            ({"action": "query", "type": "similar-problems", "pattern": "x"}, "parameters"),
            ({"action": "update", "nodeId": "x", "content": "x", "parentId": "y"}, "does not move"),
            ({"action": "create", "nodeType": "hypothesis", "content": "x", "nodeId": "y"}, "parentId"),
            ({"action": "query", "type": "problem-tree", "parameters": {"limit": -3}}, "limit"),
            ({"action": "delete"}, "nodeId or edgeId"),
            ({"action": "create", "nodeType": "problem", "content": "x", "dump_id": "none"}, "No dump"),
        ]:
            answer = await call(TOOL, **arguments)
            assert answer["success"] is False
            assert says in answer["message"]
        assert "connect" in (await call(TOOL, action="ponder"))["validActions"]
        assert (await query(call, "recent-activity"))["totalNodes"] == 0


async def test_the_first_answer_reports_an_import(connect, tmp_path):
    (folder := tmp_path / ".debug-thinking-mcp").mkdir()
    (folder / "nodes.jsonl").write_text('{"id": "a", "type": "problem", "content": "x"}\n{oops\n')
    async with connect() as call:
        first, second = [await call.ok(TOOL, action="query", type="recent-activity") for _ in range(2)]
    assert (first["imported"]["nodes"], first["imported"]["badLineCount"]) == (1, 1)
    assert "imported" not in second


async def test_the_schema_and_default_answers_are_small(connect, tmp_path):
    graph, long = Graph(tmp_path), "Mixer stalls. " * 800
    for _ in range(10):
        parent = problem = graph.create("problem", long, metadata={"log": [long] * 20}).node_id
        for kind in ("hypothesis", "experiment", "observation", "solution", "solution", "solution"):
            parent = graph.create(kind, long, parent).node_id
    for _ in range(60):
        graph.create("hypothesis", long, problem)
    async with connect() as call:
        (tool,) = [tool for tool in (await call.client.list_tools()).tools if tool.name == TOOL]
        assert len(tool.description) + len(json.dumps(tool.input_schema)) < 3000
        answers = [await call.ok(TOOL, action="create", nodeType="problem", content=long)]
        for kind in ("similar-problems", "recent-activity", "open-problems", "problem-tree", "node"):
            answers.append(
                await call.ok(
                    TOOL, action="query", type=kind, parameters={"pattern": "mixer", "nodeId": problem}
                )
            )
        assert max(len(json.dumps(answer, ensure_ascii=False)) for answer in answers) < 8000

        for kind, key, whole in (("node", "content", len(long)), ("problem-tree", "nodes", 67)):
            offset, read = 0, 0
            while offset is not None:
                page = await query(call, kind, nodeId=problem, offset=offset)
                offset, read = page.get("next_offset"), read + len(page[key])
            assert read == whole

"""The pictures and the journal, against dumpcore's own server."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from mcp import Client, StdioServerParameters
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def bench(launch):
    with launch() as bench:
        yield bench


def as_agent(bench, work):
    """Run `work(call)` against another server in the same project, one that keeps a journal."""

    async def session():
        arguments = ["-m", "dumpcore", "serve", "--journal"]
        server = StdioServerParameters(
            command=sys.executable, args=arguments, env=bench.environment, cwd=bench.folder
        )
        async with Client(server) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            return await work(call)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(anyio.run, session).result()


@pytest.fixture(scope="module")
def problem(bench, fixtures):
    """The id of a problem that an agent worked on."""

    async def work(call):
        async def create(kind, content, parent=None):
            return (
                await call("debug_thinking", action="create", nodeType=kind, content=content, parentId=parent)
            )["nodeId"]

        problem = await create("problem", "A <b>grenade</b> crashes the game")
        freed = await create("hypothesis", "The owner was freed", problem)
        unset = await create("hypothesis", "The owner is null", problem)
        seen = await create("observation", "The pointer is 0", await create("experiment", "Read it", unset))
        for kind, target in (("supports", unset), ("contradicts", freed)):
            await call("debug_thinking", action="connect", type=kind, to=target, **{"from": seen})
        await call("debug_thinking", action="query", queryType="node", nodeId=problem)
        await call("debug_thinking", action="update", nodeId=problem, metadata={"status": "investigating"})
        dump = await call("analyze_dump", dump_path=str(fixtures / "game" / "quest_cycle.dmp"))
        await call("get_exception_info", dump_id=dump["dump_id"])
        await call("build_project", command="cmake --build .", dump_id="none", user_confirmed=True)
        return problem

    return as_agent(bench, work)


def test_a_verdict_whose_frames_show_source_and_variables(user, fixtures):
    user.open("Tools", "analyze_dump")
    user.field("dump_path").fill(str(fixtures / "game" / "null_owner.dmp"))
    user.field("source_root").fill(str(fixtures / "src"))
    user.field("source_root").press("Enter")
    expect(user.result.locator("h2")).to_contain_text("Combat::Apply")
    line = user.field("Source").locator("[aria-current=true]")
    expect(line).to_contain_text("w->owner->health < 25")
    expect(user.field("Variables")).to_contain_text("victim")

    user.field("Stack").get_by_text("World::Tick").click()
    expect(line).to_contain_text("UpdateProjectile(")
    expect(user.field("Variables")).to_contain_text("this")
    user.field("Stack").get_by_text("kernel32.dll").click()
    expect(user.field("Source")).to_have_count(0)
    expect(user.field("Variables")).to_contain_text("No PDB")

    user.wait_until_saved()
    user.page.reload()
    expect(line).to_contain_text("w->owner->health < 25")
    user.button("get_stack_trace").click()
    user.field("max_frames").fill("2")
    user.run()
    expect(user.field("Stack").locator(".frame")).to_have_count(2)
    user.button("More frames").click()
    expect(user.field("Stack")).to_contain_text("mainCRTStartup")


def test_thread_groups(user, fixtures):
    user.call("analyze_dump", dump_path=str(fixtures / "game" / "null_owner.dmp"))
    user.button("4 threads").click()
    groups = user.field("Thread groups").get_by_role("button")
    expect(groups).to_have_text([re.compile(name) for name in ("Main", "Physics", "Audio", "Streaming")])
    groups.filter(has_text="Audio").click()
    expect(user.field("Stack")).to_contain_text("AudioLoop")


def test_a_deadlocks_verdict_shows_the_blamed_thread(user, fixtures):
    user.call("analyze_dump", dump_path=str(fixtures / "findings-x64-debug" / "deadlock_full.dmp"))
    expect(user.field("Stack").locator("[aria-current=true]")).to_contain_text("Transfer")
    expect(user.field("Stack")).to_contain_text("Stack of thread 4")


def test_wait_chains(user, fixtures):
    user.call("analyze_dump", dump_path=str(fixtures / "findings-x64-debug" / "deadlock_full.dmp"))
    user.button("Wait chains").click()
    waiters = user.field("Deadlock").get_by_role("button")
    expect(waiters).to_have_count(3)
    first, second, again = waiters.locator(".muted").all_inner_texts()
    assert first == again != second
    expect(user.field("Deadlock")).to_contain_text("critical section")
    waiters.nth(1).click()
    expect(user.field("Stack")).to_contain_text(f"Stack of {second}")


def test_a_bucket_leads_to_its_verdict(user, fixtures):
    user.call("triage_dumps", paths=[str(fixtures / "game")])
    buckets = user.field("Buckets").get_by_role("button")
    expect(buckets.first).to_contain_text("Combat::Apply")
    buckets.filter(has_text="divide by zero").click()
    expect(user.field("Stack")).to_contain_text("AverageHealth")


def test_a_problems_graph_is_drawn(user, problem):
    user.call("debug_thinking", action="query", queryType="open-problems")
    graph = user.field("Problem graph")
    expect(graph.get_by_role("button")).to_have_count(5)
    expect(graph.locator("[data-state=refuted]")).to_contain_text("The owner was freed")
    expect(graph.locator("[data-type=problem]")).to_contain_text("A <b>grenade</b> crashes the game")
    assert [graph.locator(f".edge.{kind}").count() for kind in ("branch", "supports", "contradicts")] == [
        4,
        1,
        1,
    ]
    boxes = [node.bounding_box() for node in graph.get_by_role("button").all()]
    assert len({(box["x"], box["y"]) for box in boxes}) == 5


def test_an_agents_calls_are_replayed_and_compared(user, problem):
    def choose(text):
        user.page.get_by_role("tab", name="Journal").click()
        user.field("calls").get_by_role("button").filter(has_text=text).click()

    user.open("Journal")
    choose("get_exception_info")
    expect(user.result).to_contain_text("EXCEPTION_STACK_OVERFLOW")
    user.run("Replay")
    expect(user.result).to_contain_text("The answer is the same as the recorded one.")

    choose('"queryType":"node"')
    expect(user.page.locator(".form")).to_contain_text('"queryType": "node"')
    expect(user.button("Replay")).to_have_count(0)
    user.button("Debug").click()
    user.run()
    changed = user.result.get_by_role("row").filter(has_text="results.metadata.status")
    expect(changed.get_by_role("cell").last).to_have_text('"investigating"')

    choose("build_project")
    expect(user.page.locator(".form")).to_contain_text('"user_confirmed": true')
    user.button("Debug").click()
    expect(user.page.get_by_text("user_confirmed was left out")).to_be_visible()
    user.run()
    user.button("Messages").click()
    expect(user.result.locator("pre").first).to_contain_text("cmake --build .")
    expect(user.result.locator("pre").first).not_to_contain_text("user_confirmed")

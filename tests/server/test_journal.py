import anyio
import pytest
from mcp import Client

from dumpcore.server.app import create_server
from dumpcore.server.journal import Recorder
from dumpcore.store import Store, journal, workspace_store
from dumpcore.store.journal import Call, Journal
from tests.truth import case

pytestmark = pytest.mark.anyio

PROBLEM = {"action": "create", "nodeType": "problem", "content": "It crashes"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_calls_are_kept_as_they_were_sent_and_answered(connect, tmp_path, mode):
    async with connect("--journal", stdio=True, mode=mode) as call:
        await call.client.list_tools()
        answer = await call.ok("debug_thinking", **PROBLEM)
        await call.error("debug_thinking", action="guess", invented=1)

    kept = Journal(workspace_store(tmp_path))
    wrong, right = (kept.get(each["id"]) for each in kept.recent())
    assert (right["tool"], right["outcome"], right["arguments"]) == ("debug_thinking", "ok", PROBLEM)
    assert right["result"]["structuredContent"] == answer
    assert right["client"] == "mcp"
    assert (wrong["outcome"], wrong["arguments"]) == ("error", {"action": "guess", "invented": 1})


async def test_a_password_in_a_url_is_not_kept(connect, tmp_path, monkeypatch):
    url, bare = "https://me:hunter2@symbols.invalid/store?sig=hunter2", "https://symbols.invalid/store"
    text = "See https://docs.invalid/?page=2 and ask me@docs.invalid"
    monkeypatch.setenv("DUMP_MCP_REMOTE_ALLOWLIST", bare)
    async with connect("--journal", stdio=True) as call:
        dump = str(case("game/null_owner").dump)
        await call.ok("register_dump", dump_path=dump, symbol_root=f"srv*{tmp_path}*{url}")
        await call.error("triage_dumps", paths=["nowhere"], symbols=[url])
        await call.error("triage_dumps", paths=[dump], symbols=url)
        await call.ok("debug_thinking", **PROBLEM | {"content": text})

    kept = Journal(workspace_store(tmp_path))
    thought, mistyped, listed, registered = (kept.get(each["id"])["arguments"] for each in kept.recent())
    assert registered["symbol_root"] == f"srv*{tmp_path}*{bare}"
    assert (listed["symbols"], mistyped["symbols"], thought["content"]) == ([bare], bare, text)
    assert b"hunter2" not in kept.store.path.read_bytes()


async def test_nothing_is_kept_unless_asked(connect, tmp_path):
    async with connect(stdio=True) as call:
        await call.ok("debug_thinking", **PROBLEM)
    assert Journal(workspace_store(tmp_path)).recent() == []


async def test_a_cancelled_call_is_kept(tmp_path):
    server = create_server(tmp_path)
    server.middleware.append(recorder := Recorder(server.store))

    @server.tool()
    async def stall() -> None:
        scope.cancel()
        await anyio.sleep_forever()

    async with Client(server) as client:
        with anyio.CancelScope() as scope:
            await client.call_tool("stall")
    recorder.writer.shutdown()
    assert [(each["tool"], each["outcome"]) for each in Journal(server.store).recent()] == [
        ("stall", "cancelled")
    ]


async def test_a_journal_that_cannot_be_written_does_not_cost_the_answer(tmp_path, caplog):
    server = create_server(tmp_path)
    (tmp_path / "damaged").write_text("not a database" * 100)
    server.middleware.append(recorder := Recorder(Store(tmp_path / "damaged")))
    async with Client(server) as client:
        assert not (await client.call_tool("debug_thinking", PROBLEM)).is_error
    recorder.writer.shutdown()
    assert "debug_thinking is not in the journal" in caplog.text


def test_the_journal_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "MOST_CALLS", 3)
    kept = Journal(workspace_store(tmp_path))
    for number in range(5):
        kept.add(Call(0, 1, None, f"tool{number}", "ok", {"n": number}, {"text": "x" * journal.LARGEST_PART}))
    assert [each["tool"] for each in kept.recent()] == ["tool4", "tool3", "tool2"]
    newest = kept.get(kept.recent()[0]["id"])
    assert (newest["arguments"], newest["result"]) == ({"n": 4}, None)

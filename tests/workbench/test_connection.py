import sys

import psutil
import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def bench(launch, sample_command):
    with launch(*sample_command, options=["--patience", "1"]) as bench:
        yield bench


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("junk", ["not an MCP message: <b>debug print</b>"]),
        ("die", ["The server has exited.", "out of cheese"]),
        ("hang", ["silent on misbehave", "It may be hung."]),
    ],
)
def test_a_failing_server_gives_a_message_and_the_tabs_stay(user, how, words):
    user.open("Tools", "echo")
    user.field("text").fill("back again")
    user.open("Tools", "misbehave")
    user.field("how").select_option(label=how)
    user.button("Run").click()
    for each in words:
        expect(user.page.get_by_role("alert")).to_contain_text(each)

    user.button("Reconnect").click()
    expect(user.page.locator(".connection")).to_have_text("connecting")
    expect(user.page.locator(".connection")).to_have_text("connected")
    expect(user.page.get_by_role("alert")).to_have_count(0)
    expect(user.button("Run")).to_be_enabled()
    user.page.get_by_role("tab", name="echo").click()
    user.run()
    expect(user.result).to_contain_text("back again")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["no-such-server"], "Cannot use no-such-server as an MCP server"),
        ([sys.executable, "-c", "import no_such_module"], "No module named 'no_such_module'"),
        (
            [sys.executable, "-c", "print('y\\n' * 5000); input(); input()"],
            "1000 lines that are not MCP messages",
        ),
    ],
)
def test_a_server_that_cannot_start_is_explained(user, launch, command, words):
    with launch(*command) as user.bench:
        user.page.goto(user.bench.address)
        expect(user.page.get_by_role("alert")).to_contain_text(words)
        expect(user.button("Reconnect")).to_be_visible()
    expect(user.page.get_by_role("alert")).to_contain_text("The workbench has stopped.")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot ask one process to stop")
def test_stopping_the_workbench_stops_a_hung_server_quietly(user, launch, sample_command, capfd):
    with launch(*sample_command, options=["--patience", "0.2"]) as user.bench:
        user.open("Tools", "misbehave")
        user.field("how").select_option(label="hang")
        user.button("Run").click()
        expect(user.page.get_by_role("alert")).to_contain_text("silent on misbehave")
        (server,) = psutil.Process(user.bench.process.pid).children()
        user.bench.process.terminate()
        user.bench.process.wait(30)
    assert not server.is_running()
    assert "Traceback" not in capfd.readouterr().err

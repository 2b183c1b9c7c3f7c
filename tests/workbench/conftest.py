import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

SAMPLE = (sys.executable, str(Path(__file__).with_name("sample_server.py")))
SETTINGS = ("DUMP_MCP_", "_NT_", "DEBUG_DATA_DIR", "DUMPCORE_CHAT_")
expect.set_options(timeout=30_000)


class Workbench:
    """A running `dumpcore workbench`, in a project folder of its own."""

    def __init__(self, folder, environment, process):
        self.process = process
        self.folder = folder
        self.environment = environment
        self.address = process.stdout.readline().strip()
        self.origin, self.token = self.address.split("/?token=")
        self.tabs_file = folder / ".openmcp" / "tabs.sample_shapes.json"


@pytest.fixture(scope="session")
def launch(tmp_path_factory):
    @contextmanager
    def launch(*command, options=(), folder=None):
        folder = folder or tmp_path_factory.mktemp("project")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
        environment["DUMPCORE_HOME"] = str(folder / "home")
        arguments = [sys.executable, "-m", "dumpcore", "workbench", "--no-browser", *options, "--", *command]
        with subprocess.Popen(
            arguments, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                yield Workbench(folder, environment, process)
            finally:
                with suppress(psutil.NoSuchProcess):
                    for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
                        each.kill()

    return launch


@pytest.fixture(scope="session")
def sample_command():
    return SAMPLE


@pytest.fixture(scope="module")
def bench(launch):
    """One workbench serves a whole file of tests. A file about dumpcore's own server overrides this."""
    with launch(*SAMPLE) as bench:
        yield bench


class User:
    """What a person does on the page."""

    def __init__(self, page, bench):
        self.page = page
        self.bench = bench
        self.result = page.get_by_role("region", name="Result")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, name):
        return self.page.get_by_label(name, exact=True)

    def visit(self):
        self.page.goto(self.bench.address)
        expect(self.page.get_by_role("tab").first).to_be_visible()

    def open(self, kind, item=None):
        if self.page.url != self.bench.address:
            self.visit()
        self.button("Add a tab").click()
        self.button(kind).click()
        if item:
            self.button(item).click()

    def run(self, verb="Run"):
        with self.page.expect_request("**/api/call"):
            self.button(verb).click()
        expect(self.button("Cancel")).to_have_count(0)

    def call(self, tool, **arguments):
        self.open("Tools", tool)
        self.button("Edit Arguments as JSON").click()
        self.field("Arguments as JSON").fill(json.dumps(arguments))
        self.run()

    def answer(self):
        self.button("JSON").click()
        return json.loads(self.result.locator("pre").inner_text())["structuredContent"]

    def wait_until_saved(self):
        expect(self.page.locator(".saved")).to_contain_text("saved ·")


@pytest.fixture(scope="module")
def window(browser):
    """A new page costs Chromium more than most tests do, so a file's tests share one."""
    return browser.new_page(viewport={"width": 1440, "height": 860})


@pytest.fixture
def user(window, bench):
    """Starts with no saved tabs. Fails the test on a script error or a request to anywhere else."""
    shutil.rmtree(bench.folder / ".openmcp", ignore_errors=True)
    user, faults = User(window, bench), []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda line: "Failed to load resource" in line.text or faults.append(line.text),
        "request": lambda request: request.url.startswith(user.bench.origin) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        window.on(event, listener)
    yield user
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    # A save still on its way would land in the next test's folder.
    if user.bench is bench and window.locator(".saved").count():
        user.wait_until_saved()
    window.goto("about:blank")
    assert not faults

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SETTINGS = ("DUMPCORE_", "DUMP_MCP_", "_NT_", "DEBUG_DATA_DIR")


@pytest.fixture(autouse=True)
def isolated_state(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own state, symbol path or settings."""
    for name in list(os.environ):
        if name.startswith(SETTINGS) and not name.startswith("DUMPCORE_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DUMPCORE_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parent.parent / "fixtures"


@pytest.fixture(scope="session")
def corpus():
    """Dumps written on real Windows, from other projects' test suites."""
    if not (folder := os.environ.get("DUMPCORE_TEST_CORPUS")):
        pytest.skip("DUMPCORE_TEST_CORPUS is not set")
    return Path(folder)


# Playwright holds the thread's event loop while it runs, so it must not outlast a file.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)

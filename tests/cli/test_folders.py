from pathlib import Path

import pytest

from dumpcore.home import cache_folder, data_folder
from tests.triage.fleet import run


@pytest.mark.parametrize("words", [["serve"], ["workbench", "--no-browser"], ["graph", "show"]])
def test_a_misspelt_workspace_is_refused(words, tmp_path):
    done = run(*words, "--workspace", tmp_path / "gmae", status=1, input=b"", timeout=120)
    assert b"is not a folder" in done.stderr


def test_a_tilde_in_the_home_setting_is_the_users_folder(monkeypatch):
    """A client's configuration sets the variable with no shell to expand it."""
    monkeypatch.setenv("DUMPCORE_HOME", "~/state")
    assert (data_folder(), cache_folder()) == (Path.home() / "state", Path.home() / "state" / "cache")

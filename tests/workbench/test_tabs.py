import json
from pathlib import Path

import pytest

from dumpcore.errors import RequestError
from dumpcore.workbench.tabs import TabsFolder, server_identity


def document(name):
    return {"currentIndex": 0, "tabs": [{"name": name}]}


@pytest.mark.parametrize(
    ("server", "file"),
    [("../a:b|c", "tabs..._a_b_c.json"), ("", "tabs.untitle.json"), ("锦", "tabs.锦.json")],
)
def test_file_names_are_openmcps(tmp_path, server, file):
    TabsFolder(tmp_path, "one").save(server, document("x"), None)
    # The folder was there already, so it gets no .gitignore.
    assert [each.name for each in tmp_path.iterdir()] == [file]


def test_two_servers_of_one_name_keep_their_own_tabs(tmp_path):
    folders = {name: TabsFolder(tmp_path, server_identity(["python", name])) for name in ("a.py", "b.py")}
    for name, folder in folders.items():
        folder.save("demo", document(name), folder.load("demo")["revision"])
    for name, folder in folders.items():
        assert folder.load("demo")["document"]["tabs"] == [{"name": name}]


def test_a_server_is_the_same_under_another_interpreter_or_flag():
    assert server_identity(["python", "./a.py"]) == server_identity(["py", "-u", str(Path.cwd() / "a.py")])
    own = server_identity(["dumpcore", "serve"])
    assert server_identity(["python", "-m", "dumpcore", "serve", "--symbols", "build"]) == own


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_by_windows_editors_open(tmp_path, encoding):
    text = json.dumps(document("é"), indent=2, ensure_ascii=False)
    (tmp_path / "tabs.demo.json").write_text(text, encoding=encoding, newline="\r\n")
    assert TabsFolder(tmp_path, "one").load("demo")["document"] == document("é")


def test_half_a_surrogate_pair_survives(tmp_path):
    folder = TabsFolder(tmp_path, "one")
    folder.save("demo", document("\ud83d"), None)
    assert folder.load("demo")["document"]["tabs"] == [{"name": "\ud83d"}]


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    folder = TabsFolder(tmp_path, "one")
    revision = folder.save("demo", document("old"), None)
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(RequestError, match="No space left"):
        folder.save("demo", document("new"), revision)
    assert folder.load("demo")["document"]["tabs"] == [{"name": "old"}]
    assert len(list(tmp_path.iterdir())) == 1

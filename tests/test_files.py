"""Settings and exports as Windows' editors and shells save them, and files that are replaced whole."""

import os
import threading

import pytest

import dumpcore
from dumpcore.files import write_whole
from dumpcore.graph import Graph
from dumpcore.home import data_folder
from dumpcore.workbench.chat import Chat
from tests.truth import case


@pytest.fixture(params=["utf-8-sig", "utf-16"])
def save(request):
    return lambda path, text: path.write_text(text, request.param, newline="\r\n")


def test_signature_rules(save, tmp_path, monkeypatch):
    save(tmp_path / "rules.toml", '[skip]\nfunctions = ["Combat::*"]\n')
    monkeypatch.setenv("DUMPCORE_RULES", str(tmp_path / "rules.toml"))
    assert dumpcore.analyze(case("game/null_owner").dump).signature.endswith("World::Tick")


def test_an_exported_graph(save, tmp_path):
    Graph(tmp_path / "a").create("problem", "Größe is null")
    Graph(tmp_path / "a").export_folder(tmp_path / "out")
    for file in (tmp_path / "out").iterdir():
        save(file, file.read_text("utf-8"))
    imported = Graph(tmp_path / "b").import_folder(tmp_path / "out")
    assert (imported.nodes, imported.bad_lines) == (1, ())


def test_the_chats_settings(save):
    save(data_folder() / "workbench-chat.json", '{"model": "small"}\n')
    assert Chat().describe()["model"] == "small"


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_is_written_through(tmp_path):
    (tmp_path / "latest.html").symlink_to("monday.html")
    write_whole(tmp_path / "latest.html", b"page")
    assert (tmp_path / "monday.html").read_bytes() == b"page"


def test_a_file_that_is_open_for_a_moment_is_still_replaced(tmp_path):
    page = tmp_path / "page.html"
    page.write_bytes(b"old")
    with page.open("rb") as reader:
        threading.Timer(0.1, reader.close).start()
        write_whole(page, b"new")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("page.html", b"new")]

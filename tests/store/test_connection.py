import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dumpcore.errors import StoreError
from dumpcore.home import data_folder
from dumpcore.store import Store, user_store, workspace_store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "state" / "store.sqlite3")


def put(store, name, value="1"):
    with store.write() as db:
        db.execute("INSERT INTO facts VALUES (?, ?)", (name, value))


def names(store):
    with store.read() as db:
        return [row["name"] for row in db.execute("SELECT name FROM facts")]


def failure(action, *arguments):
    with pytest.raises(StoreError) as raised:
        action(*arguments)
    return raised.value.code


def test_reading_creates_nothing(store):
    assert names(store) == []
    assert not store.path.parent.exists()


def test_a_failed_transaction_changes_nothing(store):
    put(store, "kept")
    with pytest.raises(sqlite3.IntegrityError), store.write() as db:
        db.executemany("INSERT INTO facts VALUES (?, '')", [("undone",), ("kept",)])
    assert names(store) == ["kept"]


def test_threads_create_and_share_a_store(store):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: put(store, str(number)), range(40)))
    assert len(names(store)) == 40


@pytest.mark.parametrize(
    ("change", "code"),
    [("PRAGMA user_version = 999", "store_too_new"), ("PRAGMA application_id = 7", "store_foreign")],
)
def test_a_store_that_is_not_ours_to_change_is_refused_and_untouched(store, change, code):
    put(store, "a")
    with closing(sqlite3.connect(store.path)) as db:
        db.execute(change)
    before = store.path.read_bytes()
    assert failure(put, store, "b") == failure(names, store) == code
    assert store.path.read_bytes() == before


def test_a_damaged_store_is_named_and_untouched(store):
    store.path.parent.mkdir()
    store.path.write_text("not a database" * 100)
    assert failure(put, store, "a") == "store_damaged"
    assert store.path.read_text() == "not a database" * 100


def test_a_home_that_cannot_be_made(store):
    store.path.parent.write_text("a file")
    assert failure(put, store, "a") == "store_unwritable"


def test_a_full_disk_loses_nothing(store):
    def overflow():
        with store.write() as db:
            db.execute("PRAGMA max_page_count = 1")
            db.execute("INSERT INTO facts VALUES ('big', ?)", ("x" * 1_000_000,))

    put(store, "kept")
    assert failure(overflow) == "store_full"
    assert names(store) == ["kept"]


def test_a_writer_blocks_writers_but_not_readers(store):
    put(store, "a")
    with store.write():
        assert names(store) == ["a"]
        assert failure(put, Store(store.path, busy_seconds=0.01), "b") == "store_busy"


def test_each_workspace_has_its_own_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert workspace_store() == workspace_store(tmp_path / "a" / "..") != workspace_store(tmp_path / "a")
    assert workspace_store().path.is_relative_to(data_folder())
    assert user_store().path.is_relative_to(data_folder())


def test_debug_data_dir_holds_the_workspace_store(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBUG_DATA_DIR", str(tmp_path))
    assert workspace_store().path.is_relative_to(tmp_path.resolve())
    assert user_store().path.is_relative_to(data_folder())

"""A store of each format version must open whole.

If a change to `schema/N` fails these, make it in `schema/N+1`. Only while version N is unreleased may
`python -m scripts.store_sample` write its sample again.
"""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import dumpcore
from dumpcore.blame.rules import active_rules
from dumpcore.graph import Graph, index, records
from dumpcore.server.registry import Options, Registry
from dumpcore.store import Store, workspace_store
from dumpcore.store.journal import Journal
from dumpcore.store.migrations import VERSION
from dumpcore.triage.saved import count_inputs, find_run, load_tally
from dumpcore.workspace.history import History
from tests.truth import case


@pytest.fixture(params=range(1, VERSION + 1))
def store(request, tmp_path):
    sql = Path(__file__).with_name(f"version-{request.param}.sql").read_text(encoding="utf-8")
    store = workspace_store(tmp_path)
    store.path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(store.path)) as db:
        db.executescript(sql.replace("/WORKSPACE", tmp_path.resolve().as_posix()))
    return store


def schema(store):
    with store.read() as db:
        rows = db.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
        return {name: re.sub(r"--.*|\s", "", sql) for name, sql in rows}


def test_it_has_todays_schema_and_a_row_in_every_table(store, tmp_path):
    assert schema(store) == schema(Store(tmp_path / "new"))
    with store.read() as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        assert [name for name in tables if not db.execute(f"SELECT 1 FROM {name}").fetchone()] == []
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def test_its_graph_is_searched_and_knows_its_crash(store, tmp_path):
    graph = Graph(tmp_path)
    assert graph.search("ミキサー")[0].node_id == "imported"
    (found,) = graph.search("weapon owner")
    assert (found.status, found.solutions[0].content) == ("solved", "Check the owner")
    (earlier,) = graph.earlier_problems(dumpcore.analyze(case("game/null_owner_melee").dump))
    assert earlier.node_id == found.node_id


def test_its_search_terms_are_todays(store):
    def indexed():
        rows = db.execute("SELECT problem, own, learned FROM graph_documents")
        return {problem: (set(own.split()), set(learned.split())) for problem, own, learned in rows}

    with store.write() as db:
        stored = indexed()
        index.reindex(db, list(records.select_nodes(db, "WHERE type = 'problem'")))
        assert indexed() == stored


def test_its_run_dump_and_journal_are_read(store, tmp_path):
    run = find_run(store, "night")
    (bucket,) = load_tally(store, run, active_rules()).buckets.values()
    assert (count_inputs(store, run), bucket.count) == (2, 1)
    assert "Combat::Apply" in bucket.signature.text
    registered = Registry(store, Options()).get(bucket.sample.dump_id)
    assert Path(registered.path) == tmp_path.resolve() / "crashes/null_owner.dmp"
    assert Journal(store).get(1)["arguments"] == {"run": "night"}


def test_its_patch_is_undone(store, tmp_path):
    (tmp_path / "a.cpp").write_text("int after;")
    history = History(store)
    assert history.wrote(tmp_path / "a.cpp")
    history.apply(history.plan_undo(None))
    assert (tmp_path / "a.cpp").read_text() == "int before;"

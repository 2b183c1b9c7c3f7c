"""A store of each format version must open whole.

If a change to `schema/N` fails these, make it in `schema/N+1`. Only while version N is unreleased may
`python -m scripts.store_sample` write its sample again.
"""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import dumpcore
from dumpcore.blame.rules import active_rules
from dumpcore.graph import Graph, index, records
from dumpcore.server.registry import Options, Registry
from dumpcore.store import Store, user_store, workspace_store
from dumpcore.store.journal import Journal
from dumpcore.store.migrations import VERSION
from dumpcore.triage.saved import count_inputs, find_run, load_tally
from dumpcore.workspace.history import History
from tests.triage.fleet import run
from tests.truth import case


def written(store, version, workspace):
    sql = Path(__file__).with_name(f"version-{version}.sql").read_text(encoding="utf-8")
    store.path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(store.path)) as db:
        db.executescript(sql.replace("/WORKSPACE", workspace))
    return store


@pytest.fixture(params=range(1, VERSION + 1))
def store(request, tmp_path):
    return written(workspace_store(tmp_path), request.param, tmp_path.resolve().as_posix())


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
    night = find_run(store, "night")
    (bucket,) = load_tally(store, night, active_rules()).buckets.values()
    assert (count_inputs(store, night), bucket.count) == (2, 1)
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


def test_a_run_of_version_1_resumes_with_its_verdict_and_opens_no_dump(tmp_path):
    store = written(user_store(), 1, tmp_path.resolve().as_posix())
    (tmp_path / "crashes").mkdir()
    with closing(sqlite3.connect(store.path)) as db, db:
        for path, stamp in db.execute("SELECT path, stamp FROM run_inputs").fetchall():
            Path(path).write_bytes(bytes(int(stamp.partition(":")[0])))
            os.utime(path, (1, 1))
            changed = [str(Path(path)), f"{stamp.partition(':')[0]}:{10**9}", path]
            db.execute("UPDATE run_inputs SET path = ?, stamp = ? WHERE path = ?", changed)
    done = run(tmp_path.resolve() / "crashes", "--save", "night", "--format", "json")
    assert b"2 were unchanged" in done.stderr
    assert b"`w->owner`" in done.stdout


def test_a_long_run_of_version_1_keeps_every_input(tmp_path):
    store = written(user_store(), 1, "/w")
    with closing(sqlite3.connect(store.path)) as db, db:
        db.executemany(
            "INSERT INTO run_inputs SELECT NULL, run, ?1, stamp, stack, ?1, head, addresses, build,"
            " captured_at, machine, traits, ?2, NULL FROM run_inputs WHERE id = 2",
            [(f"s3://b/{number}", number % 3 != 0) for number in range(900)],
        )
    tally = load_tally(store, find_run(store, "night"), active_rules())
    (bucket,) = tally.buckets.values()
    assert tally.unreadable == 1
    assert [(each.path, each.dump_id) for each in bucket.members[1:]] == [
        (f"s3://b/{number}",) * 2 for number in range(900) if number % 3
    ]


def test_the_credentials_that_version_1_kept_leave_the_file(tmp_path):
    store = written(user_store(), 1, "/w")
    with closing(sqlite3.connect(store.path)) as db, db:
        for table in ("run_inputs", "registered_dumps"):
            db.execute(f"UPDATE {table} SET path = replace(path, '/w/', 'https://ann:s3cret@host/')")
        db.execute("""UPDATE journal SET result = '{"path":"https://host/a.dmp?sig=s3cret"}'""")
    (bucket,) = load_tally(store, find_run(store, "night"), active_rules()).buckets.values()
    assert bucket.sample.path == "https://host/crashes/null_owner.dmp"
    assert b"s3cret" not in store.path.read_bytes()
    assert Journal(store).get(1)["result"] == {"path": "https://host/a.dmp"}

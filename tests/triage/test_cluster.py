import psutil
import pytest
from distributed import Client, LocalCluster

from dumpcore import Analyzer
from dumpcore.triage import cluster as adapter
from dumpcore.triage.entries import json_lines
from dumpcore.triage.run import Plan, Run
from tests.intake.test_credentials import LOGIN, host  # noqa: F401
from tests.triage.fleet import GAME, fill, rows, run, survey
from tests.truth import FIXTURES

# Dask leaves sockets and loops for the collector when a worker is killed.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("dask")),
    ) as cluster:
        yield cluster


def test_the_clusters_result_equals_the_local_one(cluster, tmp_path):
    fill(tmp_path / "night", null_owner=5, quest_cycle=2)
    (tmp_path / "night" / "empty.dmp").touch()
    words = ["night", FIXTURES / "buckets-opt", FIXTURES / "buckets-debug", "--symbols", GAME]
    for read in (rows, survey):
        assert read(*words, "--cluster", cluster.scheduler_address, cwd=tmp_path) == read(
            *words, cwd=tmp_path
        )


def test_killing_a_worker_loses_and_doubles_nothing(cluster, tmp_path, monkeypatch, triage):
    monkeypatch.setattr(adapter, "_WINDOW", 100)
    monkeypatch.setattr(adapter, "_TASK_WEIGHT", 10)
    night = fill(tmp_path / "night", null_owner=600, empty_squad=600)
    with Client(cluster, set_as_default=False) as client:
        workers = [psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()]
    lines = []
    for batch in Run(
        Analyzer(), Plan([str(night)], [str(GAME)], cluster=cluster.scheduler_address)
    ).outcomes():
        if not lines:
            workers[0].kill()
        lines += [json_lines([outcome]).decode() for outcome in batch]
    assert lines == triage(night).lines


def test_workers_get_a_urls_login_and_their_stamps_let_a_run_resume(cluster, host, tmp_path):  # noqa: F811
    words = [f"http://{LOGIN}{host}/night", tmp_path / "served/night", "--symbols", GAME]
    assert rows(*words, "--cluster", cluster.scheduler_address, "--save", "night") == rows(*words)
    assert b"3 were unchanged" in run(tmp_path / "served/night", "--save", "night").stderr

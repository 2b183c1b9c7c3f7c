import gzip
import os
import shutil
import socket
import subprocess
import time

import httpx2
import pytest
from s3fs import S3FileSystem

from dumpcore.intake import discover
from tests.triage.fleet import GAME, fill, rows, run, survey

KEY, SECRET = "test-key", "test-secret"


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    """A real S3 server on loopback."""
    if not (minio := shutil.which("minio")):
        pytest.skip("minio is not installed")
    home = tmp_path_factory.mktemp("minio")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    settings = {"ROOT_USER": KEY, "ROOT_PASSWORD": SECRET, "UPDATE": "off", "BROWSER": "off"}
    environment = os.environ | {f"MINIO_{name}": value for name, value in settings.items()}
    command = [minio, "--quiet", "--certs-dir", home / "certs", "server", "--address", address, home / "data"]
    with subprocess.Popen(command, env=environment) as server:
        try:
            while server.poll() is None and not is_ready(address):
                time.sleep(0.1)
            yield f"http://{address}"
        finally:
            server.kill()


def is_ready(address):
    try:
        return httpx2.get(f"http://{address}/minio/health/cluster", trust_env=False).is_success
    except httpx2.TransportError:
        return False


@pytest.fixture
def s3(endpoint, monkeypatch):
    settings = {"ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET, "ENDPOINT_URL": endpoint}
    for name, value in (settings | {"EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return S3FileSystem(key=KEY, secret=SECRET, endpoint_url=endpoint)


def test_a_bucket_gives_what_the_same_folder_gives(s3, tmp_path):
    night = fill(tmp_path / "night", null_owner=3, empty_squad=2)
    (night / "empty.dmp").touch()
    (night / "packed.dmp.gz").write_bytes(gzip.compress((GAME / "quest_cycle.dmp").read_bytes()))
    shutil.make_archive(night / "zipped", "zip", fill(tmp_path / "more", missing_asset=2))
    s3.mkdir("crashes")
    s3.put(str(night), "crashes/night", recursive=True)
    remote, local = (rows(place, "--symbols", GAME) for place in ("s3://crashes/night", night))
    assert remote[-1]["path"] == "s3://crashes/night/zipped.zip!/missing_asset-0001.dmp"
    assert [row | {"path": ""} for row in remote] == [row | {"path": ""} for row in local]

    words = ["s3://crashes/night/", "--symbols", GAME, "--save", "night"]
    assert all(bucket["stack_frames"] for bucket in survey(*words)["buckets"])
    s3.pipe("crashes/night/empty.dmp", (GAME / "unnamed_save.dmp").read_bytes())
    assert b"Saved 9 inputs as night, of which 8 were unchanged." in run(*words).stderr


def test_a_missing_bucket_and_a_wrong_key_say_so(s3, monkeypatch):
    assert b"does not exist" in run("s3://nothing/here", status=1).stderr
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert b"cannot list s3://nothing/here" in run("s3://nothing/here", status=1).stderr


def test_a_remote_crashpad_database_gives_its_finished_reports(tmp_path):
    for folder in ("db/reports", "db/new", "db/attachments/1", "other/new"):
        fill(tmp_path / folder, null_owner=1)
    (tmp_path / "db/settings.dat").touch()
    found = [crash.path.split("/")[-3:-1] for crash in discover([f"file://{tmp_path.as_posix()}"])]
    assert found == [["db", "reports"], ["other", "new"]]

import base64
import gzip
import os
import shutil
import threading
import traceback
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import dumpcore
from dumpcore.urls import path_without_credentials
from tests.triage.fleet import GAME, fill, rows, run, survey
from tests.truth import FIXTURES

LOGIN = "ann:s3cret@"


class Guarded(SimpleHTTPRequestHandler):
    """Serves a folder to those who log in, or whose query is signed."""

    def send_head(self):
        basic = f"Basic {base64.b64encode(LOGIN[:-1].encode()).decode()}"
        if "broken" in self.path:
            return self.send_error(500)
        if self.headers["Authorization"] == basic or "Signature=s3cret" in self.path:
            return super().send_head()
        return self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(tmp_path):
    fill(tmp_path / "served/night", null_owner=2, empty_squad=1)
    handler = partial(Guarded, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://ann:p@ss@h/a.dmp", "https://h/a.dmp"),
        ("https://t0ken@h/a@b.dmp", "https://h/a@b.dmp"),
        ("s3://KEY:se/cret@bucket/night", "s3://bucket/night"),
        ("https://h/a.dmp?X-Amz-Date=1&versionId=7&X-Amz-Signature=f", "https://h/a.dmp?versionId=7"),
        ("https://h/a.zip?sp=r&st=1&se=2&spr=https&sv=3&sr=b&sig=f!/a.dmp", "https://h/a.zip!/a.dmp"),
        # `printf abc | sha256sum`
        ("https://h/get?ref=abc", "https://h/get?ref=hidden-ba7816bf8f01"),
        ("https://h/get?abc", "https://h/get?hidden-ba7816bf8f01"),
        *[
            (same, same)
            for same in ("s3://b/why?.dmp", "http://h:80/a@b", "abfs://box@account/a", "a:b@c?d=e")
        ],
    ],
)
def test_names(url, name):
    assert path_without_credentials(url) == path_without_credentials(name) == name


def test_no_output_or_saved_run_holds_a_login(host, tmp_path):
    words = [
        f"http://{LOGIN}{host}/night/",
        "--symbols",
        GAME,
        "--save",
        "night",
        "--html",
        tmp_path / "a.html",
    ]
    assert all(bucket["stack_frames"] for bucket in survey(*words)["buckets"])
    assert rows(*words)[0]["path"] == f"http://{host}/night/empty_squad-0000.dmp"
    outputs = [run(*words, "--format", form).stdout for form in ("table", "json", "csv")]
    files = [tmp_path / "a.html", *Path(os.environ["DUMPCORE_HOME"]).glob("*.sqlite3*")]
    assert not any(b"s3cret" in content for content in [*outputs, *map(Path.read_bytes, files)])


def test_a_run_resumes_when_its_urls_are_signed_again(host, tmp_path):
    shutil.make_archive(tmp_path / "served/all", "zip", tmp_path / "served/night")
    (tmp_path / "served/a.dmp.gz").write_bytes(gzip.compress((GAME / "quest_cycle.dmp").read_bytes()))

    def signed(time):
        files = ("a.dmp.gz?id=1&", "all.zip?version=2&", "night/null_owner-0000.dmp?")
        urls = [f"http://{host}/{file}X-Amz-Date={time}&X-Amz-Signature=s3cret{time}" for file in files]
        return [*urls, "--symbols", GAME, "--save", "night"]

    result = survey(*signed(1))
    assert (result["dumps"], result["duplicates"], "s3cret" in str(result)) == (4, 1, False)
    assert all(bucket["stack_frames"] for bucket in result["buckets"])
    assert b"5 were unchanged" in run(*signed(2)).stderr


def test_a_rows_path_opens_in_the_process_that_was_given_the_login(host):
    analyzer = dumpcore.Analyzer()
    row = next(analyzer.triage(f"http://{LOGIN}{host}/night"))
    assert analyzer.analyze(row.path).dump_id == row.dump_id
    assert b"valid credentials" in run("analyze", row.path, status=1).stderr


def test_unreals_context_is_fetched_with_its_dumps_login(host, tmp_path):
    local = next(FIXTURES.glob("unreal/**/UE4Minidump.dmp"))
    shutil.copytree(local.parent, tmp_path / "served/one")
    report = dumpcore.analyze(f"http://{LOGIN}{host}/one/{local.name}")
    assert report.unreal.game_name == dumpcore.analyze(local).unreal.game_name


@pytest.mark.parametrize(
    ("url", "says"),
    [
        ("http://bob:s3cret@{}/night/", "refused"),
        ("http://ann:s3cret@{}/nothing.dmp", "does not exist"),
        ("http://{}/broken.dmp?Signature=s3cret&other=s3cret", "500"),
        ("http://ann:s3cret/x@{}/night/", "%2F"),
        ("nonsense://ann:s3cret@{}/night/", "not known"),
    ],
)
def test_an_error_names_its_cause_and_no_secret(host, url, says):
    url = url.format(host)
    for attempt in (dumpcore.analyze, lambda url: list(dumpcore.Analyzer().triage(url))):
        with pytest.raises(dumpcore.DumpcoreError, match=says) as raised:
            attempt(url)
        assert "s3cret" not in "".join(traceback.format_exception(raised.value)) + repr(raised.value)


def test_one_url_for_two_users_is_refused(host):
    with pytest.raises(dumpcore.RequestError, match="two users"):
        dumpcore.Analyzer().triage([f"http://{user}:x@{host}/night" for user in ("ann", "bob")])

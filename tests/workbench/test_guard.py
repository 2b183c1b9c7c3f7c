import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import psutil
import pytest

from dumpcore.workbench.validation import problems


@pytest.mark.parametrize(
    ("method", "path"), [("GET", "/?token={}"), ("GET", "/{}/static/main.js"), ("POST", "/{}/api/state")]
)
def test_every_request_needs_the_token_the_host_and_the_origin(bench, method, path):
    with httpx2.Client(trust_env=False, timeout=60) as client:

        def status(path, **headers):
            return client.request(method, bench.origin + path, headers=headers, content="{}").status_code

        right = path.format(bench.token)
        assert status(right) == 200
        assert status(right, origin=bench.origin) == 200
        assert status(right, host="rebound.test") == 403
        assert status(right, host="localhost.rebound.test:80") == 403
        assert status(right, origin="http://127.0.0.1:1") == 403
        assert status(right, origin="null") == 403
        for wrong in ("", "é", bench.token[:-1]):
            assert status(path.format(wrong)) == 403
        assert status(path.replace("/{}", "").replace("?token={}", "")) == 403


def test_it_listens_on_loopback_only(bench):
    sockets = [
        each for child in psutil.Process().children(recursive=True) for each in child.net_connections()
    ]
    port = int(bench.origin.rsplit(":", 1)[1])
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN" and each.laddr.port == port} == {
        "127.0.0.1"
    }


def test_a_port_in_use_is_explained(bench, tmp_path):
    port = bench.origin.rsplit(":", 1)[1]
    command = [sys.executable, "-m", "dumpcore", "workbench", "--no-browser", "--port", port]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"Cannot listen on port {port}" in done.stderr


def test_a_schema_cannot_make_the_workbench_fetch_anything():
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (problem,) = problems({"$ref": f"http://127.0.0.1:{server.server_port}/schema"}, {})
        server.shutdown()
    assert "The schema cannot be used" in problem["message"]
    assert not fetched

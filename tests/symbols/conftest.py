import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("DUMPCORE_SYMBOL_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("dumpcore.symbols.http._PAUSES", (0, 0))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        answer = self.server.files.get(self.path.partition("?")[0].removeprefix("/"), self.server.otherwise)
        if callable(answer):
            answer(self)
        elif isinstance(answer, int):
            self.answer(answer)
        else:
            self.answer(200, answer)

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class SymbolServer(ThreadingHTTPServer):
    """`files` maps a path to its bytes, a status, or a function of the handler."""

    request_queue_size = 64

    def __init__(self, files, otherwise):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.otherwise, self.requests = files, otherwise, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    def count(self, key):
        return sum(path == f"/{key}" for path, _ in self.requests)

    def handle_error(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(files=None, otherwise=404):
        servers.append(SymbolServer(files or {}, otherwise))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()

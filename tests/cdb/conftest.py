import json
import os
import sys
from pathlib import Path

import pytest


class StandIn:
    def __init__(self, home):
        self.home = home
        script = Path(__file__).with_name("stand_in.py")
        if os.name == "nt":
            self.path = home / "cdb.cmd"
            self.path.write_text(f'@"{sys.executable}" -I -S "{script}" %*\n')
        else:
            self.path = home / "cdb.exe"
            self.path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{script}" "$@"\n')
            self.path.chmod(0o755)
        self.play("")

    def play(self, log, stdout="", sleep=0, status=0):
        plan = {"log": log, "stdout": stdout, "sleep": sleep, "status": status}
        (self.home / "plan.json").write_text(json.dumps(plan))

    @property
    def calls(self):
        path = self.home / "calls.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def cdb(tmp_path_factory, monkeypatch):
    stand_in = StandIn(tmp_path_factory.mktemp("debugger"))
    monkeypatch.setenv("STAND_IN_HOME", str(stand_in.home))
    monkeypatch.setenv("DUMP_MCP_CDB_PATH", str(stand_in.path))
    return stand_in

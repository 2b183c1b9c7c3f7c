import os
from pathlib import Path

import pytest

from tests.intake.test_credentials import LOGIN, host  # noqa: F401
from tests.triage.fleet import GAME

pytestmark = pytest.mark.anyio


async def test_a_dump_id_works_while_its_login_is_known_and_nothing_keeps_that(connect, host, monkeypatch):  # noqa: F811
    monkeypatch.setenv("DUMP_MCP_REMOTE_ALLOWLIST", f"http://{host}")
    asked = {"paths": [f"http://{LOGIN}{host}/night"], "symbols": [str(GAME)], "save": "night"}
    async with connect("--journal", stdio=True) as call:
        dump_id = (await call.ok("triage_dumps", **asked))["buckets"][0]["dump_id"]
        assert "Combat::Apply" in str(await call.ok("get_stack_trace", dump_id=dump_id))
    async with connect("--journal", stdio=True) as call:
        assert "valid credentials" in (await call.error("get_stack_trace", dump_id=dump_id))["message"]
        await call.ok("triage_dumps", **asked)
        assert "Combat::Apply" in str(await call.ok("get_stack_trace", dump_id=dump_id))
    stores = list(Path(os.environ["DUMPCORE_HOME"]).rglob("*.sqlite3*"))
    assert [b"s3cret" in store.read_bytes() for store in stores] == [False, False]

"""Uses an installed dumpcore on the folder `crashes`. It runs in the clean environment, by its path."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import anyio
from mcp import Client, StdioServerParameters

DUMPCORE = str(Path(sys.executable).with_name("dumpcore"))
CRASHES = Path("crashes").absolute()
DUMPS = sorted(CRASHES.rglob("*.dmp"))


def triage() -> None:
    assert subprocess.check_output([DUMPCORE, "--version"], text=True).strip() == version("dumpcore")
    _reads_all(str(CRASHES), "--html=page.html", "--save=first")
    assert "access violation" in Path("page.html").read_text(encoding="utf-8")


def serve() -> None:
    async def converse() -> None:
        server = StdioServerParameters(command=DUMPCORE, args=["serve"], env=dict(os.environ))
        async with Client(server) as client:

            async def call(tool: str, **arguments: object) -> str:
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result
                return json.dumps(result.structured_content)

            assert "findings" in await call("analyze_dump", dump_path=str(DUMPS[0]))
            await call("debug_thinking", action="create", nodeType="problem", content="The loader crashes")

    anyio.run(converse)
    assert b"The loader crashes" in subprocess.check_output([DUMPCORE, "graph", "search", "loader crash"])


def workbench() -> None:
    fetch = build_opener(ProxyHandler({})).open
    with subprocess.Popen([DUMPCORE, "workbench", "--no-browser"], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            address = process.stdout.readline().decode().strip()
            with fetch(address, timeout=60) as page:
                links = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', page.read().decode())
            assert any(link.endswith("vue.js") for link in links), links
            for link in links:
                with fetch(urljoin(address, link), timeout=60) as file:
                    assert file.read(), link
        finally:
            process.terminate()


def cluster() -> None:
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as local:  # type: ignore[no-untyped-call]
        _reads_all(str(CRASHES), f"--cluster={local.scheduler_address}")


def remote() -> None:
    import fsspec

    assert fsspec.get_filesystem_class("s3")
    _reads_all(CRASHES.as_uri())


def _reads_all(*arguments: str) -> None:
    lines = subprocess.check_output([DUMPCORE, *arguments, "--format=jsonl"]).splitlines()
    assert [json.loads(line)["ok"] for line in lines] == [True] * len(DUMPS), lines


if __name__ == "__main__":
    os.environ["DUMPCORE_HOME"] = str(Path("home").absolute())
    for name in sys.argv[1:]:
        globals()[name]()
        print(f"  {name} works on Python {sys.version.split()[0]}", flush=True)

import pytest
from mcp.types import ElicitResult

from dumpcore.server import remotes
from dumpcore.server.remotes import remotes_in
from tests.symbols.builds import CRASH_FUNCTION, FIRST, put
from tests.symbols.conftest import plain_environment, serve  # noqa: F401

pytestmark = pytest.mark.anyio


@pytest.fixture
def symbols(serve):  # noqa: F811
    return serve({FIRST.pdb_key: FIRST.pdb, FIRST.exe_key: FIRST.exe})


@pytest.fixture
def dump(tmp_path):
    return str(put(tmp_path / "crashes" / "a.dmp", FIRST.dump))


async def test_no_argument_reaches_a_server_that_the_user_did_not_name(connect, symbols, dump, tmp_path):
    url = symbols.url
    calls = [
        ("analyze_dump", {"dump_path": dump, "symbol_root": url}),
        ("analyze_dump", {"dump_path": dump, "symbol_root": f' "{tmp_path}; SRV*{tmp_path}* {url.upper()}"'}),
        ("analyze_dump", {"dump_path": dump, "source_root": url}),
        ("analyze_dump", {"dump_path": url}),
        ("register_dump", {"dump_path": dump, "symbol_root": url}),
        ("register_dump", {"dump_path": dump, "binary_root": url}),
        ("register_dump", {"dump_path": dump, "log_paths": [url]}),
        ("register_dump", {"dump_path": dump, "source_path_map": {"C:/src": url}}),
        ("triage_dumps", {"paths": [dump], "symbols": [url]}),
        ("triage_dumps", {"paths": [dump], "symbols": f'["{url}"]'}),
        ("triage_dumps", {"paths": [f"{url}/a.dmp"]}),
        ("search_code_references", {"query": "x", "source_root": url}),
        ("apply_patch", {"source_root": url}),
        ("build_project", {"command": "cmake", "working_directory": url, "user_confirmed": True}),
    ]
    async with connect() as call:
        for tool, arguments in calls:
            error = await call.error(tool, **arguments)
            assert error["code"] == "policy_violation", (tool, arguments)
            assert url in error["message"]
            assert "DUMP_MCP_REMOTE_ALLOWLIST" in error["message"]
        await call.ok("analyze_dump", dump_path=dump)
    assert symbols.requests == []


@pytest.mark.parametrize("setting", ["DUMP_MCP_REMOTE_ALLOWLIST", "_NT_SYMBOL_PATH", "--symbols"])
async def test_a_server_that_the_user_named_is_allowed(connect, serve, symbols, dump, monkeypatch, setting):  # noqa: F811
    named, other = f"srv*{symbols.url}/elsewhere", serve()
    options = [setting, named] if setting == "--symbols" else []
    if not options:
        monkeypatch.setenv(setting, named)
    async with connect(*options, stdio=bool(options)) as call:
        answer = await call.ok("analyze_dump", dump_path=dump, symbol_root=symbols.url)
        assert answer["fault_function"] == CRASH_FUNCTION
        await call.error("analyze_dump", dump_path=dump, symbol_root=other.url)
    assert other.requests == []


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_person_is_asked_until_they_agree(connect, symbols, dump, mode):
    questions = []
    replies = [("decline", None), ("accept", {"approve": False}), ("accept", {"approve": True})]

    async def person(context, request):
        questions.append(request.message)
        action, content = replies.pop(0)
        return ElicitResult(action=action, content=content)

    arguments = {"dump_path": dump, "symbol_root": f"http://me:hunter2@{symbols.host}"}
    async with connect(stdio=True, mode=mode, elicitation_callback=person) as call:
        for tool in ("register_dump", "analyze_dump"):
            assert (await call.error(tool, **arguments))["code"] == "policy_violation"
        assert symbols.requests == []
        await call.ok("triage_dumps", paths=[dump], symbols=[symbols.url])
        assert (await call.ok("analyze_dump", **arguments))["fault_function"] == CRASH_FUNCTION
    assert [symbols.url in each and "hunter2" not in each for each in questions] == [True] * 3


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        (r"C:\build;D:/microsoft/sym;srv*C:\sym*/mnt/store", []),
        (r"\\?\D:\Crashes", []),
        ("Microsoft", ["https://msdl.microsoft.com"]),
        ("https://a.example@b.example:8/x?y@z", ["https://b.example:8"]),
        (r"srv*\\Near\sym*http://far.example;//third/sym", [r"\\near", r"\\third", "http://far.example"]),
        (r"\\?\UNC\builds\drop", [r"\\builds"]),
        (r"\??\UNC\builds\drop", [r"\??\unc\builds\drop"]),
        (r"\\.\D:\..\UNC\builds\drop", [r"\\.\d:\..\unc\builds\drop"]),
    ],
)
def test_the_machines_in_a_symbol_path_on_windows(monkeypatch, location, expected):
    monkeypatch.setattr(remotes, "_HAS_SHARES", True)
    assert sorted(remotes_in(symbols=[location])) == expected


def test_a_url_of_dumps_is_not_split_as_a_symbol_path_is():
    assert remotes_in(["s3://crashes/night", "http://a.example;@b.example/"]) == {
        "s3://crashes",
        "http://b.example",
    }

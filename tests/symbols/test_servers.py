import gzip
import os
import subprocess
import sys
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest

from dumpcore import Analyzer, analyze
from dumpcore.errors import SymbolError
from dumpcore.home import cache_folder
from dumpcore.symbols import SymbolFinder, redact
from tests.symbols.builds import FIRST, GAME, build, cabinet, game, is_named, put

FILES = {FIRST.pdb_key: FIRST.pdb, FIRST.exe_key: FIRST.exe}


def cached():
    return sorted(path for path in cache_folder().rglob("*") if path.is_file() and path.suffix != ".miss")


def test_files_are_fetched_once_and_misses_are_remembered(serve):
    server = serve(FILES)
    first = analyze(FIRST.dump, symbols=[server.url])
    assert is_named(first)
    assert game(first).binary_file
    server.requests.clear()
    assert analyze(FIRST.dump, symbols=[server.url]) == first
    assert server.requests == []


def test_only_modules_that_frames_land_in_are_asked_for(serve):
    server = serve(FILES)
    report = analyze(FIRST.dump, symbols=[server.url])
    on_stacks = {frame.module for thread in report.threads for frame in thread.stack_frames}
    asked = {path.split("/")[1] for path, _ in server.requests if path.endswith((".dll", ".exe"))}
    assert asked == on_stacks
    assert len(asked) < len(report.modules)


def test_what_is_at_hand_is_not_fetched(serve):
    server = serve(FILES)
    assert is_named(analyze(FIRST.dump, symbols=[server.url, GAME]))
    assert not [path for path, _ in server.requests if "game" in path]


@pytest.mark.parametrize(
    "files",
    [
        {FIRST.pdb_key[:-1] + "_": cabinet(FIRST.pdb)},
        {FIRST.pdb_key.lower(): FIRST.pdb},
        {"index2.txt": b"", f"ga/{FIRST.pdb_key}": FIRST.pdb},
        {FIRST.pdb_key: lambda h: h.answer(200, gzip.compress(FIRST.pdb), Content_Encoding="gzip")},
        {FIRST.pdb_key: 403, FIRST.pdb_key[:-1] + "_": cabinet(FIRST.pdb)},
    ],
    ids=["cabinet", "lower", "two-tier", "gzip", "bucket"],
)
def test_every_way_of_serving(serve, files):
    assert is_named(analyze(FIRST.dump, symbols=[serve(files).url + "/"]))


def test_the_inherited_path_fills_the_users_own_store(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("_NT_SYMBOL_PATH", f"srv*{tmp_path / 'sym'}*{serve(FILES).url}")
    assert is_named(analyze(FIRST.dump))
    assert (tmp_path / "sym" / FIRST.pdb_key).read_bytes() == FIRST.pdb


def test_microsoft_is_a_name_for_its_server():
    assert [place.label for place in SymbolFinder(["Microsoft"]).places] == [
        "https://msdl.microsoft.com/download/symbols"
    ]


def test_a_miss_is_asked_again_when_its_time_is_up(serve, monkeypatch):
    monkeypatch.setenv("DUMPCORE_SYMBOL_MISS_SECONDS", "0")
    server = serve()
    analyzer = Analyzer([server.url])
    assert not is_named(analyzer.analyze(FIRST.dump))
    server.files.update(FILES)
    assert is_named(analyzer.analyze(FIRST.dump))


def cut_short(handler):
    handler.answer(200, FIRST.pdb[:5000], Content_Length=len(FIRST.pdb))
    handler.close_connection = True


@pytest.mark.parametrize(
    ("answer", "said", "tries"),
    [
        (503, "HTTP 503", 3),
        (401, "credentials", 1),
        (cut_short, "broke off", 3),
        (lambda h: h.answer(429, Retry_After=3600), "HTTP 429", 1),
        (lambda h: h.answer(302, Location=h.path), "redirects", 11),
        (lambda h: h.answer(200, Content_Length=1 << 40), "GiB", 1),
        (b"<html>Sign in</html>", "cannot be read", 1),
        (build(1).pdb, "another build", 1),
    ],
    ids=["down", "refused", "cut", "busy", "loop", "huge", "page", "other"],
)
def test_a_failure_is_reported_bounded_and_not_cached(serve, answer, said, tries):
    server = serve({FIRST.pdb_key: answer})
    report = analyze(FIRST.dump, symbols=[server.url])
    assert said in game(report).symbol_problem.message
    assert any(server.host in warning for warning in report.warnings)
    assert (server.count(FIRST.pdb_key), cached()) == (tries, [])
    server.files.update(FILES)
    assert is_named(analyze(FIRST.dump, symbols=[server.url]))


def test_a_passing_failure_is_retried(serve):
    answers = iter([(503,), (200, FIRST.pdb)])
    assert is_named(
        analyze(FIRST.dump, symbols=[serve({FIRST.pdb_key: lambda h: h.answer(*next(answers))}).url])
    )


def test_a_silent_server_is_left_alone_and_the_next_is_used(serve, monkeypatch):
    monkeypatch.setenv("DUMPCORE_SYMBOL_TIMEOUT_SECONDS", "1")
    monkeypatch.setattr("dumpcore.symbols.http._PAUSES", ())
    silent = serve(otherwise=lambda handler: None)
    analyzer = Analyzer([silent.url, serve(FILES).url])
    report = analyzer.analyze(FIRST.dump)
    assert is_named(report)
    assert "within 1 s" in report.warnings[0]
    silent.requests.clear()
    analyzer.analyze(build(1).dump)
    assert silent.requests == []


@pytest.mark.parametrize(
    ("url", "variable", "header"),
    [
        ("http://ci:s3cret%2F@{}", "", "Basic " + b64encode(b"ci:s3cret/").decode()),
        ("http://{}", "{}=ci:s3cret", "Basic " + b64encode(b"ci:s3cret").decode()),
        ("http://{}", "other.test=no;{}=s3cret==", "Bearer s3cret=="),
        ("http://{}?sig=s3cret", "", None),
    ],
)
def test_credentials_reach_their_server_only(serve, monkeypatch, url, variable, header):
    blobs = serve(FILES, otherwise=500)
    front = serve(otherwise=lambda h: h.answer(302, Location=blobs.url + h.path.partition("?")[0]))
    monkeypatch.setenv("DUMPCORE_SYMBOL_AUTH", variable.format(front.host))
    blobs.otherwise = 403
    report = analyze(FIRST.dump, symbols=[url.format(front.host)])
    assert is_named(report)
    assert all(headers["Authorization"] == header for _, headers in front.requests)
    assert all(path.endswith("?sig=s3cret") == (header is None) for path, _ in front.requests)
    assert not any("Authorization" in headers or "s3cret" in path for path, headers in blobs.requests)
    assert report.warnings
    assert "s3cret" not in report.model_dump_json() + redact(url.format(front.host))


@pytest.mark.parametrize(
    "location",
    [
        *(f"https://ci:s3cret{mark}s3cret@symbols.test/" for mark in "/?#; "),
        *(f"srv*https://ci:s3cret{mark}s3cret@symbols.test/" for mark in "/?#;*"),
        "ftp://ci:s3cret@symbols.test/?s3cret",
        "https://ci:s3cret@symbols.test:port/",
    ],
)
def test_a_bad_url_is_refused_without_repeating_its_password(location):
    with pytest.raises(SymbolError) as raised:
        SymbolFinder([location])
    assert "s3cret" not in repr(raised.value) + redact(location)


def test_a_proxy_is_used(serve, monkeypatch):
    origin = serve()
    proxy = serve({f"{origin.url}/{FIRST.pdb_key}": FIRST.pdb})
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv("http_proxy", proxy.url)
    assert is_named(analyze(FIRST.dump, symbols=[origin.url]))
    assert origin.requests == []


def test_a_servers_pointer_is_followed_only_into_a_mapped_folder(serve, tmp_path, monkeypatch):
    outside = put(tmp_path / "outside/game.pdb", FIRST.pdb)
    put(tmp_path / "mount/game.pdb", FIRST.pdb)
    monkeypatch.setenv("DUMPCORE_SYMBOL_PATH_MAP", rf"\\builds\drop={tmp_path / 'mount'}")
    targets = {
        str(outside): False,
        r"\\builds\drop\..\outside\game.pdb": False,
        r"\\builds\drop\game.pdb": True,
    }
    for target, followed in targets.items():
        server = serve({f"game.pdb/{FIRST.debug_id}/file.ptr": f"PATH:{target}".encode()})
        assert is_named(analyze(FIRST.dump, symbols=[server.url])) == followed


def test_downloads_run_in_parallel_with_progress(serve):
    together = threading.Barrier(2, timeout=10)
    physics = (GAME / "physics.pdb").read_bytes()

    def answer(handler):
        data = {"game.pdb": FIRST.pdb, "physics.pdb": physics}.get(handler.path.rpartition("/")[2])
        if data:
            together.wait()
        handler.answer(200 if data else 404, data or b"")

    analyzer, events = Analyzer([serve(otherwise=answer).url]), []
    analyzer.finder.on_download = events.append
    analyzer.analyze((GAME / "shapeless_body.dmp").read_bytes())
    assert {(event.file, event.received, event.total) for event in events if event.done} == {
        ("game.pdb", len(FIRST.pdb), len(FIRST.pdb)),
        ("physics.pdb", len(physics), len(physics)),
    }


def test_threads_share_one_download(serve):
    server = serve(FILES)
    analyzer = Analyzer([server.url])
    with ThreadPoolExecutor(4) as pool:
        assert all(map(is_named, pool.map(analyzer.analyze, [FIRST.dump] * 4)))
    assert server.count(FIRST.pdb_key) == 1


def test_two_processes_share_the_cache(serve, tmp_path):
    together = threading.Barrier(2, timeout=30)
    server = serve({FIRST.pdb_key: lambda handler: (together.wait(), handler.answer(200, FIRST.pdb))})
    script = "import sys, dumpcore; assert dumpcore.analyze(sys.argv[1], [sys.argv[2]]).stack_frames[0].line"
    command = [sys.executable, "-c", script, put(tmp_path / "crash.dmp", FIRST.dump), server.url]
    assert [process.wait() for process in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    assert [path.read_bytes() for path in cached()] == [FIRST.pdb]


def test_a_damaged_cached_file_is_fetched_again(serve):
    server = serve({FIRST.pdb_key: FIRST.pdb})
    analyze(FIRST.dump, symbols=[server.url])
    cached()[0].write_bytes(b"rot")
    assert is_named(analyze(FIRST.dump, symbols=[server.url]))


def test_the_least_recently_used_files_make_way(serve, monkeypatch):
    monkeypatch.setenv("DUMPCORE_SYMBOL_CACHE_MB", "1")
    builds = [build(number) for number in range(3)]
    server = serve({each.pdb_key: each.pdb.ljust(400_000, b"\0") for each in builds})
    for each in builds[:2]:
        analyze(each.dump, symbols=[server.url])
    for path in cached():
        os.utime(path.parent, (1e9, 1e9))
    for each in (builds[0], builds[2]):
        assert is_named(analyze(each.dump, symbols=[server.url]))
    assert [path.parent.name for path in cached()] == [builds[0].debug_id, builds[2].debug_id]

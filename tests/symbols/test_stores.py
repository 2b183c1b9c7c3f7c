import pytest

from dumpcore import Analyzer, analyze
from dumpcore.errors import SymbolError
from dumpcore.home import cache_folder
from dumpcore.symbols import ModuleIds, SymbolFinder
from tests.symbols.builds import FIRST, build, cabinet, game, is_named, put

POINTER = f"game.pdb/{FIRST.debug_id}/file.ptr"
PACKED = FIRST.pdb_key[:-1] + "_"


@pytest.fixture
def store(tmp_path):
    return put(tmp_path / "store/pingme.txt").parent


@pytest.mark.parametrize("spell", [str, str.lower, str.upper])
@pytest.mark.parametrize("tier", ["", "ga/"])
@pytest.mark.parametrize("compressed", [False, True])
def test_every_layout(store, spell, tier, compressed):
    if tier:
        put(store / spell("index2.txt"))
    for key, data in ((FIRST.pdb_key, FIRST.pdb), (FIRST.exe_key, FIRST.exe)):
        put(
            store / spell(tier + (key[:-1] + "_" if compressed else key)),
            cabinet(data) if compressed else data,
        )
    report = analyze(FIRST.dump, symbols=[f"SRV*{store}"])
    assert is_named(report)
    assert game(report).binary_file


def test_a_breakpad_store(tmp_path):
    sym = f"MODULE windows x86_64 {FIRST.debug_id} game.pdb\nFUNC 1000 9000 0 Everything\n"
    put(tmp_path / f"game.pdb/{FIRST.debug_id}/game.sym", sym.encode())
    assert analyze(FIRST.dump, symbols=[tmp_path]).stack_frames[0].function == "Everything"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", ["{}", "PATH:{}\r\n"])
def test_a_pointer_is_followed(store, tmp_path, form, encoding):
    put(store / POINTER, form.format(put(tmp_path / "builds/game.pdb", FIRST.pdb)).encode(encoding))
    assert is_named(analyze(FIRST.dump, symbols=[store]))


def test_a_pointer_to_a_mapped_share_that_has_only_the_compressed_file(store, tmp_path, monkeypatch):
    put(tmp_path / "mount/nightly/game.pd_", cabinet(FIRST.pdb))
    put(store / POINTER, rb"PATH:\\Builds\Drop\Nightly\Game.pdb")
    monkeypatch.setenv("DUMPCORE_SYMBOL_PATH_MAP", rf"\\builds\drop={tmp_path / 'mount'}")
    assert is_named(analyze(FIRST.dump, symbols=[store]))


@pytest.mark.parametrize(
    ("text", "said"),
    [(b"MSG: withdrawn by legal", "withdrawn by legal"), (b"game.pdb", "DUMPCORE_SYMBOL_PATH_MAP")],
)
def test_a_pointer_that_leads_nowhere_says_why(store, text, said):
    put(store / POINTER, text)
    assert said in game(analyze(FIRST.dump, symbols=[store])).symbol_problem.message


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (cabinet(FIRST.pdb[:40000], spanned=True), "one piece"),
        (cabinet(FIRST.pdb)[:3000], "cannot be expanded"),
        (b"<html>", "cannot be expanded"),
        (cabinet(build(1).pdb), "another build"),
    ],
    ids=["spanned", "cut", "foreign", "other"],
)
def test_a_bad_cabinet_is_reported_not_kept_and_the_next_source_is_tried(store, tmp_path, data, said):
    put(store / PACKED, data)
    assert said in analyze(FIRST.dump, symbols=[store]).warnings[0]
    assert not [path for path in cache_folder().rglob("*") if path.is_file()]
    put(tmp_path / "next" / PACKED, cabinet(FIRST.pdb))
    assert is_named(analyze(FIRST.dump, symbols=[store, f"srv*{tmp_path / 'next'}"]))


@pytest.mark.parametrize(
    "path", ["srv*{cache}*{store}", "cache*{cache};srv*{store}", "symsrv*symsrv.dll*{cache}*{store}"]
)
def test_a_two_tier_downstream_store_is_written_and_read(store, tmp_path, path):
    original = put(store / FIRST.pdb_key, FIRST.pdb)
    cache = put(tmp_path / "cache/index2.txt").parent
    symbols = [path.format(cache=cache, store=store)]
    assert game(analyze(FIRST.dump, symbols=symbols)).symbol_file == str(cache / "ga" / FIRST.pdb_key)
    original.unlink()
    assert is_named(analyze(FIRST.dump, symbols=symbols))


def test_a_downstream_store_need_not_exist_but_the_source_must(store, tmp_path):
    assert Analyzer([f"srv*{tmp_path / 'new'}*{store}"]).analyze(FIRST.dump).threads
    assert not (tmp_path / "new").exists()
    with pytest.raises(SymbolError, match="absent"):
        SymbolFinder([f"srv*{store}*{tmp_path / 'absent'}"])


@pytest.mark.parametrize(
    "name", ["..", "../game.pdb", "..\\game.pdb", "C:game.pdb", "NUL.pdb", "a\0b", "a" * 300]
)
def test_a_name_from_a_dump_stays_inside(store, serve, name):
    put(store.parent / "game.pdb", FIRST.pdb)
    put(store.parent / FIRST.debug_id / "game.pdb", FIRST.pdb)
    server = serve(otherwise=FIRST.pdb)
    finder = SymbolFinder([store, server.url])
    module = ModuleIds(name, FIRST.code_id, name, FIRST.debug_id)
    assert not finder.scope(None).search(module, fetch=True).symbols
    assert server.requests == []

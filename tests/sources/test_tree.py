import codecs
import json
import shutil
import subprocess

import pytest

from dumpcore import Analyzer, SourceError, _native
from dumpcore.sources.tree import SourceTree
from tests.truth import FIXTURES, case

CRASH = case("game/null_owner")
RECORDED = r"C:\dev\src\game\combat.cpp"
TEXT = (FIXTURES / "src/game/combat.cpp").read_bytes()
LINE = "    bool desperate = w->owner->health < 25;"


def put(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def context(root, path_map=None):
    analyzer = Analyzer(source_root=root, source_path_map=path_map)
    report = analyzer.analyze(CRASH.dump)
    found = analyzer.sources.context(report, report.stack_frames[0], 0, 0)
    assert report.stack_frames[0].local_file == found.file
    return found


@pytest.mark.parametrize(
    ("wanted", "other"),
    [
        ("game/combat.cpp", "tools/combat.cpp"),
        ("Game/COMBAT.CPP", "combat.cpp"),
        ("client/src/game/combat.cpp", "server/game/combat.cpp"),
        ("game/combat.cpp", "backup/game/combat.cpp"),
        ("combat.cpp", "Intermediate/game/combat.cpp"),
    ],
)
def test_the_longest_shared_suffix_wins(tmp_path, wanted, other):
    put(tmp_path, {wanted: TEXT, other: TEXT})
    assert context(tmp_path).file == str(tmp_path / wanted)


def test_the_checksum_settles_a_tie(tmp_path):
    put(tmp_path, {"a/game/combat.cpp": b"// another\n", "b/game/combat.cpp": TEXT})
    found = context(tmp_path)
    assert (found.file, found.mapped_by) == (str(tmp_path / "b/game/combat.cpp"), "checksum")


def test_a_tie_that_stays_is_reported_and_no_file_is_chosen(tmp_path):
    put(tmp_path, {"a/game/combat.cpp": TEXT, "b/game/combat.cpp": TEXT})
    report = Analyzer(source_root=tmp_path).analyze(CRASH.dump)
    assert report.stack_frames[0].local_file is None
    assert any("ambiguous" in warning for warning in report.warnings)
    with pytest.raises(SourceError, match="ambiguous") as raised:
        context(tmp_path)
    assert len(raised.value.details["candidates"]) == 2


@pytest.mark.parametrize("prefix", [r"C:\dev\src", "c:/DEV/Src/", "C:\\dev\\src\\"])
def test_the_longest_prefix_of_the_map_wins(tmp_path, prefix):
    put(
        tmp_path, {"short/src/game/combat.cpp": TEXT, "long/GAME/Combat.cpp": TEXT, "part/e/combat.cpp": TEXT}
    )
    found = context(tmp_path, {r"C:\dev": "short", prefix: "long", r"C:\dev\src\gam": "part"})
    assert (found.file, found.mapped_by) == (str(tmp_path / "long/GAME/Combat.cpp"), "source_path_map")


def test_a_map_needs_no_root():
    assert context(None, {r"C:\dev\src": str(FIXTURES / "src")}).lines[0].text == LINE


@pytest.mark.parametrize("folder", ["..", "absent"])
def test_a_map_must_lead_into_the_root(tmp_path, folder):
    with pytest.raises(SourceError, match="not a folder inside"):
        SourceTree(tmp_path, {"C:/dev": folder})


@pytest.mark.parametrize(
    "recorded", [r"C:\dev\..\..\secret.cpp", "../secret.cpp", "{outside}", r"C:\dev\.git\a.cpp"]
)
@pytest.mark.parametrize("path_map", [None, {"C:/dev": "."}])
def test_a_recorded_path_never_leaves_the_root(tmp_path, recorded, path_map):
    put(tmp_path, {"secret.cpp": b"secret", "root/.git/a.cpp": b"secret"})
    report = Analyzer().analyze(CRASH.dump)
    report.stack_frames[0].file = recorded.format(outside=tmp_path / "secret.cpp")
    with pytest.raises(SourceError, match="is not under"):
        SourceTree(tmp_path / "root", path_map).context(report, report.stack_frames[0])


def test_a_link_out_of_the_root_is_not_followed(tmp_path):
    put(tmp_path, {"elsewhere/combat.cpp": TEXT, "root/other.cpp": b""})
    try:
        (tmp_path / "root/game").symlink_to(tmp_path / "elsewhere", target_is_directory=True)
    except OSError:
        pytest.skip("this user cannot make links")
    with pytest.raises(SourceError, match="is not under"):
        context(tmp_path / "root")


@pytest.mark.parametrize(
    "data",
    [
        TEXT,
        TEXT.replace(b"\n", b"\r\n"),
        TEXT.replace(b"\n", b"\r"),
        codecs.BOM_UTF8 + TEXT,
        codecs.BOM_UTF16_LE + TEXT.replace(b"\n", b"\r\n").decode().encode("utf-16-le"),
        codecs.BOM_UTF16_BE + TEXT.decode().encode("utf-16-be"),
    ],
    ids=["lf", "crlf", "cr", "bom", "utf-16-le", "utf-16-be"],
)
def test_another_checkout_of_the_same_text_matches(tmp_path, data):
    put(tmp_path, {"game/combat.cpp": data})
    found = context(tmp_path)
    assert (found.checksum, found.warnings, found.lines[0].text) == ("matches", [], LINE)


def test_a_changed_file_is_reported(tmp_path):
    put(tmp_path, {"game/combat.cpp": b"int a;\n"})
    found = context(tmp_path)
    assert (found.checksum, found.focus_line) == ("changed", 1)
    assert "only 1 lines" in found.warnings[1]
    assert "changed since the build" in Analyzer(source_root=tmp_path).analyze(CRASH.dump).warnings[-1]


def test_a_legacy_code_page_keeps_its_line_numbers(tmp_path, monkeypatch):
    text = TEXT.decode().replace("25;", "25; // 주인").replace("hits;", "hits; // \f 횟수", 1)
    put(tmp_path, {"game/combat.cpp": text.encode("cp949")})
    assert "DUMPCORE_SOURCE_ENCODING" in context(tmp_path).warnings[-1]
    monkeypatch.setenv("DUMPCORE_SOURCE_ENCODING", "cp949")
    assert context(tmp_path).lines[0].text == f"{LINE} // 주인"


LINKER = shutil.which("lld-link") or shutil.which("lld-link-19")
SRCSRV = f"""SRCSRV: ini ------------------------------------------------
VERSION=1
VERCTRL=Perforce
SRCSRV: variables ------------------------------------------
SRCSRVTRG=%targ%\\%var3%
SRCSRVCMD=p4.exe print -o %srcsrvtrg% -q "//%var3%#%var4%"
SRCSRV: source files ---------------------------------------
{RECORDED}*DEPOT*depot/game/combat.cpp*42
SRCSRV: end ------------------------------------------------
"""
SOURCE_LINK = json.dumps({"documents": {"C:\\dev\\*": "https://git.example/raw/abc123/*"}})


@pytest.mark.skipif(not LINKER, reason="needs lld-link to write a PDB")
@pytest.mark.parametrize(
    ("stream", "text", "field", "value"),
    [
        ("srcsrv", SRCSRV, "revision", "42"),
        ("sourcelink", SOURCE_LINK, "url", "https://git.example/raw/abc123/src/game/combat.cpp"),
    ],
    ids=["srcsrv", "sourcelink"],
)
def test_a_file_that_is_not_here_still_has_its_origin(tmp_path, stream, text, field, value):
    put(tmp_path, {"index": text.encode(), "empty.obj": b"\x64\x86" + bytes(18)})
    options = ["/dll", "/noentry", "/debug", "/out:a.dll", f"/pdbstream:{stream}=index"]
    subprocess.run([LINKER, *options, "empty.obj"], cwd=tmp_path, check=True)
    report = Analyzer().analyze(CRASH.dump)
    game = report.modules[0]
    game.symbol_file = str(tmp_path / "a.pdb")
    game.debug_id = _native.Symbols(game.symbol_file).debug_id
    with pytest.raises(SourceError) as raised:
        SourceTree().context(report, report.stack_frames[0])
    assert raised.value.details["origin"][field] == value

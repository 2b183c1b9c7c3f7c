import gzip
import zipfile

import pytest

import dumpcore
from dumpcore.intake import loading
from tests.triage.fleet import GAME

DUMP = (GAME / "null_owner.dmp").read_bytes()


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def found(root):
    """Each row's path under `root`, with its error's code if it has one."""
    rows = dumpcore.Analyzer().triage(root)
    return {row.path[len(str(root)) + 1 :].replace("\\", "/"): row.error and row.error.code for row in rows}


def test_nested_folders_and_any_letter_case(tmp_path):
    names = ["a.DMP", "b.Mdmp", "깊은/deep/c.dmp", "folder.dmp/d.dmp"]
    write(tmp_path, dict.fromkeys([*names, "notes.txt", "._a.DMP"], DUMP))
    assert found(tmp_path) == dict.fromkeys(names)


def test_a_crashpad_database_gives_only_finished_reports(tmp_path):
    names = ["settings.dat", "reports/a.dmp", "pending/b.dmp", "new/c.dmp", "attachments/a/d.dmp"]
    write(tmp_path, dict.fromkeys(names, DUMP))
    assert set(found(tmp_path)) == {"reports/a.dmp", "pending/b.dmp"}


def test_archives_and_their_damage(tmp_path):
    packed = gzip.compress(DUMP)
    write(tmp_path, {"a.dmp.gz": packed, "cut.dmp.gz": packed[:200], "text.zip": b"hello"})
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {"x/a.dmp": DUMP, "b.dmp.gz": packed, "c.zip": b"", "d.txt": b""}.items():
            archive.writestr(name, content)
    assert found(tmp_path) == {
        "a.dmp.gz": None,
        "b.zip!/b.dmp.gz": None,
        "b.zip!/c.zip": "unsupported_archive",
        "b.zip!/x/a.dmp": None,
        "cut.dmp.gz": "file_unreadable",
        "text.zip": "file_unreadable",
    }
    assert dumpcore.analyze(f"{tmp_path}/b.zip!/x/a.dmp").dump_id == dumpcore.analyze(DUMP).dump_id


def test_a_members_name_is_never_a_place_to_write(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    (tmp_path / "scratch").mkdir()
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../../out.dmp", DUMP + bytes(8 << 20))
    assert found(tmp_path) == {"a.zip!/../../out.dmp": None}
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["a.zip", "scratch"]


def test_unpacking_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "RATIO_FLOOR", 1 << 20)
    write(tmp_path, {"a.dmp.gz": gzip.compress(DUMP + bytes(20 << 20))})
    assert found(tmp_path) == {"a.dmp.gz": "dump_too_large"}


def test_a_loop_of_links_is_entered_once(tmp_path):
    write(tmp_path, {"a/b.dmp": DUMP})
    try:
        (tmp_path / "a" / "up").symlink_to(tmp_path, target_is_directory=True)
    except OSError:
        pytest.skip("this user cannot make links")
    assert found(tmp_path) == {"a/b.dmp": None}


def test_analyze_refuses_a_folder_of_several_dumps():
    with pytest.raises(dumpcore.DumpError, match="several dumps"):
        dumpcore.analyze(GAME)

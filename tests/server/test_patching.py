import json
import os
import sys
from pathlib import Path

import pytest
from mcp.types import ElicitResult

pytestmark = pytest.mark.anyio

EDIT = {"path": "src\\a.cpp", "old": "1", "new": "2"}
APPLY = {"mode": "Apply", "user_confirmed": True}
UNDO = {"mode": "undo", "user_confirmed": True}


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "project"
    (root / "src").mkdir(parents=True)
    (root / ".git").mkdir()
    (root / "src" / "a.cpp").write_bytes(b"int a = 1;\r\n")
    return root


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


async def test_preview_apply_and_undo_across_restarts(connect, root):
    before = snapshot(root)
    patch = {"source_root": str(root), "changes": [EDIT, {"path": "new/deep/b.h", "content": "int b;\n"}]}
    async with connect() as call:
        preview = await call.ok("apply_patch", **patch)
        refusal = await call.error("apply_patch", **patch, mode="apply")
    assert (preview["applied"], refusal["details"]) == (False, {"required_flag": "user_confirmed"})
    assert preview["modified_files"] == [str(root / "src/a.cpp"), str(root / "new/deep/b.h")]
    assert "--- a/src/a.cpp\n+++ b/src/a.cpp\n@@ -1 +1 @@\n-int a = 1;\n+int a = 2;\n" in preview["diff"]
    assert snapshot(root) == before
    async with connect() as call:
        assert (await call.ok("apply_patch", **patch, **APPLY))["applied"]
    assert (root / "src/a.cpp").read_bytes() == b"int a = 2;\r\n"
    async with connect() as call:
        assert (await call.error("apply_patch", mode="undo"))["code"] == "policy_violation"
        await call.ok("apply_patch", **UNDO)
        assert "no applied patch" in (await call.error("apply_patch", **UNDO))["message"]
    assert snapshot(root) == before


async def test_other_peoples_edits_are_never_overwritten(connect, root):
    file = root / "src/a.cpp"
    patch = {"source_root": str(root), "changes": [{"path": str(file), "content": "int a = 2;\n"}]}
    async with connect() as call:
        await call.ok("apply_patch", **patch)
        file.write_bytes(b"int a = 1; // mine\n")
        await call.ok("apply_patch", source_root=str(root), changes=[EDIT])
        assert "changed since the preview" in (await call.error("apply_patch", **patch, **APPLY))["message"]
        await call.ok("apply_patch", source_root=str(root), changes=[EDIT], **APPLY)
        file.write_bytes(b"later work")
        assert "would lose" in (await call.error("apply_patch", **UNDO))["message"]
    assert file.read_bytes() == b"later work"


@pytest.mark.parametrize(
    "bad",
    [
        {"path": "src/a.cpp", "old": "absent", "new": ""},
        {"path": "src/a.cpp"},
        {"path": "src", "content": ""},
        {"path": "src/a.cpp/b.h", "content": ""},
        {"path": "new/b.h/c.h", "content": ""},
        {"path": "n" * 300, "content": ""},
    ],
)
async def test_one_bad_change_stops_them_all(connect, root, bad):
    before = snapshot(root)
    changes = [EDIT, {"path": "new/b.h", "content": "b"}, bad]
    async with connect() as call:
        error = await call.error("apply_patch", source_root=str(root), changes=changes, **APPLY)
    assert "No file was changed" in error["message"]
    assert snapshot(root) == before


async def test_nothing_outside_the_root_or_in_git_is_touched(connect, root, tmp_path):
    outside = tmp_path / "project-other"
    outside.mkdir()
    (outside / "x").write_text("private")
    paths = ["../project-other/x", "..\\project-other\\x", str(outside / "x"), ".git/config", "src/../.GIT/x"]
    paths += [
        ".git./x",
        ".git /x",
        "GIT~1/x",
        "C:x",
        "C:\\x",
        "\\\\?\\C:\\x",
        "a.cpp:stream",
        "NUL",
        "com1.h",
        "a\0",
    ]
    if sys.platform != "win32":
        for name, target in {"out": outside, "git": root / ".git", "dangling": outside / "y"}.items():
            (root / name).symlink_to(target)
        paths += ["out/x", "git/config", "dangling"]
    before = snapshot(tmp_path)
    async with connect() as call:
        for path in paths:
            changes = [{"path": path, "content": "x"}]
            error = await call.error("apply_patch", source_root=str(root), changes=changes, **APPLY)
            assert error["code"] == "invalid_path", path
        for wide in (root.anchor, Path.home(), root / ".git", "project"):
            error = await call.error("apply_patch", source_root=str(wide), changes=[EDIT])
            assert error["code"] == "source_root_invalid", wide
    assert snapshot(tmp_path) == before


async def test_a_hard_link_and_the_files_mode_are_left_alone(connect, root, tmp_path):
    file = root / "src/a.cpp"
    file.chmod(0o750)
    mode = file.stat().st_mode
    os.link(file, tmp_path / "twin")
    async with connect() as call:
        await call.ok("apply_patch", source_root=str(root), changes=[EDIT], **APPLY)
        assert (file.stat().st_mode, (tmp_path / "twin").read_bytes()) == (mode, b"int a = 1;\r\n")
        file.chmod(0o444)
        assert "read-only" in (await call.error("apply_patch", **UNDO))["message"]


async def test_a_long_diff_is_paged(connect, root):
    lines = [f'char *s{number} = "\\\\";\n' for number in range(1500)]
    patch = {"source_root": str(root), "changes": [{"path": "big.cpp", "content": "".join(lines)}]}
    diff, offset = "", 0
    async with connect() as call:
        while offset is not None:
            answer = await call.ok("apply_patch", **patch, offset=offset)
            assert len(json.dumps(answer)) < 8000
            diff, offset = diff + answer["diff"], answer.get("next_offset")
    assert diff.endswith("@@\n+" + "+".join(lines))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_person_is_asked_too(connect, root, mode):
    questions = []
    replies = [("decline", None), ("accept", {"approve": False}), ("accept", {"approve": True})]

    async def person(context, request):
        questions.append(request.message)
        action, content = replies.pop(0)
        return ElicitResult(action=action, content=content)

    patch = {"source_root": str(root), "changes": [EDIT]}
    async with connect(stdio=True, mode=mode, elicitation_callback=person) as call:
        await call.ok("apply_patch", **patch)
        for _ in range(2):
            assert (await call.error("apply_patch", **patch, **APPLY))["code"] == "policy_violation"
            assert (root / "src/a.cpp").read_bytes() == b"int a = 1;\r\n"
        await call.ok("apply_patch", **patch, **APPLY)
    assert len(questions) == 3
    assert "+int a = 2;" in questions[0]

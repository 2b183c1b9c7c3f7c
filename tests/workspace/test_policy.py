import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dumpcore.errors import DumpcoreError, WorkspaceError
from dumpcore.workspace.policy import allowed_command
from dumpcore.workspace.words import split

EXE = ".exe" if sys.platform == "win32" else ""


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r'cmake --build "C:\my dir\b" -j 2', ["cmake", "--build", r"C:\my dir\b", "-j", "2"]),
        (r'RunUAT -project="C:\O Brien\a.uproject" ""', ["RunUAT", r"-project=C:\O Brien\a.uproject", ""]),
        ("cmake -DX=a;b /t:Clean;Build", ["cmake", "-DX=a;b", "/t:Clean;Build"]),
        ("ctest -R 'a|b c' -DY='x y' \"it's 'so'\"", ["ctest", "-R", "a|b c", "-DY=x y", "it's 'so'"]),
        (r"cmake C:\O'Brien \\host\D'Arcy", ["cmake", r"C:\O'Brien", r"\\host\D'Arcy"]),
    ],
)
def test_arguments_arrive_whole(command, words):
    assert split(command) == words


@given(st.lists(st.text('a \\"\té'), min_size=1))
def test_split_reverses_windows_quoting(words):
    assert split(subprocess.list2cmdline(words)) == words


@pytest.mark.parametrize("command", ["a && b", "a|b", "a; b", "a -x;b", "a -D=1; b", "a > b", "a\nb", "a &b"])
def test_shell_syntax_is_refused(command):
    with pytest.raises(WorkspaceError, match="needs a shell"):
        split(command)


@pytest.mark.parametrize("command", ["", "  ", 'a "b', r'a "C:\dir\"', "a\0"])
def test_malformed_commands_are_refused(command):
    with pytest.raises(DumpcoreError) as refusal:
        split(command)
    assert refusal.value.code == "invalid_request"


def program(path):
    path.parent.mkdir(exist_ok=True)
    path.touch(0o755)
    return path


def allow(command, folder, allowlist=("cmake",)):
    return allowed_command(command, folder, allowlist, lambda path: False)


def test_only_the_installed_program_passes(tmp_path, monkeypatch):
    real, fake = program(tmp_path / "bin" / f"cmake{EXE}"), program(tmp_path / "project" / f"cmake{EXE}")
    monkeypatch.chdir(fake.parent)
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", str(fake.parent), str(real.parent)]))
    for spelling in ("cmake", "CMake.EXE", f'"{real}"'):
        assert allow(f"{spelling} --build .", fake.parent).program == real
    for spelling in ("./cmake", r".\cmake.bat", f'"{fake}"', "python", "cmake.py"):
        with pytest.raises(WorkspaceError):
            allow(spelling, fake.parent)
    with pytest.raises(WorkspaceError, match="starts another program"):
        allow("cmake -E env python", fake.parent)


def test_batch_arguments_cannot_break_out(tmp_path):
    batch = program(tmp_path / "Epic Games" / "RunUAT.bat")
    line = allow(r'RunUAT Build -p="C:\a (b)\\" -x', tmp_path, [str(batch)]).invocation()
    assert line.endswith(rf'cmd.exe" /d /v:off /s /c ""{batch}" Build "-p=C:\a (b)\\" -x"')
    for argument in ('"a&b"', '"a|b"', "%PATH%", r"a\"b", "!x!", "a^b", '"a\nb"', '"a>b"'):
        with pytest.raises(WorkspaceError, match="batch file"):
            allow(f"RunUAT {argument}", tmp_path, [str(batch)])


@pytest.mark.skipif(sys.platform != "win32", reason="needs cmd.exe")
def test_a_batch_file_hands_its_arguments_on_whole(tmp_path):
    batch = program(tmp_path / "Epic Games" / "RunUAT.bat")
    batch.write_text(f'@"{sys.executable}" -c "import sys; print(sys.argv[1:])" %*\n')
    line = allow(r'RunUAT "a b" -p="C:\a (b)\\" -D=a;b', tmp_path, [str(batch)]).invocation()
    output = subprocess.run(line, capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout
    assert output.strip() == repr(["a b", "-p=C:\\a (b)\\", "-D=a;b"])

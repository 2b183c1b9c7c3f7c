import subprocess
import sys
from pkgutil import resolve_name

from dumpcore.cli import COMMANDS


def test_the_help_gives_each_command_its_own_summary():
    done = subprocess.run([sys.executable, "-m", "dumpcore", "--help"], capture_output=True, check=True)
    lines = [line.strip("│| ").split() for line in done.stdout.decode().splitlines()]
    for name, (target, summary) in COMMANDS.items():
        command = resolve_name(f"dumpcore.cli.{target}")
        assert getattr(command, "help", command.__doc__).splitlines()[0] == summary
        assert [name, *summary.split()[:2]] in [line[:3] for line in lines]


def test_a_misspelt_command_is_pointed_out(tmp_path):
    def said(word):
        command = [sys.executable, "-m", "dumpcore", word, "a.dmp"]
        return subprocess.run(command, capture_output=True, cwd=tmp_path, check=False).stderr.decode().strip()

    assert said("analyse") == "dumpcore: analyse does not exist. Did you mean `dumpcore analyze`?"
    assert said("crashes") == "dumpcore: crashes does not exist"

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

"""Folders of dumps made from the fixtures, and the command that triages them."""

import json
import struct
import subprocess
import sys

from tests.truth import FIXTURES

GAME = FIXTURES / "game"
COMMAND = [sys.executable, "-m", "dumpcore"]
TIME_IN_HEADER = 20


def dated(content, time):
    """The same crash at another time, which makes it another dump."""
    return content[:TIME_IN_HEADER] + struct.pack("<I", time) + content[TIME_IN_HEADER + 4 :]


def fill(folder, build=GAME, since=1_790_000_000, **counts):
    """Writes so many dumps of each named crash, a minute apart."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, count in counts.items():
        content = (build / f"{name}.dmp").read_bytes()
        for number in range(count):
            (folder / f"{name}-{number:04}.dmp").write_bytes(dated(content, since + 60 * number))
    return folder


def run(*words, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, words)], capture_output=True, **options)
    assert done.returncode == status, done.stderr.decode()
    return done


def rows(*words, **options):
    return [json.loads(line) for line in run(*words, "--format", "jsonl", **options).stdout.splitlines()]


def survey(*words, **options):
    return json.loads(run(*words, "--format", "json", **options).stdout)

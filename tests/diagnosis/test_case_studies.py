import re
import subprocess
import sys

import pytest

from tests.truth import FIXTURES

PAGE = (FIXTURES.parent / "docs" / "case-studies.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "shown", re.findall(r"(?s)```console\n\$ dumpcore (.*?)```", PAGE), ids=lambda it: it.split()[1]
)
def test_the_output_shown_is_the_real_one(shown):
    arguments, *lines = shown.splitlines()
    command = [sys.executable, "-m", "dumpcore", *arguments.split()]
    printed = subprocess.run(command, cwd=FIXTURES.parent, capture_output=True, text=True, check=True).stdout
    assert [line for line in lines if line not in [*printed.splitlines(), "..."]] == []

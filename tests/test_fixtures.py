"""The fixtures agree with their own labels, and hold nothing of the machine that built them."""

import re

import pytest

from tests.truth import FIXTURES, cases

BLAMED = [case for case in cases() if "function" in case.expected]
HOST_PATH = re.compile(rb"[/\\](?:home|root|tmp|work|usr)[/\\]|Z:\\[a-z]{3}|C:\\users\\")


@pytest.mark.parametrize("case", BLAMED, ids=str)
def test_the_function_to_blame_is_on_the_true_stack(case):
    assert case.expected["function"] in [frame.function for frame in case.crashing_thread.stack_frames]


@pytest.mark.parametrize("case", [case for case in cases() if "what" in case.expected], ids=str)
def test_a_message_is_in_the_dump_only_where_its_label_says(case):
    assert (case.expected["what"].encode() in case.dump.read_bytes()) == case.expected["what_in_dump"]


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("*/")), ids=lambda folder: folder.name)
def test_no_file_holds_a_path_of_the_build_machine(folder):
    # Dropping NULs lets one pattern find UTF-16 too.
    files = (file for file in folder.rglob("*") if file.is_file())
    assert [file.name for file in files if HOST_PATH.search(file.read_bytes().replace(b"\0", b""))] == []

import sys
import threading

import psutil
import pytest

from dumpcore.workspace.process import run

# A child in a new session, and an orphan in a new process group: neither dies with its parent's group.
FAMILY = """
import subprocess, sys, time
sleep = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
print(subprocess.Popen(sleep, start_new_session=True).pid, flush=True)
orphan = f"import subprocess; print(subprocess.Popen({sleep!r}, process_group=0).pid)"
subprocess.run([sys.executable, "-S", "-c", orphan])
print("ready", flush=True)
time.sleep(60)
"""


def python(code, **options):
    return run([sys.executable, "-S", "-c", code], **{"timeout": 60, **options})


def has_ended(pid):
    try:
        process = psutil.Process(pid)
        psutil.wait_procs([process], timeout=0.3)
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_cancelling_ends_the_whole_tree_and_keeps_the_output():
    cancel = threading.Event()
    outcome = python(FAMILY, cancel=cancel, on_line=lambda _, line: line == "ready\n" and cancel.set())
    *pids, last = outcome.stdout.split()
    assert (outcome.exit_code, outcome.timed_out, last) == (None, False, "ready")
    assert [has_ended(int(pid)) for pid in pids] == [True, True]


def test_a_timeout_keeps_an_unfinished_line():
    outcome = python("import os, time; os.write(2, b'so far'); time.sleep(60)", timeout=1.5)
    assert (outcome.exit_code, outcome.timed_out, outcome.stderr) == (None, True, "so far")


def test_long_output_keeps_its_head_and_tail():
    whole = "".join(f"{number}\n" for number in range(20_000))
    outcome = python("for number in range(20_000): print(number)\nraise SystemExit(3)", keep=400)
    assert outcome.exit_code == 3
    assert outcome.stdout == f"{whole[:100]}\n...[truncated {len(whole) - 400} chars]\n{whole[-300:]}"


def test_standard_input_is_empty():
    assert python("import sys; print(repr(sys.stdin.read()))").stdout == "''\n"


def test_a_missing_program_raises(tmp_path):
    with pytest.raises(FileNotFoundError):
        run([str(tmp_path / "absent")], timeout=1)


def test_each_line_is_utf8_or_in_the_console_code_page():
    lines = "주인.cpp\n".encode() + b"caf\x82\n"
    other = b"caf\x82".decode("oem" if sys.platform == "win32" else "utf-8", "replace")
    assert python(f"import os; os.write(1, {lines!r})").stdout == f"주인.cpp\n{other}\n"

"""A process and its descendants, on Linux and macOS."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psutil

assert sys.platform != "win32"


class ProcessTree:
    """A process in a session of its own. A process group is too narrow: Ninja gives each job a new one."""

    def __init__(self, command: Sequence[str] | str, **options: Any) -> None:
        self.process: subprocess.Popen[bytes] = subprocess.Popen(command, start_new_session=True, **options)

    def kill(self) -> None:
        # Members are stopped until no new one turns up, so that none forks or is orphaned unseen.
        stopped: set[psutil.Process] = set()
        while fresh := self._members() - stopped:
            for member in fresh:
                with suppress(psutil.Error):
                    member.suspend()
            stopped |= fresh
        for member in stopped:
            with suppress(psutil.Error):
                member.kill()

    def close(self) -> None:
        """A session holds no resource."""

    def _members(self) -> set[psutil.Process]:
        """The session's processes, orphans included, and their descendants that left it."""
        members: set[psutil.Process] = set()
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getsid(pid) == self.process.pid and (member := psutil.Process(pid)) not in members:
                    members.update([member], member.children(recursive=True))
        return members

"""A process and its descendants, on Windows."""

import ctypes
import subprocess
import sys
from collections.abc import Sequence
from ctypes.wintypes import HANDLE
from typing import Any

import psutil

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_PROCESS_SET_QUOTA_AND_TERMINATE = 0x101

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = HANDLE


class ProcessTree:
    """A process in a job object. It starts suspended, so that it has no child before it is in the job."""

    def __init__(self, command: Sequence[str] | str, **options: Any) -> None:
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW
        self.process: subprocess.Popen[bytes] = subprocess.Popen(command, creationflags=flags, **options)
        self._job = HANDLE(_kernel.CreateJobObjectW(None, None))
        handle = HANDLE(_kernel.OpenProcess(_PROCESS_SET_QUOTA_AND_TERMINATE, False, self.process.pid))
        error = None if _kernel.AssignProcessToJobObject(self._job, handle) else ctypes.get_last_error()
        _kernel.CloseHandle(handle)
        if error is not None:
            self.process.kill()
            self.process.communicate()
            self.close()
            raise ctypes.WinError(error)
        psutil.Process(self.process.pid).resume()

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._job, 1)

    def close(self) -> None:
        _kernel.CloseHandle(self._job)

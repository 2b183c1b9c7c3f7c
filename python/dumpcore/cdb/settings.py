"""Where cdb is, and how long it may take."""

import os
from collections.abc import Iterator
from pathlib import Path

from dumpcore.environment import invalid_setting, whole_number

# An environment variable, and the path below it. The x64 debugger reads dumps of every CPU.
_USUAL_PLACES = (
    ("ProgramFiles(x86)", "Windows Kits/10/Debuggers/x64/cdb.exe"),
    ("ProgramFiles", "Windows Kits/10/Debuggers/x64/cdb.exe"),
    ("ProgramFiles(x86)", "Windows Kits/10/Debuggers/arm64/cdb.exe"),
    ("ProgramFiles(x86)", "Windows Kits/10/Debuggers/x86/cdb.exe"),
    ("LOCALAPPDATA", "Microsoft/WindowsApps/cdbX64.exe"),
    ("LOCALAPPDATA", "Microsoft/WindowsApps/cdbARM64.exe"),
    ("ProgramFiles(x86)", "Windows Kits/8.1/Debuggers/x64/cdb.exe"),
    ("ProgramFiles", "Debugging Tools for Windows (x64)/cdb.exe"),
)


def configured_path() -> Path | None:
    name = "DUMP_MCP_CDB_PATH"
    if not (text := os.environ.get(name, "").strip().strip('"')):
        return None
    if not Path(text).is_absolute():
        raise invalid_setting(name, "must be an absolute path")
    return Path(text)


def timeout_seconds() -> int:
    return whole_number("DUMP_MCP_ANALYZE_TIMEOUT_SECONDS", 180)


def find_cdb() -> Path | None:
    """A configured path is returned even if nothing is there, so that the user hears of it."""
    # The Store's WinDbg is reached through links that `exists` cannot follow.
    return configured_path() or next((path for path in _candidates() if os.path.lexists(path)), None)


def _candidates() -> Iterator[Path]:
    # Not `shutil.which`: on Windows it tries the working folder, which may have come with the dump. The
    # name keeps its suffix everywhere, because `cdb` on Linux is a database tool.
    for folder in os.get_exec_path():
        if (path := Path(folder.strip('"'), "cdb.exe")).is_absolute():
            yield path
    for variable, below in _USUAL_PLACES:
        if root := os.environ.get(variable):
            yield Path(root, below)

"""One run of cdb. Its command line holds no path and no text from the dump, so nothing can be injected."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from dumpcore.cdb.scrub import scrub
from dumpcore.environment import without_secrets
from dumpcore.report import Report
from dumpcore.symbols.folders import Tree
from dumpcore.symbols.wanted import Place
from dumpcore.workspace.process import Outcome, run

_DUMP = "dump.dmp"
_LOG = "cdb.log"
_LONGEST_LOG = 16 << 20
# These would add places to search, extensions to load, or a start-up script.
_WITHHELD = ("_NT_", "DBGHELP_", "DBGENG_", "SRCSRV_")


def run_cdb(
    cdb: Path, source: str | bytes, report: Report, places: Sequence[Place], timeout: int
) -> tuple[Outcome, str]:
    """How cdb ended, and all that it wrote."""
    # cdb runs an `ntsd.ini` that it finds in its working folder, so it gets an empty one.
    with tempfile.TemporaryDirectory(prefix="dumpcore-cdb-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        if isinstance(source, bytes):
            (folder / _DUMP).write_bytes(source)
        else:
            shutil.copyfile(source, folder / _DUMP)
        with (folder / _DUMP).open("r+b") as copy:
            scrub(copy)
        entries = list(dict.fromkeys(_search_path(report, places)))
        options = ["-noshell", "-nosqm", "-sicv", "-lines"]
        if not any("://" in entry or "\\\\" in entry for entry in entries):
            options.append("-netsyms:no")
        outcome = run(
            [str(cdb), *options, "-logou", _LOG, "-c", _commands(report), "-z", _DUMP],
            timeout=timeout,
            folder=folder,
            environment=_environment(entries),
        )
        # On a multibyte code page cdb cuts lines on its standard output; its Unicode log is whole.
        if not (folder / _LOG).exists():
            return outcome, outcome.stdout
        with (folder / _LOG).open(encoding="utf-16-le", errors="replace") as log:
            return outcome, log.read(_LONGEST_LOG).removeprefix("\ufeff")


def _commands(report: Report) -> str:
    # In a hang report the exception belongs to the watchdog.
    if report.exception and report.kind != "hang":
        select = ".ecxr"
    else:
        select = f"~~[0x{report.threads[report.crashing_thread or 0].os_thread_id:x}]s"
    machine = [".effmach x86"] if report.system.wow64 else []
    # Without `.cordll -d`, a .NET dump makes cdb load a DLL from the search path.
    return "; ".join([".cordll -d", select, *machine, "r", "kn 0x100", "lm", "q"])


def _environment(entries: list[str]) -> dict[str, str]:
    environment = {
        name: value
        for name, value in without_secrets().items()
        if not name.upper().startswith(_WITHHELD) and name.upper() != "INIT"
    }
    # An empty symbol path means Microsoft's server, so there is always one entry.
    environment["_NT_SYMBOL_PATH"] = ";".join(entries or ["."])
    # This machine's system DLLs give exact steps when the dump came from the same Windows build.
    root = os.environ.get("SYSTEMROOT")
    system = [str(Path(root, name)) for name in ("System32", "SysWOW64")] if root else []
    environment["_NT_EXECUTABLE_IMAGE_PATH"] = ";".join([*entries, *system] or ["."])
    return environment


def _search_path(report: Report, places: Sequence[Place]) -> Iterator[str]:
    """The folders of the files that dumpcore found, then the places that the user named."""
    used = [module for module in report.modules if module.symbol_status != "unknown"]
    files = [path for module in used for path in (module.symbol_file, module.binary_file) if path]
    names = [module.debug_file for module in used if module.debug_file and not module.symbol_file]
    entries = [("", str(Path(path).parent)) for path in files]
    for place in places:
        if isinstance(place, Tree):
            # cdb does not search in depth.
            entries += [("", str(Path(path).parent)) for name in names for path in place.named(name)[:16]]
        # A store goes without `srv*`, which `-netsyms:no` refuses; cdb knows it by its `pingme.txt`.
        entries.append(("srv*downloads*" if "://" in place.label else "", place.label))
    # A symbol path has no way to quote its separators.
    return (prefix + entry for prefix, entry in entries if ";" not in entry and "*" not in entry)

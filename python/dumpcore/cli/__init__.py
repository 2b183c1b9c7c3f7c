"""The command line."""

import errno
import gc
import io
import os
import sys
lazy from difflib import get_close_matches

lazy from cyclopts import App, CycloptsError

from dumpcore.errors import DumpcoreError
from dumpcore.text import printable

# Each command's module is imported only when that command runs, so the list of commands needs its own words.
COMMANDS: dict[str, tuple[str, str]] = {
    "analyze": ("analyze:analyze", "Say why one program crashed."),
    "graph": ("graph:graph", "Search, show, import and export the debugging graph."),
    "saved-runs": ("triage:saved_runs", "List the runs that `triage --save` has kept."),
    "serve": ("serve:serve", "Serve MCP over standard input and output. The options apply to every dump."),
    "triage": ("triage:triage", "Sort many dumps into buckets, one for each bug."),
    "workbench": ("workbench:workbench", "Try, inspect and replay MCP calls in a browser."),
}
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def main() -> None:
    """Run one command and exit: 0 done, 1 could not do the job, 2 wrong usage, 3 new buckets."""
    # What is imported lives to the end, so the collector need not search it: not now, later or at exit.
    gc.disable()
    about = (
        "Read Windows crash dumps and say why each crashed. `dumpcore PATH...` is `dumpcore triage PATH...`."
    )
    app = App(name="dumpcore", help=about)
    for name, (target, summary) in COMMANDS.items():
        app.command(f"dumpcore.cli.{target}", name=name, help=summary)
    _prepare_output()
    words = sys.argv[1:]
    if words and words[0] not in (*COMMANDS, *app.help_flags, *app.version_flags):
        words.insert(0, "triage")
    if words and words[0] in COMMANDS:
        app[words[0]]  # Imports it.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    try:
        try:
            app(words, exit_on_error=False)
        finally:
            sys.stdout.flush()
    except OSError as error:
        if not _is_closed_pipe(error):
            print(f"dumpcore: {error}", file=sys.stderr)
        # Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except CycloptsError:
        sys.exit(2)
    except DumpcoreError as error:
        # A message can quote the name of a file in a stranger's archive.
        print(f"dumpcore: {printable(error.message)}{_other_reading(sys.argv[1])}", file=sys.stderr)
        sys.exit(1)


def _other_reading(first: str) -> str:
    """A misspelt command is taken for a path to triage."""
    if first in COMMANDS or os.path.lexists(first):
        return ""
    return "".join(
        f". Did you mean `dumpcore {it}`?" for it in get_close_matches(first, [*COMMANDS, "--help"], 1, 0.75)
    )


def _prepare_output() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and isinstance(raw := sys.stdout.buffer, io.RawIOBase):
        # Under PYTHONUNBUFFERED, a write that fills the disk drops its end and reports nothing.
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding, line_buffering=True)
    # On Windows a pipe or file gets the ANSI code page, which lacks most of what paths and sources hold.
    encoding = None if os.environ.get("PYTHONIOENCODING") else "utf-8"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="replace")


def _is_closed_pipe(error: OSError) -> bool:
    """Whether the reader, such as `head`, has had enough. Windows calls that an invalid argument."""
    is_invalid_write = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and is_invalid_write)

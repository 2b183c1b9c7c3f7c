"""`dumpcore analyze`."""

import sys
from typing import Annotated

from cyclopts import Parameter

from dumpcore.cli.options import Common
from dumpcore.errors import DumpError
from dumpcore.intake.discovery import expand
lazy from dumpcore.cli.report_page import show

Flag = Annotated[bool, Parameter(negative=())]


def analyze(
    path: str,
    /,
    *,
    variables: Flag = False,
    json: Flag = False,
    all_threads: Flag = False,
    log: Annotated[list[str] | None, Parameter(negative=())] = None,
    personal_data: Flag = False,
    common: Common | None = None,
) -> None:
    """Say why one program crashed.

    Parameters
    ----------
    path
        A dump, an Unreal crash bundle, or a folder or archive that holds one crash.
    variables
        Add each frame's arguments and locals.
    json
        Print the whole report as JSON.
    all_threads
        Show the other threads' stacks too.
    log
        A log of the run, other than those beside the dump. Repeat it for more.
    personal_data
        Do not hide user names, account and machine ids, and secrets.
    """
    analyzer = (common or Common()).analyzer()
    path, *others = expand(path)
    if others:
        advice = f"name one, such as {path}, or triage them all"
        raise DumpError("several_dumps", f"{len(others) + 1:,} paths match: {advice}")
    logs = [match for pattern in log or () for match in expand(pattern)]
    with analyzer.open(path, log_paths=logs, personal_data=personal_data) as dump:
        if variables:
            dump.add_variables()
        if json:
            sys.stdout.buffer.write(dump.report.model_dump_json(ensure_ascii=True).encode() + b"\n")
        else:
            source = analyzer.sources.excerpt(dump.report) if analyzer.sources else None
            show(dump, source, all_threads=all_threads)

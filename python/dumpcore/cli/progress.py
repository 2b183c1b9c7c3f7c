"""A progress bar on standard error, when that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich import progress as bars
lazy from rich.console import Console

from dumpcore.symbols import Download, SymbolFinder
from dumpcore.text import printable


@contextmanager
def progress(finder: SymbolFinder, *, quiet: bool) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function that takes the dumps done and their total. Symbol downloads get a bar each."""
    if quiet or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[amount]}"),
        bars.TimeRemainingColumn(),
    )
    downloads: dict[tuple[str, str], bars.TaskID] = {}
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        dumps = bar.add_task("Reading dumps", total=None, amount="")

        def show(done: int, total: int | None) -> None:
            bar.update(
                dumps, completed=done, total=total, amount=f"{done:,}" + f" of {total or 0:,}" * bool(total)
            )

        def show_download(download: Download) -> None:
            key = (download.server, download.file)
            if key not in downloads:
                downloads[key] = bar.add_task(printable(download.file), total=download.total, amount="")
            bar.update(downloads[key], completed=download.received, amount=f"{download.received >> 20:,} MiB")
            if download.done:
                bar.remove_task(downloads.pop(key))

        finder.on_download = show_download
        try:
            yield show
        finally:
            finder.on_download = None

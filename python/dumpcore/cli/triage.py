"""`dumpcore triage`, which is also what `dumpcore PATH...` runs, and `dumpcore saved-runs`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from dumpcore.cli.options import Common
from dumpcore.cli.progress import progress
from dumpcore.errors import RequestError
from dumpcore.triage.exports import ROW_FORMATS, RowWriter, write_buckets
from dumpcore.triage.run import Plan, Run
lazy from dumpcore.cli.bucket_table import print_buckets
lazy from dumpcore.graph import Graph
lazy from dumpcore.store import user_store
lazy from dumpcore.triage import saved
lazy from dumpcore.triage.page import write_page
lazy from dumpcore.triage.survey import Survey

_Count = Annotated[int | None, Parameter(validator=validators.Number(gt=0))]
_NEW_BUCKETS = 3
_MANY_BUCKETS = 200


def triage(
    path: str,
    /,
    *more_paths: str,
    format: Literal["table", "json", "jsonl", "csv"] = "table",
    html: Path | None = None,
    save: str | None = None,
    baseline: str | None = None,
    sessions: _Count = None,
    jobs: _Count = None,
    cluster: str | None = None,
    common: Common | None = None,
) -> None:
    """Sort many dumps into buckets, one for each bug.

    Parameters
    ----------
    path
        A dump, a folder, a zip or gzip file, or a URL such as s3://bucket/crashes.
    more_paths
        More of them.
    format
        table and json list the buckets; jsonl and csv give one row for each input.
    html
        Also write one page, which needs no network, to this file.
    save
        Keep the run under this name. Saving to it again reads only what has changed.
    baseline
        Compare with the run saved under this name. Exit status 3 means new buckets.
    sessions
        How many times the program ran, to compare crash rates in place of shares.
    jobs
        How many dumps to read at once. Default: one for each core.
    cluster
        Read the dumps on the Dask cluster whose scheduler is at this address.
    """
    common = common or Common()
    if html and (html.is_dir() or not html.parent.is_dir()):
        raise RequestError("invalid_request", f"--html needs a file in a folder that exists, not {html}")
    plan = Plan([path, *more_paths], common.symbols, jobs, save, baseline, sessions, cluster)
    by_row = format in ROW_FORMATS
    wants_buckets = not by_row or html is not None or baseline is not None
    analyzer = common.analyzer()
    run = Run(analyzer, plan, buckets=wants_buckets)
    rows = RowWriter(format, sys.stdout.buffer, hold=baseline is not None) if by_row else None

    quiet = by_row and sys.stdout.isatty()
    with progress(analyzer.finder, quiet=quiet) as show, closing(run.outcomes()) as batches:
        for batch in batches:
            if rows:
                rows.write(batch)
            show(run.done, run.total)
    if run.saving:
        recalled = f", of which {run.saving.recalled:,} were unchanged" if run.saving.recalled else ""
        print(f"Saved {run.done:,} inputs as {run.saving.name}{recalled}.", file=sys.stderr)
    if by_row and run.unreadable:
        print(f"{run.unreadable:,} of {run.done:,} inputs could not be read.", file=sys.stderr)
    if wants_buckets:
        survey = run.survey(Graph())
        if rows:
            rows.release(survey.standings)
        _present(survey, format, html)
        if survey.has_new_buckets:
            sys.exit(_NEW_BUCKETS)


def _present(survey: Survey, form: str, html: Path | None) -> None:
    if (html or form == "json") and len(survey.buckets) > _MANY_BUCKETS:
        print(f"Diagnosing a sample from each of {len(survey.buckets):,} buckets.", file=sys.stderr)
    try:
        if html:
            write_page(survey, html)
        if form == "json":
            write_buckets(survey, sys.stdout.buffer)
        elif form == "table":
            print_buckets(survey)
    finally:
        survey.save_verdicts()
    for warning in survey.totals()["warnings"]:
        print(f"dumpcore: warning: {warning}", file=sys.stderr)


def saved_runs(*, delete: str | None = None) -> None:
    """List the runs that `triage --save` has kept.

    Parameters
    ----------
    delete
        Delete the run of this name instead. Its buckets then count as never seen.
    """
    store = user_store()
    if delete is not None:
        saved.delete_run(store, delete)
        return
    for run in saved.saved_runs(store):
        state = "" if run.is_complete else ", interrupted"
        print(f"{run.name}\t{run.saved_at[:19]}Z\t{saved.count_inputs(store, run):,} inputs{state}")

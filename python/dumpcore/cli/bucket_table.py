"""A triage's buckets, for a person at a terminal."""

import sys

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dumpcore.text import counted, printable
from dumpcore.triage.compare import ALARMING
from dumpcore.triage.survey import Json, Survey
from dumpcore.triage.wording import earlier_text, excess_text, percent

_BUCKETS = 50
_ALARMING_BUCKETS = 500
_NOTES = 5
_PIPED_WIDTH = 180
_STYLES = {"new": "bold red", "regressed": "bold red", "rising": "yellow", "unknown": "cyan", "gone": "green"}


def print_buckets(survey: Survey) -> None:
    console = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH, highlight=False)

    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style), soft_wrap=True)

    totals = survey.totals()
    alarming = sum(survey.status(bucket) in ALARMING for bucket in survey.buckets[:_ALARMING_BUCKETS])
    shown = survey.buckets[: max(_BUCKETS, alarming)]
    if shown:
        console.print(_table([survey.describe(bucket) for bucket in shown], survey.baseline is not None))
    if hidden := len(survey.buckets) - len(shown):
        say(f"{counted(hidden, 'more bucket')}: see --html or --format json.", "dim")
    say(
        f"{counted(totals['inputs'], 'input')}: {counted(totals['dumps'], 'dump')} in "
        f"{counted(totals['bucket_count'], 'bucket')}, {counted(totals['duplicates'], 'duplicate')}, "
        f"{totals['unreadable']:,} unreadable.",
        "bold",
    )
    if statuses := totals["statuses"]:
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items() if count)
        say(f"Against {totals['baseline']}: {counts}.", "bold")

    missing = survey.missing_symbols()
    if missing:
        say("Symbols are missing; name their folder with --symbols:", "yellow")
    for each in missing[:_NOTES]:
        wanted = f"{each['debug_file'] or each['module']} {each['debug_id'] or ''}".rstrip()
        say(f"  {wanted}, for {counted(each['dumps'], 'dump')}")
    if missing[_NOTES:]:
        say(f"  and {len(missing) - _NOTES:,} more")
    if totals["unreadable"]:
        say("Unreadable:", "yellow")
    for each in survey.errors()[:_NOTES]:
        say(f"  {each['path']}: {each['message']}")
    if totals["unreadable"] > _NOTES:
        say(f"  and {totals['unreadable'] - _NOTES:,} more: see --format csv.")


def _table(buckets: list[Json], compared: bool) -> Table:
    table = Table(box=box.HORIZONTALS, show_edge=False, show_lines=True, pad_edge=False, border_style="dim")
    if compared:
        table.add_column("Status", no_wrap=True)
    table.add_column("Dumps", justify="right", no_wrap=True)
    table.add_column("Crash", overflow="fold")
    table.add_column("Seen", no_wrap=True)
    for bucket in buckets:
        status = [Text(bucket["status"], _STYLES.get(bucket["status"], ""))] if compared else []
        count = Text.assemble(f"{bucket['count']:,}\n", (percent(bucket["share"]), "dim"))
        days = dict.fromkeys(time[:10] for time in (bucket["first_seen"], bucket["last_seen"]) if time)
        seen = Text("\n".join([*days, counted(len(bucket["builds"]), "build")]), "dim")
        table.add_row(*status, count, _crash(bucket), seen)
    return table


def _crash(bucket: Json) -> Text:
    lines = [(bucket["signature"], "bold"), (bucket["verdict"], "")]
    if bucket["over_represented"]:
        lines.append((f"Over-represented: {excess_text(bucket['over_represented'][0])}", "yellow"))
    if bucket["status"] in ("rising", "unknown"):
        lines.append((bucket["status_reason"], "cyan"))
    if bucket["status"] in ALARMING and (nearest := bucket["nearest_in_baseline"]):
        lines.append((f"Nearest before: {nearest['signature']} ({nearest['similarity']:.0%} alike)", "cyan"))
    for problem in bucket["earlier_problems"][:1]:
        lines.append((earlier_text(problem), "red" if problem.get("regression") else "green"))
    lines.append((bucket["sample"]["path"], "dim"))
    return Text("\n").join(Text(printable(text), style) for text, style in lines if text)

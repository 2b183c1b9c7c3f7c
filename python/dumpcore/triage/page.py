"""One HTML page of a run, which needs no network and no other file."""

import base64
import hashlib
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

import jinja2

from dumpcore.errors import RequestError
from dumpcore.files import write_whole
from dumpcore.text import counted
from dumpcore.triage.buckets import Bucket
from dumpcore.triage.survey import Json, Survey
from dumpcore.triage.timeline import Timeline
from dumpcore.triage.wording import earlier_text, excess_text, percent

_TEMPLATES = Path(__file__).parent / "templates"
_BUCKETS = 5000
_COLOURED = 5
_LISTED = 100


def write_page(survey: Survey, path: Path) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "counted": counted,
        "earlier": earlier_text,
        "excess": excess_text,
        "number": "{:,}".format,
        "percent": percent,
        "moment": lambda time: time[:16].replace("T", " ") if time else "unknown",
        "file_name": lambda file: PureWindowsPath(file).name,
    }
    current = survey.tally.ranked()
    timeline = Timeline(current)
    colours = {bucket.id: number for number, bucket in enumerate(current[:_COLOURED])}

    def describe(bucket: Bucket) -> Json:
        described = survey.describe(bucket)
        trend = timeline.counts([bucket]) if survey.is_current(bucket) else []
        colour = colours.get(bucket.id, "rest")
        return described | {"trend": _trend(trend), "colour": colour, "source": survey.source(bucket)}

    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    text = environment.get_template("page.html").render(
        totals=survey.totals(),
        written=datetime.now(UTC).isoformat(),
        buckets=map(describe, survey.buckets[:_BUCKETS]),
        left_out=max(len(survey.buckets) - _BUCKETS, 0),
        largest=current[0].count if current else 1,
        chart=_chart(timeline, current),
        builds=_builds(current),
        missing=survey.missing_symbols(),
        errors=survey.errors(),
        listed=_LISTED,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    try:
        write_whole(path, text.encode(errors="replace"))
    except OSError as error:
        raise RequestError("file_unwritable", f"cannot write {path}: {error.strerror}") from error


def _trend(counts: list[int]) -> Json:
    """A bucket's own bars, as one SVG path in a box 10 high."""
    tallest = max(counts, default=0)
    bars = (f"M{at}.5 10v-{max(10 * count / tallest, 1):.1f}" for at, count in enumerate(counts) if count)
    return {"path": "".join(bars), "width": len(counts)}


def _chart(timeline: Timeline, buckets: list[Bucket]) -> Json | None:
    if not timeline.length:
        return None
    series = [(number, each.signature.text, [each]) for number, each in enumerate(buckets[:_COLOURED])]
    rest = [("rest", counted(len(buckets) - _COLOURED, "other bucket"), buckets[_COLOURED:])]
    layers = [*series, *rest] if buckets[_COLOURED:] else [*series]
    columns = list(zip(*(timeline.counts(members) for _, _, members in layers), strict=True))
    return {
        "unit": timeline.unit,
        "layers": [{"colour": colour, "label": label} for colour, label, _ in layers],
        "bars": [{"label": timeline.label(at), "counts": counts} for at, counts in enumerate(columns)],
        "tallest": max(map(sum, columns)),
    }


def _builds(buckets: list[Bucket]) -> list[Json]:
    dumps, bucket_counts = Counter[str](), Counter[str]()
    last_seen: defaultdict[str, str] = defaultdict(str)
    for bucket in buckets:
        builds = [member.build or "unknown" for member in bucket.members]
        dumps.update(builds)
        bucket_counts.update(set(builds))
        for build, member in zip(builds, bucket.members, strict=True):
            last_seen[build] = max(last_seen[build], member.captured_at or "")
    return [
        {"id": build, "dumps": count, "buckets": bucket_counts[build], "last_seen": last_seen[build]}
        for build, count in dumps.most_common()
    ]

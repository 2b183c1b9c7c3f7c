"""Each bucket's diagnosis: made from its best sample when it is first asked for, and saved with the run."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypedDict

from dumpcore.errors import DumpcoreError, DumpError, SourceError, StoreError
from dumpcore.graph.crash import Crash
from dumpcore.store import Store
from dumpcore.triage.buckets import Bucket, Member
from dumpcore.triage.saved import stored_path
lazy from dumpcore.analyzer import Analyzer
lazy from dumpcore.cdb import CdbMode
lazy from dumpcore.report import Report
lazy from dumpcore.sources.tree import SourceContext

_FRAMES = 40
_SOURCE_LINES = 5
_LATEST_BUILDS = 8
_AT_A_TIME = 500
_KEEP = "INSERT OR REPLACE INTO run_verdicts SELECT id, ?, ?, ? FROM runs WHERE name = ?"
_FIND = "SELECT verdict FROM run_verdicts JOIN runs ON id = run WHERE name = ? AND path = ? AND dump_id = ?"


class Verdict(TypedDict):
    """A sample's `Finding`s, the top of its stack, and its `crash` as the debugging graph knows crashes.

    A `problem` says why the sample could not be read again.
    """

    findings: list[dict[str, Any]]
    stack_frames: list[dict[str, Any]]
    crash: dict[str, Any] | None
    problem: str | None


class Verdicts:
    """The verdicts of one run, which is saved under the name `run`, or not at all."""

    def __init__(self, analyzer: Analyzer, store: Store, run: str | None) -> None:
        self._analyzer = analyzer
        self._store = store
        self._run = run
        self._with_cdb: dict[str, Verdict] = {}
        self._unsaved: list[tuple[str, str, str, str]] = []

    def of(self, bucket: Bucket) -> Verdict:
        """cdb takes seconds, so it runs only when it is forced, and then once for a bucket."""
        if self._analyzer.fallback.mode != "always":
            return (self._saved(bucket.sample) if self._run else None) or self._reach(bucket, "never")
        if bucket.id not in self._with_cdb:
            self._with_cdb[bucket.id] = self._reach(bucket, "always")
        return self._with_cdb[bucket.id]

    def source(self, bucket: Bucket) -> SourceContext | None:
        """The lines around the blamed frame, as they are now. They are never saved."""
        if self._analyzer.sources and bucket.blamed is not None:
            with suppress(DumpError, SourceError):
                report = self._report(bucket.sample, "never")
                for frame in report.stack_frames[bucket.blamed :][:1]:
                    return self._analyzer.sources.context(report, frame, _SOURCE_LINES, _SOURCE_LINES)
        return None

    def sightings(self, bucket: Bucket) -> Iterator[Crash]:
        """The bucket's crash in each of the builds that had it last."""
        by_time = sorted(bucket.members, key=lambda member: member.captured_at or "")
        latest = {member.build: member for member in by_time}.values()
        for member in sorted(latest, key=lambda member: member.captured_at or "")[-_LATEST_BUILDS:]:
            with suppress(DumpError):
                yield Crash.of(self._report(member, "never"))

    def save(self) -> None:
        """Keep the new verdicts, so that an unchanged rerun opens no dump."""
        unsaved, self._unsaved = self._unsaved, []
        if unsaved:
            with suppress(StoreError), self._store.write() as db:
                db.executemany(_KEEP, unsaved)

    def _report(self, member: Member, cdb: CdbMode) -> Report:
        report = self._analyzer.analyze(member.path, cdb=cdb)
        if report.dump_id != member.dump_id:
            raise DumpError("file_not_found", f"{member.path} now holds another dump")
        return report

    def _reach(self, bucket: Bucket, cdb: CdbMode) -> Verdict:
        sample = bucket.sample
        try:
            report = self._report(sample, cdb)
        except DumpcoreError as error:
            return Verdict(findings=[], stack_frames=[], crash=None, problem=f"No verdict: {error}")
        except Exception as error:  # One strange sample must not cost the whole run its answer.
            problem = f"No verdict: dumpcore failed on the sample ({error!r})."
            return Verdict(findings=[], stack_frames=[], crash=None, problem=problem)
        verdict = Verdict(
            findings=[finding.model_dump(mode="json") for finding in report.findings],
            stack_frames=[
                frame.model_dump(exclude_none=True, exclude={"local_file"})
                for frame in report.stack_frames[:_FRAMES]
            ],
            crash=Crash.of(report).as_json(),
            problem=None,
        )
        # A verdict reached with fewer symbols than the saved row had is not worth keeping.
        if self._run and report.signature == bucket.signature.text:
            self._unsaved.append((stored_path(sample.path), sample.dump_id, json.dumps(verdict), self._run))
            if len(self._unsaved) >= _AT_A_TIME:
                self.save()
        return verdict

    def _saved(self, sample: Member) -> Verdict | None:
        with self._store.read() as db:
            row = db.execute(_FIND, [self._run, stored_path(sample.path), sample.dump_id]).fetchone()
        return json.loads(row[0]) if row else None

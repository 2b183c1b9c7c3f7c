"""Each bucket's diagnosis: made from its best sample when it is first asked for, and saved with the run."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypedDict

from dumpcore.errors import DumpcoreError, StoreError
from dumpcore.store import Store
from dumpcore.triage.buckets import Bucket, Member
from dumpcore.triage.saved import stored_path

if TYPE_CHECKING:
    from dumpcore.analyzer import Analyzer

_FRAMES = 40
_AT_A_TIME = 500
_THE_INPUT = "run = (SELECT id FROM runs WHERE name = ?) AND path = ? AND dump_id = ?"


class Verdict(TypedDict):
    """A sample's `Finding`s and the top of its stack. A `problem` says why it could not be read again."""

    findings: list[dict[str, Any]]
    stack_frames: list[dict[str, Any]]
    problem: str | None


class Verdicts:
    """The verdicts of one run, which is saved under the name `run`, or not at all."""

    def __init__(self, analyzer: Analyzer, store: Store, run: str | None) -> None:
        self._analyzer = analyzer
        self._store = store
        self._run = run
        self._unsaved: list[tuple[str, str, str, str]] = []

    def of(self, bucket: Bucket) -> Verdict:
        sample, forced = bucket.sample, self._analyzer.cdb == "always"
        if self._run and not forced and (verdict := self._saved(sample)):
            return verdict
        try:
            report = self._analyzer.analyze(sample.path)
        except DumpcoreError as error:
            return Verdict(findings=[], stack_frames=[], problem=f"The sample cannot be read: {error}")
        if report.dump_id != sample.dump_id:
            return Verdict(findings=[], stack_frames=[], problem="The sample's file has been replaced.")
        verdict = Verdict(
            findings=[finding.model_dump(mode="json") for finding in report.findings],
            stack_frames=[
                frame.model_dump(exclude_none=True, exclude={"local_file"})
                for frame in report.stack_frames[:_FRAMES]
            ],
            problem=None,
        )
        # A verdict reached with fewer symbols than the saved row had is not worth keeping.
        if self._run and report.signature == bucket.signature.text:
            self._unsaved.append((json.dumps(verdict), self._run, stored_path(sample.path), sample.dump_id))
            if len(self._unsaved) >= _AT_A_TIME:
                self.save()
        return verdict

    def save(self) -> None:
        """Keep the new verdicts, so that an unchanged rerun opens no dump."""
        unsaved, self._unsaved = self._unsaved, []
        if unsaved:
            with suppress(StoreError), self._store.write() as db:
                db.executemany(f"UPDATE run_inputs SET verdict = ? WHERE {_THE_INPUT}", unsaved)

    def _saved(self, sample: Member) -> Verdict | None:
        with self._store.read() as db:
            query = f"SELECT verdict FROM run_inputs WHERE {_THE_INPUT} AND verdict IS NOT NULL"
            row = db.execute(query, [self._run, stored_path(sample.path), sample.dump_id]).fetchone()
        return json.loads(row[0]) if row else None

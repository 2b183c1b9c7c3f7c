"""Groups outcomes by signature, and keeps the counts that must add up to the input."""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from dumpcore.triage.entries import Entry, Failure, Outcome, Stack, StackModule
from dumpcore.triage.vocabulary import Vocabulary

_LISTED_FAILURES = 1000


class Member(NamedTuple):
    """One distinct dump of a bucket. Its `traits` are in the tally's `vocabulary`."""

    dump_id: str
    path: str
    build: str | None
    captured_at: str | None
    machine: str | None
    traits: int


class Bucket:
    """The dumps of one signature. It keeps no frames, so that a run with no two alike stays small."""

    __slots__ = ("_merit", "anchors", "blamed", "broad", "kind", "members", "names", "sample", "signature")

    def __init__(self, stack: Stack, first: Member) -> None:
        self.members: list[Member] = []
        self.anchors: tuple[str | None, ...] = ()
        self.broad: tuple[str, ...] = ()
        self.take_sample(stack, first)

    @property
    def id(self) -> str:
        """A short name that is the same in every run."""
        return hashlib.sha256(self.signature.text.encode()).hexdigest()[:12]

    @property
    def count(self) -> int:
        return len(self.members)

    def add(self, stack: Stack, member: Member) -> None:
        self.members.append(member)
        if stack.signature.anchor not in self.anchors and len(self.anchors) < 64:
            self.anchors += (stack.signature.anchor,)
        if stack.signature.broad and stack.signature.broad not in self.broad:
            self.broad += (stack.signature.broad,)
        if (stack.merit, member.captured_at or "") > self._merit:
            self.take_sample(stack, member)

    def take_sample(self, stack: Stack, member: Member) -> None:
        """The best sample has the best symbols and the surest stack, and is then the latest."""
        self._merit = (stack.merit, member.captured_at or "")
        self.sample = member
        self.signature = stack.signature
        self.kind = stack.kind
        self.blamed = stack.blamed
        self.names = stack.names


class Tally:
    """Every input is one of three: a distinct dump in a bucket, a duplicate of one, or unreadable."""

    def __init__(self) -> None:
        self.buckets: dict[str, Bucket] = {}
        self.duplicates = 0
        self.unreadable = 0
        self.failures: list[Failure] = []
        self.lacking = Counter[StackModule]()
        self.vocabulary = Vocabulary()
        self._dump_ids: set[str] = set()

    @property
    def dumps(self) -> int:
        return len(self._dump_ids)

    @property
    def inputs(self) -> int:
        return self.dumps + self.duplicates + self.unreadable

    def add(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            if isinstance(outcome, Failure):
                self.unreadable += 1
                if len(self.failures) < _LISTED_FAILURES:
                    self.failures.append(outcome)
            elif outcome.dump_id in self._dump_ids:
                self.duplicates += 1
            else:
                self._add(outcome)

    def ranked(self) -> list[Bucket]:
        """The buckets, largest first."""
        return sorted(self.buckets.values(), key=lambda bucket: (-bucket.count, bucket.signature.text))

    def _add(self, entry: Entry) -> None:
        crash, stack, dump_id, _, _, build, captured_at, machine, traits, _ = entry
        self._dump_ids.add(dump_id)
        build = build and sys.intern(build)
        member = Member(dump_id, crash.path, build, captured_at, machine, self.vocabulary.encode(traits))
        if (bucket := self.buckets.get(stack.signature.text)) is None:
            bucket = self.buckets[stack.signature.text] = Bucket(stack, member)
        bucket.add(stack, member)
        for module in stack.lacking:
            self.lacking[module] += 1

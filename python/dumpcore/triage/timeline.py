"""When a run's crashes happened, counted in steps of a round length."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from dumpcore.triage.buckets import Bucket

_HOUR = 3600
_DAY = 24 * _HOUR
_STEPS = {
    "minute": 60,
    "10 minutes": 600,
    "hour": _HOUR,
    "6 hours": 6 * _HOUR,
    "day": _DAY,
    "week": 7 * _DAY,
    "4 weeks": 28 * _DAY,
    "quarter": 91 * _DAY,
    "2 years": 730 * _DAY,
}
_MOST_BARS = 96
_FEWEST_BARS = 12


class Timeline:
    """The bars span all but the outermost 0.5% of dumps at each end: some machines' clocks are years out."""

    def __init__(self, buckets: Iterable[Bucket]) -> None:
        times = sorted(time for bucket in buckets for time in _times(bucket))
        margin = len(times) // 200
        first, last = (times[margin], times[-1 - margin]) if times else (0, 0)
        self.unit, self._step = next(pair for pair in _STEPS.items() if (last - first) / pair[1] < _MOST_BARS)
        self._first = first // self._step
        self.length = max(last // self._step - self._first + 1, _FEWEST_BARS) if times else 0

    def counts(self, buckets: Sequence[Bucket]) -> list[int]:
        bars = Counter(time // self._step - self._first for bucket in buckets for time in _times(bucket))
        return [bars[index] for index in range(self.length)]

    def label(self, index: int) -> str:
        start = datetime.fromtimestamp((self._first + index) * self._step, UTC)
        return start.strftime("%Y-%m-%d" if self._step >= _DAY else "%Y-%m-%d %H:%M")


def _times(bucket: Bucket) -> list[int]:
    dated = (member.captured_at for member in bucket.members if member.captured_at)
    return [int(datetime.fromisoformat(time).timestamp()) for time in dated]

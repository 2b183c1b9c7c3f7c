"""One input's line in a triage."""

from dumpcore.report.base import Model
from dumpcore.report.crash import CrashException, Kind
from dumpcore.report.stack import Frame


class RowError(Model):
    """Why an input could not be read."""

    code: str
    message: str


class TriageRow(Model):
    """One input file. `build` is the main module's debug id; `stack_frames` are the relevant thread's."""

    path: str
    ok: bool
    error: RowError | None = None
    dump_id: str | None = None
    kind: Kind | None = None
    signature: str | None = None
    build: str | None = None
    captured_at: str | None = None
    exception: CrashException | None = None
    stack_frames: list[Frame] = []
    bucket_status: str | None = None

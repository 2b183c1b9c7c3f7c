"""The tools that sort many dumps into buckets."""

import threading
import uuid
from collections import OrderedDict
from contextlib import closing
from typing import Annotated, Any, NamedTuple

import anyio
import anyio.from_thread
import anyio.to_thread
from mcp.server.elicitation import ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from pydantic import Field

from dumpcore.blame.rules import active_rules
from dumpcore.errors import RequestError
from dumpcore.intake.crash import absolute, is_url
from dumpcore.server.arguments import Limit, Offset, SourceRoot
from dumpcore.server.budget import Answer, clip, fit, page, shorten
from dumpcore.server.consent import Approval
from dumpcore.server.core import READS, RECORDS, Server
from dumpcore.server.paths import existing, given_root, given_symbols
from dumpcore.server.registry import Options
from dumpcore.server.remotes import remotes_in
from dumpcore.store import user_store
from dumpcore.triage.buckets import Bucket, Member
from dumpcore.triage.compare import ALARMING
from dumpcore.triage.entries import shown
from dumpcore.triage.run import Plan, Run
from dumpcore.triage.saved import SavedRun, find_run, load_baseline, load_tally
from dumpcore.triage.survey import Survey

Paths = Annotated[
    list[str], Field(min_length=1, description="Absolute folders, dumps or zips, or s3:// URLs.")
]
Symbols = Annotated[list[str] | None, Field(description="Build folders, symbol stores or servers.")]
Save = Annotated[str | None, Field(description="Keep the run under this name; reuse it to resume.")]
Baseline = Annotated[str | None, Field(description="A saved run to compare with, to find what is new.")]
RunName = Annotated[str, Field(description="From triage_dumps, or a saved run's name.")]
BucketId = Annotated[str | None, Field(description="Explain this bucket and list its dumps.")]

_KEPT_RUNS = 4
_UNSAVED = "unsaved-"
_IN_A_LIST = ("id", "signature", "status", "count", "first_seen", "last_seen", "needs_symbols", "verdict")


class _Result(NamedTuple):
    run: str
    survey: Survey
    options: Options
    saved: SavedRun | None


async def _to_triage(paths: list[str], symbols: list[str] | None, source_root: str | None) -> set[str]:
    return remotes_in([*paths, source_root], symbols or ())


def register(server: Server) -> None:
    results = _Results(server)

    async def ask(
        ctx: Context[Any, Any], remotes: Annotated[set[str], Resolve(_to_triage)]
    ) -> Elicit[Approval] | Approval:
        return server.remotes.ask(ctx, remotes)

    @server.answers(RECORDS)
    async def triage_dumps(
        *,
        paths: Paths,
        symbols: Symbols = None,
        source_root: SourceRoot = None,
        save: Save = None,
        baseline: Baseline = None,
        ctx: Context[Any, Any],
        remotes: Annotated[set[str], Resolve(_to_triage)],
        approval: Annotated[ElicitationResult[Approval], Resolve(ask)],
    ) -> Answer:
        """Sort many dumps into one bucket per bug, each with a count, a verdict and a sample's dump_id."""
        server.remotes.admit(approval, remotes)

        def work() -> Answer:
            places = [
                each if is_url(each) else existing("paths", each, "invalid_path", "file or folder")
                for each in paths
            ]
            root = str(given_root(source_root)) if source_root else None
            options = Options(symbols=sum(map(given_symbols, symbols or ()), ()), source_root=root)
            analyzer = server.dumps.analyzer(server.registry.with_defaults(options))
            run = Run(analyzer, Plan(places, options.symbols, save=save or None, baseline=baseline or None))
            with closing(run.outcomes()) as batches:
                for _ in batches:
                    anyio.from_thread.check_cancelled()
                    anyio.from_thread.run(ctx.report_progress, run.done, run.total)
            return _list(server, results.keep(run.survey(server.graph), options), 0, None)

        return await anyio.to_thread.run_sync(work)

    @server.answers(READS)
    def get_buckets(
        run: RunName,
        bucket_id: BucketId = None,
        baseline: Baseline = None,
        offset: Offset = 0,
        limit: Limit = None,
    ) -> Answer:
        """A triage's buckets, new ones first, then by size. Or one bucket in full."""
        result = results.find(run.strip(), baseline)
        if not bucket_id:
            return _list(server, result, offset, limit)
        for bucket in result.survey.buckets:
            if bucket.id == bucket_id.strip().lower():
                return _explain(server, result, bucket, offset, limit)
        raise RequestError(
            "invalid_request", "This run has no such bucket. Leave out bucket_id to list them."
        )


class _Results:
    """The latest runs. A saved one is read from the store when it is not here, or has been saved again."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._lock = threading.Lock()
        self._kept: OrderedDict[str, _Result] = OrderedDict()

    def keep(self, survey: Survey, options: Options, run: str | None = None) -> _Result:
        saved = find_run(user_store(), survey.name) if survey.name else None
        run = saved.name if saved else run or _UNSAVED + uuid.uuid4().hex[:8]
        with self._lock:
            self._kept.pop(run, None)
            result = self._kept[run] = _Result(run, survey, options, saved)
            if len(self._kept) > _KEPT_RUNS:
                self._kept.popitem(last=False)
        return result

    def find(self, run: str, baseline: str | None) -> _Result:
        store, rules = user_store(), active_rules()
        result = self._kept.get(run)
        if result is None or result.saved:
            saved = find_run(store, run)
            result = self._kept.get(saved.name)
            if result is None or result.saved != saved:
                options = Options(symbols=tuple(saved.symbol_folders()))
                analyzer = self._server.dumps.analyzer(self._server.registry.with_defaults(options))
                tally = load_tally(store, saved, rules)
                result = self.keep(
                    Survey(analyzer, self._server.graph, tally, saved.name, saved.sessions, None), options
                )
        old = result.survey
        if baseline and baseline != (old.baseline and old.baseline.name):
            before = load_baseline(store, baseline, rules, old.name)
            survey = Survey(old.analyzer, old.graph, old.tally, old.name, old.sessions, before)
            return self.keep(survey, result.options, result.run)
        return result


def _list(server: Server, result: _Result, offset: int, limit: int | None) -> Answer:
    survey = result.survey
    answer = _present(survey.totals()) | {"run": result.run}
    if not offset:
        errors = [each | {"path": clip(each["path"])} for each in survey.errors()[:3]]
        answer |= _present({"missing_symbols": survey.missing_symbols()[:5], "errors": errors})

    def show(bucket: Bucket) -> Answer:
        full = survey.describe(bucket)
        nearest = full["nearest_in_baseline"] if full["status"] in ALARMING else None
        more = {
            "dump_id": bucket.sample.dump_id,
            "nearest_in_baseline": shorten(nearest),
            "earlier_problems": shorten(full["earlier_problems"][:1]),
        }
        return _present({key: full[key] for key in _IN_A_LIST} | more)

    answer = page(answer, "buckets", survey.buckets, offset, limit, show)
    listed = survey.buckets[offset : offset + len(answer["buckets"])]
    _hand_out(server, result, [bucket.sample for bucket in listed])
    return answer


def _explain(server: Server, result: _Result, bucket: Bucket, offset: int, limit: int | None) -> Answer:
    answer: Answer = {"run": result.run, "id": bucket.id}
    if not offset:
        full = result.survey.describe(bucket)
        full["builds"] = dict(fit(list(full["builds"].items()), 400))
        full["findings"] = fit(full["findings"], 1200, shorten)
        full["earlier_problems"] = fit(full["earlier_problems"], 800, shorten)
        full["relatives"] = shorten(full["relatives"])
        full["stack_frames"] = fit(full["stack_frames"], 1200, _frame_text)
        full["grouped_because"] = fit(full["grouped_because"], 700, clip)
        answer |= _present(full)

    def show(member: Member) -> Answer:
        return {"dump_id": member.dump_id, "path": clip(shown(member.path)), "at": member.captured_at}

    answer = page(answer, "dumps", bucket.members, offset, limit, show)
    _hand_out(server, result, [bucket.sample, *bucket.members[offset : offset + len(answer["dumps"])]])
    return answer


def _hand_out(server: Server, result: _Result, members: list[Member]) -> None:
    """Makes these dumps' ids work in the other tools."""
    server.registry.add([(each.dump_id, shown(absolute(each.path))) for each in members], result.options)
    result.survey.save_verdicts()


def _frame_text(frame: Answer) -> str:
    name = (
        frame.get("function") or f"{frame.get('module', '')}+{frame.get('module_offset', frame['address'])}"
    )
    return clip(f"{name} at {frame['file']}:{frame.get('line')}" if "file" in frame else name)


def _present(fields: Answer) -> Answer:
    """The fields that say something, with long texts cut."""
    return {
        key: clip(value, 500) if isinstance(value, str) else value
        for key, value in fields.items()
        if value is not None and value is not False and value != []
    }

"""The tool that says who waits for whom."""

from dumpcore.server.arguments import DumpId, Offset
from dumpcore.server.budget import Answer, clip, fit, page
from dumpcore.server.core import READS, Server
from dumpcore.server.shapes import present
lazy from dumpcore.diagnosis.waits.models import Wait

_KINDS = ("deadlock", "hang")
_PATHS_BUDGET = 1200
_LISTED_THREADS = 64


def register(server: Server) -> None:
    @server.answers(READS)
    def get_wait_chains(dump_id: DumpId, offset: Offset = 0) -> Answer:
        """For a hang or deadlock: threads grouped by stack, what each waits for, its owner where the dump
        holds it, and the cycles. In a chain or cycle, each thread waits for the next."""
        with server.dumps.open(dump_id) as dump:
            report, found = dump.report, dump.wait_chains()

        def show(wait: Wait) -> Answer:
            names = dict.fromkeys(filter(None, (report.threads[it].name for it in wait.thread_ids)))
            fields = wait.model_dump() | {"thread_ids": wait.thread_ids[:_LISTED_THREADS]}
            given = {key: it for key, it in fields.items() if it not in (None, []) and it is not False}
            shown = {key: clip(it) if isinstance(it, str) else it for key, it in given.items()}
            more = max(len(wait.thread_ids) - _LISTED_THREADS, 0)
            return {**shown, **present(thread_names=fit(list(names), 120, clip), omitted_threads=more)}

        answer = {
            "dump_id": report.dump_id,
            "verdict": next((clip(it.summary, 600) for it in report.findings if it.kind in _KINDS), None),
            "cycles": fit(found.cycles, _PATHS_BUDGET),
            "chains": fit(found.chains, _PATHS_BUDGET),
        }
        return page(answer, "waits", found.waits, offset, show=show)

"""Runs a build or a test command for a tool call, and shows its output within the budget."""

import threading
from dataclasses import asdict, dataclass
from typing import Any

import anyio
import anyio.to_thread
from mcp.server.mcpserver import Context

from dumpcore.environment import without_secrets
from dumpcore.server.budget import DEFAULT_BUDGET, Answer, clip, fit, fit_text, rest, size
from dumpcore.server.progress import reporting
from dumpcore.workspace import process
from dumpcore.workspace.diagnostics import Diagnostic, Diagnostics
from dumpcore.workspace.policy import Command

_ERRORS_BUDGET = 2500
# For an error's code and message, which stand around these fields when the run failed.
_ENVELOPE = 500


@dataclass(frozen=True)
class Run:
    command: Command
    timeout_seconds: int
    outcome: process.Outcome
    errors: list[Diagnostic]

    @property
    def status(self) -> str:
        if self.outcome.exit_code is None:
            return "timed_out" if self.outcome.timed_out else "cancelled"
        return "failed" if self.outcome.exit_code else "passed"

    def summary(self) -> Answer:
        """The errors, and the head and tail of each stream. `next_offset` is where the first cut begins."""
        errors = fit(self.errors, _ERRORS_BUDGET, lambda each: asdict(each) | {"message": clip(each.message)})
        answer = {**self._facts(), "errors": errors, "error_count": len(self.errors)}
        streams = {"stdout": self.outcome.stdout, "stderr": self.outcome.stderr}
        room = DEFAULT_BUDGET - _ENVELOPE - size(answer)
        start = 0
        for name, other in (("stdout", "stderr"), ("stderr", "stdout")):
            text = answer[name] = streams[name]
            share = room - min(size(streams[other]), room // 2)
            if size(text) > share:
                head, tail = fit_text(text, share // 4), fit_text(text, share * 3 // 4, from_end=True)
                omitted = len(text) - len(head) - len(tail)
                answer[name] = f"{head}...[truncated {omitted} chars]\n{tail}"
                answer["omitted"] = answer.get("omitted", 0) + omitted
                answer.setdefault("next_offset", start + len(head))
            start += len(text)
        return answer

    def page(self, offset: int) -> Answer:
        """Part of the kept output. Offsets run through stdout and on through stderr."""
        stdout, stderr = self.outcome.stdout, self.outcome.stderr
        answer = self._facts()
        shown = fit_text((stdout + stderr)[offset:], DEFAULT_BUDGET - size(answer))
        split = max(0, len(stdout) - offset)
        more = rest(offset + len(shown), len(stdout) + len(stderr))
        return {**answer, "stdout": shown[:split], "stderr": shown[split:], **more}

    def _facts(self) -> Answer:
        return {
            "status": self.status,
            "command": clip(self.command.text, 600),
            "normalized_executable": self.command.name,
            "exit_code": self.outcome.exit_code,
            "timed_out": self.outcome.timed_out,
            "timeout_seconds": self.timeout_seconds,
            "seconds": round(self.outcome.seconds, 1),
        }


class Runner:
    """Runs one tool's commands, and keeps the last run of the latest few for paging."""

    KEPT_RUNS = 8

    def __init__(self, keep: int) -> None:
        self._keep = keep
        self.last: dict[str, Run] = {}

    async def run(self, ctx: Context[Any, Any], command: Command, timeout: int) -> Run:
        """If the call is cancelled, the processes have ended and the output is kept before this unwinds."""
        diagnostics = Diagnostics()
        cancel = threading.Event()
        latest = ""

        def on_line(stream: str, line: str) -> None:
            nonlocal latest
            latest = line
            diagnostics.read(stream, line)

        def work() -> process.Outcome:
            return process.run(
                command.invocation(),
                timeout=timeout,
                folder=command.folder,
                environment=without_secrets(),
                keep=self._keep,
                cancel=cancel,
                on_line=on_line,
            )

        async with reporting(ctx, lambda: latest, on_end=cancel.set):
            # A limiter of its own, so that long builds never use up the threads that other tools run on.
            outcome = await anyio.to_thread.run_sync(work, limiter=anyio.CapacityLimiter(1))
            run = Run(command, timeout, outcome, diagnostics.errors)
            self.last.pop(command.text, None)
            self.last = dict([*self.last.items(), (command.text, run)][-self.KEPT_RUNS :])
        return run

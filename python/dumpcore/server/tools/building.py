"""The tools that build and test."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from mcp.server.elicitation import ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from pydantic import Field

from dumpcore.errors import RequestError, WorkspaceError
from dumpcore.server import consent
from dumpcore.server.arguments import RootDumpId, UserConfirmed
from dumpcore.server.budget import Answer, clip
from dumpcore.server.consent import Approval
from dumpcore.server.core import DESTROYS, Server
from dumpcore.server.experiments import ExperimentId, check_experiment, observe_run
from dumpcore.server.paths import existing, find_root
from dumpcore.server.remotes import remotes_in
from dumpcore.server.runs import Run, Runner
from dumpcore.workspace.policy import Command, allowed_command

CommandText = Annotated[str, Field(description="Program and arguments; quote those with spaces. No shell.")]
Folder = Annotated[str | None, Field(description="Absolute. Default: the source root.")]
Timeout = Annotated[int | None, Field(ge=0, description="Default: the server's setting.")]
OutputOffset = Annotated[
    int | None, Field(ge=0, description="Read this command's last output from here, without running it.")
]


@dataclass(frozen=True)
class Job:
    """What tells the two tools apart."""

    tool: str
    purpose: str
    failure: str
    allowlist: tuple[str, ...]
    timeout_seconds: int


def register(server: Server) -> None:
    config = server.config
    build = Job(
        "build_project", "Run a build", "build_failed", config.build_allowlist, config.build_timeout_seconds
    )
    test = Job("run_tests", "Run tests", "test_failed", config.test_allowlist, config.test_timeout_seconds)
    for job in (build, test):
        _register(server, job)


def _register(server: Server, job: Job) -> None:
    runner = Runner(server.config.max_output_chars)

    def planned(
        command: str,
        dump_id: RootDumpId,
        working_directory: Folder,
        user_confirmed: bool,
        offset: OutputOffset,
        experiment_id: ExperimentId,
    ) -> Command | Run:
        if offset or (offset == 0 and not user_confirmed):
            return _last_run(runner, command)
        consent.require_confirmed(user_confirmed, "run this command")
        check_experiment(server.graph, experiment_id)
        server.remotes.require(remotes_in([working_directory]))
        if working_directory:
            folder = Path(existing("working_directory", working_directory, "invalid_path", "folder"))
        else:
            folder = find_root(server.registry, dump_id, None) or Path.cwd()
        try:
            return allowed_command(command, folder.resolve(), job.allowlist, server.patches.wrote)
        except OSError as error:
            raise _not_started(job, command, error) from error

    async def ask(
        ctx: Context[Any, Any], plan: Annotated[Command | Run, Resolve(planned)]
    ) -> Elicit[Approval] | Approval:
        if isinstance(plan, Run):
            return Approval()
        return consent.ask(ctx, f"Run this in {plan.folder}, using {plan.program}?\n\n{plan.text}")

    async def tool(
        *,
        command: CommandText,
        dump_id: RootDumpId = None,
        working_directory: Folder = None,
        timeout_seconds: Timeout = None,
        user_confirmed: UserConfirmed = False,
        offset: OutputOffset = None,
        experiment_id: ExperimentId = None,
        ctx: Context[Any, Any],
        plan: Annotated[Command | Run, Resolve(planned)],
        approval: Annotated[ElicitationResult[Approval], Resolve(ask)],
    ) -> Answer:
        if isinstance(plan, Run):
            return {"tool": job.tool, **plan.page(offset or 0)}
        consent.require_approved(approval)
        try:
            run = await runner.run(ctx, plan, timeout_seconds or job.timeout_seconds)
        except OSError as error:
            raise _not_started(job, command, error) from error
        observed = await server.blocking(lambda: observe_run(server.graph, experiment_id, job.tool, run))
        if run.status != "passed":
            raise WorkspaceError(job.failure, _what_went_wrong(run), run.summary() | observed)
        return {"tool": job.tool, **run.summary(), **observed}

    tool.__name__ = job.tool
    names = ", ".join(Path(entry).stem for entry in job.allowlist)
    tool.__doc__ = (
        f"{job.purpose} with one of: {names}. Needs user_confirmed. "
        "Gives errors as file, line and message, and the output's head and tail."
    )
    server.answers(DESTROYS)(tool)


def _last_run(runner: Runner, command: str) -> Run:
    if run := runner.last.get(command):
        return run
    message = "No output is kept for this command. To run it, leave out offset and set user_confirmed."
    raise RequestError("invalid_request", message, {"command": clip(command)})


def _not_started(job: Job, command: str, error: OSError) -> WorkspaceError:
    details = {"command": command, "exception": type(error).__name__, "message": str(error)}
    message = f"The command could not start: {error}. Ask the user to install it or to set the server's PATH."
    return WorkspaceError(job.failure, message, details)


def _what_went_wrong(run: Run) -> str:
    if run.outcome.timed_out:
        return f"Stopped after {run.timeout_seconds} s. See the output so far, or raise timeout_seconds."
    advice = "Fix the errors listed" if run.errors else "Read the output"
    return f"{run.command.name} exited with {run.outcome.exit_code}. {advice}, then run it again."

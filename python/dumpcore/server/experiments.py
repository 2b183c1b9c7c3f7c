"""Records what a patch, a build or a test did as an experiment's observation."""

from typing import Annotated

from pydantic import Field

from dumpcore.errors import DumpcoreError
from dumpcore.graph import Graph
from dumpcore.graph.rules import invalid
from dumpcore.server.budget import Answer, clip
from dumpcore.server.runs import Run

ExperimentId = Annotated[str | None, Field(description="A debug_thinking experiment to record this under.")]

_OUTPUT = 4000


def check_experiment(graph: Graph, experiment_id: str | None) -> None:
    """Runs before the work, so that a wrong id changes nothing."""
    if experiment_id and (node := graph.node(experiment_id)).type != "experiment":
        raise invalid(f"experiment_id names a {node.type}. Create an experiment with debug_thinking.")


def observe_patch(graph: Graph, experiment_id: str | None, mode: str, files: list[str], diff: str) -> Answer:
    if mode == "preview":
        return {}
    verb = "applied a" if mode == "apply" else "undid the"
    content = f"apply_patch {verb} patch to {', '.join(files) or 'no file'}"
    metadata = {"tool": "apply_patch", "outcome": mode, "output": clip(diff, _OUTPUT)}
    return _observe(graph, experiment_id, content, metadata)


def observe_run(graph: Graph, experiment_id: str | None, tool: str, run: Run) -> Answer:
    outcome = run.outcome
    content = f"{tool} {run.status.replace('_', ' ')}: {clip(run.command.text)}"
    if outcome.exit_code:
        content += f" (exit code {outcome.exit_code})"
    content += "".join(f"\n{error.file}:{error.line}: {clip(error.message)}" for error in run.errors[:3])
    output = (outcome.stdout + outcome.stderr)[-_OUTPUT:]
    metadata = {"tool": tool, "outcome": run.status, "exitCode": outcome.exit_code, "output": output}
    return _observe(graph, experiment_id, content, metadata)


def _observe(graph: Graph, experiment_id: str | None, content: str, metadata: Answer) -> Answer:
    if not experiment_id:
        return {}
    try:
        return {
            "observation_id": graph.create(
                "observation", clip(content, 2000), experiment_id, metadata
            ).node_id
        }
    except DumpcoreError as error:
        # The work is done, so its result must still reach the caller.
        return {"observation_error": clip(error.message, 150)}

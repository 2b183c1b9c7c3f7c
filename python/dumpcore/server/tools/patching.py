"""The tool that changes source files."""

from typing import Annotated, Any, Literal

from mcp.server.elicitation import ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from pydantic import BeforeValidator, Field

from dumpcore.server import consent
from dumpcore.server.arguments import Offset, RootDumpId, SourceRoot, UserConfirmed
from dumpcore.server.budget import Answer, clip, fit, page_text
from dumpcore.server.consent import Approval
from dumpcore.server.core import DESTROYS, Server
from dumpcore.server.experiments import ExperimentId, check_experiment, observe_patch
from dumpcore.server.paths import find_root, require_root
from dumpcore.server.remotes import remotes_in
from dumpcore.workspace.patch import Change, Patch, plan

Changes = Annotated[
    list[Change] | None,
    Field(
        description="Edits {path, old, new}, where old occurs once in the file, or whole files "
        "{path, content}. Paths are under the source root. Not needed for undo."
    ),
]
Mode = Annotated[
    Literal["preview", "apply", "undo"],
    BeforeValidator(lambda mode: str(mode).strip().lower()),
    Field(description="undo takes back the last applied patch."),
]


def register(server: Server) -> None:
    def planned(
        changes: Changes,
        dump_id: RootDumpId,
        source_root: SourceRoot,
        mode: Mode,
        user_confirmed: bool,
        experiment_id: ExperimentId,
    ) -> Patch:
        server.remotes.require(remotes_in([source_root]))
        check_experiment(server.graph, experiment_id)
        if mode != "preview":
            consent.require_confirmed(user_confirmed, f"{mode} this patch")
        if mode == "undo":
            return server.patches.plan_undo(find_root(server.registry, dump_id, source_root))
        patch = plan(require_root(server.registry, dump_id, source_root), changes or [])
        if mode == "apply":
            server.patches.check_previews(patch)
        return patch

    def ask(
        ctx: Context[Any, Any], mode: Mode, patch: Annotated[Patch, Resolve(planned)]
    ) -> Elicit[Approval] | Approval:
        if mode == "preview" or not patch.files:
            return Approval()
        names = clip(", ".join(file.path.relative_to(patch.root).as_posix() for file in patch.files), 2000)
        return consent.ask(ctx, f"Change {names} in {patch.root}?\n\n{clip(patch.diff(), 4000)}")

    @server.answers(DESTROYS)
    def apply_patch(
        *,
        changes: Changes = None,
        dump_id: RootDumpId = None,
        source_root: SourceRoot = None,
        mode: Mode = "preview",
        user_confirmed: UserConfirmed = False,
        offset: Offset = 0,
        experiment_id: ExperimentId = None,
        patch: Annotated[Patch, Resolve(planned)],
        approval: Annotated[ElicitationResult[Approval], Resolve(ask)],
    ) -> Answer:
        """Preview, apply or undo changes to source files: all of them or none. Encodings and line ends are
        kept. A file that changed since its preview is refused. Apply and undo need user_confirmed."""
        consent.require_approved(approval)
        diff = patch.diff()
        if mode == "preview":
            server.patches.preview(patch)
        else:
            server.patches.apply(patch)
        files = fit([str(file.path) for file in patch.files], 3000)
        answer = {"mode": mode, "applied": mode != "preview", "modified_files": files}
        answer |= observe_patch(server.graph, experiment_id, mode, files, diff)
        answer = page_text({**answer, "modified_count": len(patch.files)}, "diff", diff, offset)
        if mode != "preview":
            # Calling again would not page this diff: it would apply or undo once more.
            answer.pop("next_offset", None)
        return answer

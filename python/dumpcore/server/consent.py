"""Consent for a change. The model sets `user_confirmed` itself, so the person is asked too where possible."""

from typing import Any

from mcp.server.elicitation import AcceptedElicitation
from mcp.server.mcpserver import Context, Elicit
from pydantic import BaseModel, Field

from dumpcore.errors import WorkspaceError


class Approval(BaseModel):
    approve: bool = Field(default=True, title="Go ahead")


def require_confirmed(user_confirmed: bool, action: str) -> None:
    if not user_confirmed:
        message = f"Ask the user whether to {action}, then call again with user_confirmed=true."
        raise WorkspaceError("policy_violation", message, {"required_flag": "user_confirmed"})


def ask(ctx: Context[Any, Any], question: str) -> Elicit[Approval] | Approval:
    """What a resolver returns to put the question, if the client can show a form."""
    elicitation = ctx.client_capabilities and ctx.client_capabilities.elicitation
    # A bare `elicitation: {}` dates from when forms were the only kind.
    if elicitation and (elicitation.form is not None or elicitation.url is None):
        return Elicit(question, Approval)
    return Approval()


def require_approved(outcome: object) -> None:
    if not (isinstance(outcome, AcceptedElicitation) and outcome.data.approve):
        message = "The user did not agree, and nothing was done. Ask them what they want instead."
        raise WorkspaceError("policy_violation", message, {"declined": True})

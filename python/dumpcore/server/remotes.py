"""Which other machines a call may name. A model can take an address from a dump, so the user decides."""

import os
import re
from collections.abc import Iterable
from typing import Any

from mcp.server.mcpserver import Context, Elicit

from dumpcore.errors import WorkspaceError
from dumpcore.server import consent
from dumpcore.server.consent import Approval
from dumpcore.symbols.locations import MICROSOFT

_HAS_SHARES = os.name == "nt"
_LOCAL_DEVICE = re.compile(r"\\\\[?.]\\[a-z]:(?!.*\\\.\.)", re.DOTALL)
# Any other device path may lead to a share too, so it counts whole.
_SHARE = re.compile(r"\\\\[?.]\\unc\\([^\\]+)|\\[\\?][?.]\\.*|\\\\([^\\]*)", re.DOTALL)


def remotes_in(paths: Iterable[str | None] = (), symbols: Iterable[str | None] = ()) -> set[str]:
    """The servers behind paths or URLs, and behind `--symbols` values. Nothing is touched to find out."""
    found = set()
    for path in map(_bare, paths):
        found |= {_origin(path), _share(path)}
    for location in map(_bare, symbols):
        found.add(_share(location))
        for entry in map(_bare, re.split("[;*]", location)):
            found |= {_origin(MICROSOFT if entry.lower() == "microsoft" else entry), _share(entry)}
    return found - {""}


class Remotes:
    """Those in the user's own `settings`, and those that the user has agreed to since the server started."""

    def __init__(self, settings: Iterable[str | None]) -> None:
        self._allowed = remotes_in(symbols=settings)

    def ask(self, ctx: Context[Any, Any], remotes: set[str]) -> Elicit[Approval] | Approval:
        """What a resolver returns. Its outcome goes to `admit`."""
        if not (unknown := remotes - self._allowed):
            return Approval()
        question = consent.ask(ctx, f"Let dumpcore connect to {_listed(unknown)} and read files from there?")
        if not isinstance(question, Elicit):
            self.require(remotes)
        return question

    def admit(self, outcome: object, remotes: set[str]) -> None:
        consent.require_approved(outcome)
        self._allowed |= remotes

    def require(self, remotes: set[str]) -> None:
        if unknown := remotes - self._allowed:
            message = (
                f"The user has not named {_listed(unknown)}, so nothing was sent there. They can allow it by "
                "adding it to DUMP_MCP_REMOTE_ALLOWLIST in the server's environment."
            )
            raise WorkspaceError("policy_violation", message)


def _bare(text: str | None) -> str:
    return re.sub(r'^[\s"]+', "", text or "").rstrip().rstrip('"').rstrip()


def _origin(url: str) -> str:
    scheme, mark, rest = url.partition("://")
    return (scheme + mark + re.split("[/?#]", rest)[0].rpartition("@")[2]).lower() if mark else ""


def _share(path: str) -> str:
    """Windows signs in to a share as soon as it is asked whether a file is there."""
    path = path.lower().replace("/", "\\")
    if not _HAS_SHARES or _LOCAL_DEVICE.match(path) or not (match := _SHARE.match(path)):
        return ""
    return rf"\\{host}" if (host := match[1] or match[2]) else path


def _listed(remotes: set[str]) -> str:
    return ", ".join(sorted(remotes))

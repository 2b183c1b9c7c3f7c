"""`dumpcore serve`."""

import os
from pathlib import Path

from dumpcore.cli.options import Common
lazy from dumpcore.server.app import create_server
lazy from dumpcore.server.journal import Recorder
lazy from dumpcore.server.registry import Options
lazy from dumpcore.store import check_workspace


def serve(*, workspace: Path | None = None, journal: bool = False, common: Common | None = None) -> None:
    """Serve MCP over standard input and output. The options apply to every dump.

    Parameters
    ----------
    workspace
        The project whose registered dumps and debugging graph to use. Default: the working folder.
    journal
        Keep the newest tool calls and their answers, for `dumpcore workbench` to replay.
    """
    common = common or Common()
    # A wrong option stops the server now, and not each call later.
    common.analyzer()
    check_workspace(workspace)
    defaults = Options(
        symbols=tuple(common.symbols),
        source_root=os.path.realpath(common.source_root) if common.source_root else None,
        source_path_map=common.path_map(),
        cdb=common.cdb,
    )
    server = create_server(workspace, defaults)
    if journal:
        server.middleware.append(Recorder(server.store))
    server.run("stdio")

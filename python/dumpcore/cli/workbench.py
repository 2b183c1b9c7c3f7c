"""`dumpcore workbench`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

lazy from dumpcore.workbench.launch import launch


def workbench(
    *command: str,
    no_browser: Annotated[bool, Parameter(negative="")] = False,
    workspace: Path | None = None,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 0,
    patience: Annotated[float, Parameter(validator=validators.Number(gt=0))] = 15,
) -> None:
    """Try, inspect and replay MCP calls in a browser.

    Parameters
    ----------
    command
        After `--`: the command of a stdio MCP server. Default: dumpcore's own.
    no_browser
        Print the address without opening it.
    workspace
        The project whose dumps, graph and journal to use. Default: the working folder.
    port
        The port on 127.0.0.1. 0 takes a free one.
    patience
        Seconds without an answer or progress before the page says that the server may be hung.
    """
    launch(command, workspace=workspace, port=port, patience=patience, browser=not no_browser)

"""The command line."""

import sys

from cyclopts import App, CycloptsError

from dumpcore.errors import DumpcoreError

# Each command's module is imported only when that command runs.
COMMANDS: dict[str, str] = {
    "analyze": "dumpcore.cli.analyze:analyze",
    "graph": "dumpcore.cli.graph:graph",
    "serve": "dumpcore.cli.serve:serve",
}


def main() -> None:
    """Run one command and exit: 0 done, 1 could not do the job, 2 wrong usage, 3 new buckets."""
    app = App(name="dumpcore", help="Read Windows crash dumps and say why each crashed.")
    for name, target in COMMANDS.items():
        app.command(target, name=name)
    try:
        app(exit_on_error=False)
    except CycloptsError:
        sys.exit(2)
    except DumpcoreError as error:
        print(f"dumpcore: {error}", file=sys.stderr)
        sys.exit(1)

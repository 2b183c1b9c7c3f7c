"""`dumpcore serve`."""


def serve() -> None:
    """Serve MCP over standard input and output."""
    from dumpcore.server.app import create_server

    create_server().run("stdio")

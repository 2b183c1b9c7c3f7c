"""The MCP server. `dumpcore.server.app.create_server` builds it."""

"""A local page on which to try, inspect and replay the calls of an MCP server."""

"""The tools, one group a file. Each file has a `register(server)` that `app.GROUPS` lists."""

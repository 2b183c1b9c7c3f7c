import json
import os
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from dumpcore.server.app import create_server


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Caller:
    """A real MCP client that checks each result's envelope and returns its body."""

    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        body = result.structured_content
        assert json.loads(result.content[0].text) == body
        assert result.is_error is not body["ok"]
        return body

    async def ok(self, tool, /, **arguments):
        body = await self(tool, **arguments)
        assert body["ok"], body
        return body

    async def error(self, tool, /, **arguments):
        body = await self(tool, **arguments)
        assert not body["ok"], body
        return body["error"]


@pytest.fixture
def connect(tmp_path):
    """`async with connect() as call`: a server whose workspace is `tmp_path`, in memory or over stdio."""

    @asynccontextmanager
    async def connect(*arguments, stdio=False, **client_options):
        if stdio:
            command = ["-m", "dumpcore", "serve", *map(str, arguments)]
            server = StdioServerParameters(
                command=sys.executable, args=command, env=dict(os.environ), cwd=tmp_path
            )
        else:
            server = create_server(tmp_path)
        async with Client(server, **client_options) as client:
            yield Caller(client)

    return connect

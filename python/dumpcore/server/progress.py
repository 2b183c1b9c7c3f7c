"""Progress notifications for a call that takes a while."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from typing import Any

import anyio
from mcp.server.mcpserver import Context

from dumpcore.server.budget import clip


@asynccontextmanager
async def reporting(
    ctx: Context[Any, Any], status: Callable[[], str], on_end: Callable[[], None] = lambda: None
) -> AsyncIterator[None]:
    """Send `status()` every second of the block. `on_end` runs once it ends or is cancelled."""

    async def report() -> None:
        try:
            for seconds in count():
                await ctx.report_progress(seconds, None, clip(status().strip(), 200) or None)
                await anyio.sleep(1)
        finally:
            on_end()

    try:
        async with anyio.create_task_group() as group:
            group.start_soon(report)
            yield
            group.cancel_scope.cancel()
    except ExceptionGroup as errors:
        error = errors.exceptions[0]
        raise error from error.__cause__

"""The web application: the page, its files and its API, behind the guard."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path

import anyio
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from dumpcore.errors import DumpcoreError
from dumpcore.workbench.api import Api
from dumpcore.workbench.guard import Guard

_STATIC = Path(__file__).with_name("static")
_VUE = Path(str(files("trame_client")), "module", "vue3-www", "vue.global.js")


def create_app(api: Api, token: str) -> ASGIApp:
    # The Windows registry often calls scripts plain text, and browsers then refuse them.
    mimetypes.add_type("text/javascript", ".js")
    page = (_STATIC / "index.html").read_text(encoding="utf-8").replace("TOKEN", token)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(api.connection.run)
            yield
            tasks.cancel_scope.cancel()

    routes = [
        Route("/", lambda _: HTMLResponse(page)),
        Route(f"/{token}/vue.js", lambda _: FileResponse(_VUE)),
        Mount(f"/{token}/static", StaticFiles(directory=_STATIC)),
        Mount(f"/{token}/api", routes=api.routes()),
    ]
    handlers = dict.fromkeys([ClientDisconnect, DumpcoreError, ValidationError], _failure)
    return Guard(Starlette(routes=routes, lifespan=lifespan, exception_handlers=handlers), token)


def _failure(_: Request, error: Exception) -> Response:
    code = error.code if isinstance(error, DumpcoreError) else "invalid_request"
    return JSONResponse({"code": code, "message": str(error)}, 400)

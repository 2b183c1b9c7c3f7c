"""Keeps other programs and other sites' pages away from the workbench."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# A tunnel may change the port. The name is what tells a rebound domain from loopback.
_HOST_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    # Vue compiles the page's own templates, which takes 'unsafe-eval'.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self' 'unsafe-eval'; style-src 'self'; connect-src 'self'; "
        "img-src data:; media-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """The token is the page's `?token=`, and the first part of every other path.

    A cookie would be simpler, but browsers send it to every port of the host.
    """

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = scope["type"] == "http" and self._refusal(Request(scope))
        app = PlainTextResponse(refusal, 403) if refusal else self.app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> str | None:
        host = request.headers.get("host", "")
        if host.lower().rsplit(":", 1)[0] not in _HOST_NAMES:
            return "The workbench answers only to 127.0.0.1 and localhost."
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "The workbench answers only to its own page."
        given = request.scope["path"][1:].partition("/")[0] or request.query_params.get("token", "")
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            return "The token is missing or wrong. Open the address that `dumpcore workbench` printed."
        return None

"""The chat endpoint. Its key stays in this process: the page never gets it back, and no file holds it."""

import os
from contextlib import suppress
from typing import Any

import httpx2
from pydantic import BaseModel, Field, ValidationError

from dumpcore.errors import RequestError
from dumpcore.files import as_utf8, write_whole
from dumpcore.home import data_folder
from dumpcore.workbench.streaming import Emit

KEY_VARIABLE = "DUMPCORE_CHAT_KEY"
# A local model can take minutes over its first token.
_TIMEOUT = httpx2.Timeout(600, connect=15)
# Local endpoints take stand-ins such as "none", which are ordinary words elsewhere.
_SHORTEST_SECRET = 12


class Endpoint(BaseModel):
    url: str = ""
    model: str = ""
    key: str = Field("", exclude=True, repr=False)


class Chat:
    """The address is the user's setting, so that a project's tabs file cannot redirect the key."""

    def __init__(self) -> None:
        self._file = data_folder() / "workbench-chat.json"
        saved = Endpoint()
        with suppress(OSError, ValidationError):
            saved = Endpoint.model_validate_json(as_utf8(self._file.read_bytes()))
        self._endpoint = Endpoint(
            url=os.environ.get("DUMPCORE_CHAT_URL") or saved.url,
            model=os.environ.get("DUMPCORE_CHAT_MODEL") or saved.model,
            key=os.environ.get(KEY_VARIABLE, "").strip(),
        )

    @property
    def secret(self) -> str:
        return self._endpoint.key if len(self._endpoint.key) >= _SHORTEST_SECRET else ""

    def describe(self) -> dict[str, Any]:
        return self._endpoint.model_dump() | {"hasKey": bool(self._endpoint.key)}

    def configure(self, given: Endpoint) -> None:
        """A blank key keeps the present one, unless that was given for another address."""
        url = given.url.strip()
        if url and not url.lower().startswith(("http://", "https://")):
            raise RequestError("invalid_request", "The address must start with http:// or https://.")
        kept = self._endpoint.key if self._endpoint.url in (url, "") else ""
        self._endpoint = Endpoint(url=url, model=given.model.strip(), key=given.key.strip() or kept)
        # The setting holds for this run even where it cannot be remembered.
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(self._file, self._endpoint.model_dump_json().encode())

    async def stream(self, request: dict[str, Any], emit: Emit) -> None:
        """Emit each `{chunk}` of one completion."""
        endpoint = self._endpoint
        if not endpoint.url:
            raise RequestError("no_endpoint", "No chat endpoint is set.")
        url = endpoint.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        body = request | {"model": endpoint.model, "stream": True, "stream_options": {"include_usage": True}}
        headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        try:
            async with (
                httpx2.AsyncClient(timeout=_TIMEOUT) as client,
                client.sse(url, method="POST", json=body, headers=headers) as events,
            ):
                if not events.response.is_success:
                    await events.response.aread()
                    raise self._failure(f"HTTP {events.response.status_code}: {events.response.text}")
                async for event in events:
                    if event.data not in ("", "[DONE]"):
                        chunk = event.json()
                        if not isinstance(chunk, dict) or chunk.get("error"):
                            raise self._failure(event.data)
                        emit({"chunk": chunk})
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            raise self._failure(str(error) or type(error).__name__) from error

    def _failure(self, reason: str) -> RequestError:
        reason = reason.replace(self.secret, "[key]") if self.secret else reason
        return RequestError("chat_failed", f"The chat endpoint failed. {reason[:1000]}")

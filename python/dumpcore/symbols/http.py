"""Requests to one symbol server: timeouts, retries, and leaving it alone for a while when it is down."""

import time
import weakref
from collections.abc import Callable, Sequence
from urllib.parse import quote

import httpx2

from dumpcore.environment import whole_number
from dumpcore.errors import SymbolError
from dumpcore.symbols.address import Address
from dumpcore.symbols.cache import RETRY_SECONDS
from dumpcore.symbols.wanted import Download

_LARGEST_FILE = 32 << 30
_PAUSES = (0.25, 1.0)
_LONGEST_PAUSE = 10
_ABSENT = frozenset({404, 410})
_TRANSIENT = frozenset({408, 429, 500, 502, 503, 504})
# A server that drips bytes never meets the read timeout.
_SLOWEST_BYTES_A_SECOND = 4096
_PROGRESS_SECONDS = 0.1


class _TransientError(Exception):
    def __init__(self, problem: str, pause: float = 0) -> None:
        super().__init__(problem)
        self.pause = pause


class Connection:
    """Errors are in dumpcore's own words: the client's can quote a URL, and so a signature."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._timeout = whole_number("DUMPCORE_SYMBOL_TIMEOUT_SECONDS", 20)
        self._outage = (0.0, "")
        # Some servers answer only this agent. The client drops Authorization on a redirect to another origin.
        headers = {"User-Agent": "Microsoft-Symbol-Server/10.0.0.0 (dumpcore)"}
        if address.authorization:
            headers["Authorization"] = address.authorization
        try:
            self._client = httpx2.Client(
                headers=headers, timeout=self._timeout, follow_redirects=True, max_redirects=10
            )
        except ValueError, ImportError, httpx2.InvalidURL:
            raise SymbolError("server_unreachable", "the proxy in the environment cannot be used") from None
        weakref.finalize(self, self._client.close)

    def has(self, key: Sequence[str]) -> bool:
        return self._request(key, lambda response: None, refusal_is_absence=True)

    def get(self, key: Sequence[str], path: str, tell: Callable[[Download], None]) -> bool:
        """Save the file to `path`, or return false if the server has none."""
        return self._request(key, lambda response: self._save(response, key[-1], path, tell))

    def _request(
        self, key: Sequence[str], take: Callable[[httpx2.Response], None], refusal_is_absence: bool = False
    ) -> bool:
        url = "/".join([self._address.url, *(quote(part, safe="") for part in key)])
        if self._address.query:
            url += f"?{self._address.query}"
        pauses = iter(_PAUSES)
        while time.monotonic() >= self._outage[0]:
            try:
                status = self._attempt(url, take)
            except _TransientError as error:
                if (pause := next(pauses, None)) is None or error.pause > _LONGEST_PAUSE:
                    self._outage = (time.monotonic() + RETRY_SECONDS, str(error))
                else:
                    time.sleep(max(pause, error.pause))
                continue
            if status == 200 or status in _ABSENT or refusal_is_absence:
                return status == 200
            advice = "; check the credentials (DUMPCORE_SYMBOL_AUTH)" if status in (401, 403) else ""
            raise SymbolError("server_refused", f"it answered HTTP {status}{advice}")
        raise SymbolError("server_unreachable", self._outage[1])

    def _attempt(self, url: str, take: Callable[[httpx2.Response], None]) -> int:
        try:
            with self._client.stream("GET", url) as response:
                if response.status_code in _TRANSIENT:
                    pause = response.headers.get("Retry-After", "")
                    raise _TransientError(
                        f"it answered HTTP {response.status_code}", float(pause) if pause.isdecimal() else 0
                    )
                if response.status_code == 200:
                    take(response)
                else:
                    # Reading a short error page to its end keeps the connection for the next request.
                    for _ in zip(range(4), response.iter_raw(), strict=False):
                        pass
                return response.status_code
        except httpx2.TimeoutException:
            raise _TransientError(f"it did not answer within {self._timeout} s") from None
        except httpx2.ConnectError as error:
            raise _TransientError(f"cannot connect: {error}") from None
        except httpx2.TooManyRedirects, httpx2.UnsupportedProtocol, httpx2.InvalidURL:
            raise SymbolError("server_refused", "its redirects lead nowhere") from None
        except httpx2.HTTPError as error:
            raise _TransientError(f"the transfer broke off ({type(error).__name__})") from None

    def _save(
        self, response: httpx2.Response, name: str, path: str, tell: Callable[[Download], None]
    ) -> None:
        length = response.headers.get("Content-Length", "")
        progress = Download(name, self._address.url, 0, int(length) if length.isdecimal() else None, False)
        started = told = time.monotonic()
        try:
            tell(progress)
            _check_size(name, progress.total or 0)
            with open(path, "wb") as file:
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    _check_size(name, file.tell())
                    now = time.monotonic()
                    if now - started > self._timeout + file.tell() / _SLOWEST_BYTES_A_SECOND:
                        raise _TransientError("it sends too slowly")
                    if now - told >= _PROGRESS_SECONDS:
                        told = now
                        tell(progress._replace(received=response.num_bytes_downloaded))
        finally:
            tell(progress._replace(received=response.num_bytes_downloaded, done=True))


def _check_size(name: str, size: int) -> None:
    if size > _LARGEST_FILE:
        raise SymbolError("server_refused", f"its {name} is over {_LARGEST_FILE >> 30} GiB")

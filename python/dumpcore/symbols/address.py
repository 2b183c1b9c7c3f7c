"""A server's URL, with its secrets held apart so that nothing prints them."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from dumpcore.environment import invalid_setting, pairs
from dumpcore.errors import SymbolError

_VARIABLE = "DUMPCORE_SYMBOL_AUTH"


@dataclass(frozen=True)
class Address:
    url: str
    query: str = field(repr=False)
    authorization: str | None = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Address:
        try:
            parts = urlsplit(text)
            host, _port = parts.hostname, parts.port
        except ValueError:
            host = None
        # An `@` after the host is the mark of a password with a slash in it, cut in two.
        if not host or "@" in parts.path + parts.fragment or re.search(r"\s", parts.netloc):
            raise SymbolError(
                "symbol_path_invalid",
                "a symbol server's URL is not valid (write / ? # @ ; and * in a password as %XX)",
            )
        netloc = parts.netloc.rpartition("@")[2]
        secrets = {name.lower(): secret for name, secret in pairs(_VARIABLE)}
        secret = secrets.get(netloc.lower()) or secrets.get(host)
        if parts.username is not None:
            secret = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        return cls(f"{parts.scheme}://{netloc}{parts.path.rstrip('/')}", parts.query, _authorization(secret))


def _authorization(secret: str | None) -> str | None:
    if secret is None:
        return None
    if ":" in secret:
        return f"Basic {b64encode(secret.encode()).decode()}"
    if not re.fullmatch(r"[!-~]+", secret):
        raise invalid_setting(_VARIABLE, "a token must be printable ASCII with no spaces")
    return f"Bearer {secret}"

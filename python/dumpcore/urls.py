"""A URL's name: what may be shown and stored of it. It stays the same when the URL is signed again."""

import re
from typing import NamedTuple
lazy import hashlib

# Patterns stay text until a URL needs them.
# The second kind of login has a password with a bare / ? or #, which cuts the URL where a port should be.
_LOGIN = r"[^/?#]*@|[^/?#:\[]*:(?!\d*(?:[/?#]|$)).*@"
# Here `a@b` is a container and its account.
_AZURE = ("abfs", "abfss", "az", "wasb", "wasbs")
_HTTP = ("http", "https")
# Query parameters that grant access and say nothing of the file: S3's, Google's, CloudFront's, Azure's, and
# common words.
_GRANTS = (
    r"x-(?:amz|goog|oss)-.*|awsaccesskeyid|googleaccessid|expires?|expiry|policy|key-pair-id"
    r"|s[vrpte]|s[pd]r|s[is]|sip|srt|sdd|ses|sk(?:oid|tid|[tesv])|s[au]?uoid|scid|sig|hmac|jwt|auth|pwd"
    r"|.*(?:signature|token|secret|password|credential|api[-_]?key|access[-_]?key).*"
)
# Those that choose a file and grant nothing.
_CHOICES = ("id", "file", "filename", "name", "path", "version", "versionid", "generation", "snapshot")
_HIDDEN = r"hidden-[0-9a-f]{12}"
_URL_IN_TEXT = r"""\b[A-Za-z][A-Za-z0-9+.-]{0,30}://[^\s'"<>\\]+"""


class Url(NamedTuple):
    """Joined, its parts are the URL: `https://`, `user:password@`, `host/a.dmp` and `?query`."""

    scheme: str
    login: str
    place: str
    query: str

    @classmethod
    def of(cls, url: str) -> Url:
        scheme, mark, rest = url.partition("://")
        login = found[0] if (found := re.match(_LOGIN, rest, re.DOTALL)) else ""
        if scheme.lower() in _AZURE and ":" not in login:
            login = ""
        place, question, query = rest[len(login) :].partition("?")
        # Elsewhere a question mark is more often part of a file's name.
        if scheme.lower() not in _HTTP and "=" not in query:
            return cls(scheme + mark, login, rest[len(login) :], "")
        return cls(scheme + mark, login, place, question + query)

    @property
    def name(self) -> str:
        """With no login or signature. A value that may be a secret, or may choose the file, is a digest."""
        kept = "&".join(filter(None, map(_shown, self.query[1:].split("&"))))
        return f"{self.scheme}{self.place}{kept and '?'}{kept}"


def path_without_credentials(path: str) -> str:
    """The same for a row's path, which may be local, or go on into an archive."""
    if "://" not in path:
        return path
    file, mark, member = path.partition("!/") if "@" not in path.partition("!/")[2] else (path, "", "")
    return Url.of(file).name + mark + member


def text_without_credentials(text: str) -> str:
    """The text, with its name in place of each URL."""
    return re.sub(_URL_IN_TEXT, lambda url: path_without_credentials(url[0]), text)


def _shown(parameter: str) -> str | None:
    key, equals, value = parameter.partition("=") if parameter.rstrip("=").count("=") else ("", "", parameter)
    if re.fullmatch(_GRANTS, key.lower()):
        return None
    if not value or key.lower() in _CHOICES or re.fullmatch(_HIDDEN, value):
        return parameter
    return f"{key}{equals}hidden-{hashlib.sha256(value.encode(errors='replace')).hexdigest()[:12]}"

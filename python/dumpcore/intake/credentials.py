"""The credentials in the URLs that the user gave. They stay in this process: all else holds only names."""

import re
from urllib.parse import unquote

from dumpcore.errors import RequestError
from dumpcore.urls import Url, text_without_credentials

# By name. With a last slash, a URL's credentials hold for all that lies under it.
_given: dict[str, Url] = {}


def admit(url: str) -> str:
    """A URL's name, by which it can be opened from now on."""
    parts = Url.of(url)
    if re.search("[/?#]", parts.login):
        message = f"the URL of {parts.name} is not valid: write / ? and # in a password as %2F, %3F and %23"
        raise RequestError("invalid_request", message)
    if parts.name != url:
        _given[parts.name] = _given[f"{parts.scheme}{parts.place.rstrip('/')}/"] = parts
    return parts.name


def admit_beside(name: str, other: str) -> str:
    """The name of a file in the same folder. It shares the login; a signature is for one file."""
    parts = Url.of(with_credentials(name))
    return admit(f"{parts.scheme}{parts.login}{parts.place.rpartition('/')[0]}/{other}")


def given_for(name: str) -> Url | None:
    """The URL that the user gave for this file, or for the nearest folder above it."""
    if not _given:
        return None
    folders = [name[: slash.end()] for slash in re.finditer("/", name)]
    return next((_given[key] for key in (name, *reversed(folders)) if key in _given), None)


def with_credentials(name: str) -> str:
    if not (given := given_for(name)):
        return name
    if given.name == name:
        return "".join(given)
    parts = Url.of(name)
    return "".join(parts._replace(login=given.login, query=parts.query or given.query))


def explained(error: BaseException, name: str) -> str:
    """What a client said of a file, less the credentials that it may have quoted."""
    text = text_without_credentials(getattr(error, "strerror", None) or str(error) or type(error).__name__)
    given = given_for(name)
    if password := given and given.login[:-1].partition(":")[2]:
        return re.sub(rf"(?<!\w)(?:{re.escape(password)}|{re.escape(unquote(password))})(?!\w)", "***", text)
    return text

"""Object storage, and whatever else fsspec reaches. Only URLs that the user gave are contacted.

A client's error may quote credentials, so none is chained to those raised here.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from dumpcore.errors import DumpError, RequestError
from dumpcore.intake import crashpad
from dumpcore.intake.crash import Crash, is_dump, is_zip, unreadable
from dumpcore.intake.credentials import explained, with_credentials
from dumpcore.intake.unreal import is_bundle_name, is_context
from dumpcore.urls import Url

# Each file system has its own name for what changes with a file.
_VERSION_KEYS = (
    "ETag",
    "etag",
    "generation",
    "mtime",
    "LastModified",
    "Last-Modified",
    "last_modified",
    "created",
)
_BLOCK = 8 << 20


def remote_files(url: str) -> list[Crash]:
    """The file that a URL names, or the dumps and archives under it, by name."""
    system, root = _resolve(url)
    try:
        # A server outlives the listings that fsspec keeps.
        system.invalidate_cache()
        listing = system.find(root, detail=True)
        if root in listing and not listing[root]:
            listing = {root: system.info(root)}
        if not listing and not system.exists(root):
            # Unlike `exists`, this tells a refusal from a missing file.
            system.info(root)
    except Exception as error:  # Every file system raises its own client's errors.
        if reason := _reason(error, url):
            raise RequestError("remote_unavailable", f"cannot list {url}: {reason}") from None
        raise RequestError("file_not_found", f"{url} does not exist", {"path": url}) from None
    if list(listing) == [root]:
        return [Crash(url, stamp=_stamp(listing[root]))]
    folder = "".join(Url.of(url)._replace(query="")).rstrip("/")
    return [
        Crash(f"{folder}/{path.removeprefix(root).lstrip('/')}", stamp=_stamp(listing[path]))
        for path in sorted(crashpad.finished(listing))
        if is_dump(path.rpartition("/")[2]) or is_zip(path) or is_context(path) or is_bundle_name(path)
    ]


@contextmanager
def open_remote(url: str) -> Iterator[IO[bytes]]:
    """A remote file, open for reading. Its failures, also while it is read, are `DumpError`s."""
    system, path = _resolve(url)
    try:
        with system.open(path, "rb", block_size=_BLOCK) as file:
            # A simple HTTP server gives no ranges, which a zip's reader would ask for.
            yield io.BytesIO(file.read()) if 0 < (getattr(file, "size", 0) or 0) <= _BLOCK else file
    except DumpError:
        raise
    except Exception as error:
        reason = _reason(error, url)
        raise unreadable(OSError(reason) if reason else FileNotFoundError()) from None


def _reason(error: BaseException, url: str) -> str | None:
    """Why a file could not be had, or None if it does not exist."""
    # fsspec calls every file missing that an HTTP server did not give.
    is_missing = isinstance(error, FileNotFoundError)
    if is_missing and url.lower().startswith("http") and error.__cause__:
        error, is_missing = error.__cause__, False
    status = getattr(error, "status", None)
    if is_missing or status in (404, 410):
        return None
    if status in (401, 403):
        return (
            f"the server refused (HTTP {status}); give the URL with valid credentials, which are never saved"
        )
    return explained(error, url)


def _resolve(url: str) -> tuple[Any, str]:
    scheme, whole = url.partition("://")[0], with_credentials(url)
    try:
        import fsspec

        # `url_to_fs` would read `::` in an object's name as a chain of further URLs.
        system = fsspec.filesystem(scheme, **fsspec.get_filesystem_class(scheme)._get_kwargs_from_urls(whole))
    except ImportError as error:
        advice = "install dumpcore[remote]" if scheme == "s3" or error.name == "fsspec" else str(error)
        raise RequestError("missing_extra", f"cannot read {scheme}:// URLs: {advice}") from error
    except ValueError as error:
        raise RequestError("invalid_request", f"cannot read {url}: {explained(error, url)}") from None
    except Exception as error:  # FTP and SSH log in at once.
        raise RequestError("remote_unavailable", f"cannot reach {url}: {explained(error, url)}") from None
    path = system._strip_protocol(whole)
    return system, path if Url.of(whole).query else path.rstrip("/")


def _stamp(info: dict[str, Any]) -> str | None:
    version = next((info[key] for key in _VERSION_KEYS if info.get(key)), None)
    return None if version is None else f"{info.get('size')}:{version}"

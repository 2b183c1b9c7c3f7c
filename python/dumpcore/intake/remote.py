"""Object storage, and whatever else fsspec reaches. Only URLs that the user gave are contacted."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from dumpcore.errors import DumpError, RequestError
from dumpcore.intake.crash import Crash, is_dump, is_zip, unreadable
from dumpcore.intake.unreal import is_bundle_name, is_context

# Each file system has its own name for what changes with a file.
_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "created")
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
            raise FileNotFoundError(url)
    except FileNotFoundError as error:
        raise RequestError("file_not_found", f"{url} does not exist", {"path": url}) from error
    except Exception as error:  # Every file system raises its own client's errors.
        raise RequestError("remote_unavailable", f"cannot list {url}: {error}") from error
    if list(listing) == [root]:
        return [Crash(url, stamp=_stamp(listing[root]))]
    return [
        Crash(f"{url.rstrip('/')}/{path.removeprefix(root).lstrip('/')}", stamp=_stamp(info))
        for path, info in sorted(listing.items())
        if is_dump(path.rpartition("/")[2]) or is_zip(path) or is_context(path) or is_bundle_name(path)
    ]


@contextmanager
def open_remote(url: str) -> Iterator[IO[bytes]]:
    """A remote file, open for reading. Its failures, also while it is read, are `DumpError`s."""
    system, path = _resolve(url)
    try:
        with system.open(path, "rb", block_size=_BLOCK) as file:
            yield file
    except DumpError:
        raise
    except Exception as error:
        raise unreadable(error) from error


def _resolve(url: str) -> tuple[Any, str]:
    scheme = url.partition("://")[0]
    try:
        import fsspec

        # `url_to_fs` would read `::` in an object's name as a chain of further URLs.
        system = fsspec.filesystem(scheme, **fsspec.get_filesystem_class(scheme)._get_kwargs_from_urls(url))
    except ImportError as error:
        advice = "install dumpcore[remote]" if scheme == "s3" or error.name == "fsspec" else str(error)
        raise RequestError("missing_extra", f"cannot read {scheme}:// URLs: {advice}") from error
    except ValueError as error:
        raise RequestError("invalid_request", f"cannot read {url}: {error}") from error
    return system, system._strip_protocol(url).rstrip("/")


def _stamp(info: dict[str, Any]) -> str | None:
    version = next((info[key] for key in _VERSION_KEYS if info.get(key)), None)
    return None if version is None else f"{info.get('size')}:{version}"

"""The layout of a Crashpad database."""

from collections.abc import Collection

MARK = "settings.dat"
# Reports that are still being written, and files that the program attached to its reports.
OTHER_FOLDERS = ("new", "attachments")


def finished(paths: Collection[str]) -> list[str]:
    """The paths of a remote listing, less those in a database's other folders."""
    databases = [path.removesuffix(MARK) for path in paths if path.endswith(f"/{MARK}")]
    others = {database + name for database in databases for name in OTHER_FOLDERS}

    def is_finished(path: str) -> bool:
        return not any(path[:at] in others for at, letter in enumerate(path) if letter == "/")

    return list(filter(is_finished, paths) if others else paths)

"""The tabs files, in OpenMCP's format."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dumpcore.errors import RequestError
from dumpcore.files import write_whole

# Says which command a file belongs to. A file without it belongs to whoever opens it.
_OWNER = "dumpcoreServer"
_LONGEST_NAME = 180

Document = dict[str, Any]


def server_identity(command: Sequence[str]) -> str:
    """Tells apart servers of one name. It outlasts a change of interpreter, of flags or of project folder."""
    words = [word for word in command[1:] if not word.startswith("-")]
    program = Path(command[0]).stem
    if [program, *words[:1]] == ["dumpcore", "serve"] or words[:2] == ["dumpcore", "serve"]:
        return "dumpcore"
    here = f"{Path.cwd()}{os.sep}"
    words = [Path(word.removeprefix(here)).as_posix() for word in words]
    return _digest(os.fsencode("\0".join(words) or program))[:8]


@dataclass(frozen=True)
class TabsFolder:
    """A revision names a file's content. A save that does not build on the current one is refused."""

    folder: Path
    identity: str

    def load(self, server_name: str) -> dict[str, Any]:
        with self._explaining_failures():
            path = self._path(server_name)
            content, notice = _read(path), None
            if (document := _parse(content)) is None and content is not None:
                content, notice = (
                    None,
                    f"{path.name} is not a tabs file. It is kept as {_set_aside(path).name}.",
                )
        return {
            "document": document or {"clientId": "", "currentIndex": -1, "tabs": []},
            "revision": _digest(content),
            "path": str(path),
            "notice": notice,
        }

    def save(self, server_name: str, document: Document, revision: str | None, secret: str = "") -> str:
        """Replace the file in one step. With no `revision`, whatever it holds now. Returns the new one."""
        if not _has_tabs(document):
            raise RequestError("invalid_request", "A tabs file needs a list of tabs.")
        text = json.dumps(document | {_OWNER: self.identity}, indent=2, ensure_ascii=False)
        # Half of a surrogate pair becomes its JSON escape.
        content = (text.replace(secret, "[key]") if secret else text).encode(errors="backslashreplace")
        with self._explaining_failures():
            path = self._path(server_name)
            current = _read(path)
            if current is not None and revision not in (None, _digest(current)):
                raise RequestError("tabs_changed", f"Another window or program has changed {path.name}.")
            if current is not None and revision is None and _parse(current) is None:
                _set_aside(path)
            if not self.folder.exists():
                self.folder.mkdir()
                (self.folder / ".gitignore").write_text("*\n", encoding="utf-8")
            write_whole(path, content, 0o600)
        return _digest(content)

    def _path(self, server_name: str) -> Path:
        name = re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", server_name) or "untitle"
        name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
        usual, own = self.folder / f"tabs.{name}.json", self.folder / f"tabs.{name}.{self.identity}.json"
        if own.exists() or (_parse(_read(usual)) or {}).get(_OWNER, self.identity) != self.identity:
            return own
        return usual

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"Cannot keep the tabs in {error.filename or self.folder}: {error.strerror}."
            raise RequestError("tabs_unavailable", message) from error


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _parse(content: bytes | None) -> Document | None:
    if content is None:
        return None
    try:
        document: Document = json.loads(content, parse_constant=lambda _: None)
    except ValueError, RecursionError:
        return None
    return document if _has_tabs(document) else None


def _has_tabs(document: object) -> bool:
    tabs = document.get("tabs", []) if isinstance(document, dict) else None
    return isinstance(tabs, list) and all(isinstance(tab, dict) for tab in tabs)


def _digest(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()


def _set_aside(path: Path) -> Path:
    return path.replace(path.with_name(f"{path.name}.unreadable-{_digest(path.read_bytes())[:8]}"))

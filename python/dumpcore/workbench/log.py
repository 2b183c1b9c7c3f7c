"""The newest messages to and from the server, and what it printed."""

import os
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, TextIO

from dumpcore.text import cut

_MOST_LINES = 500
_LONGEST_LINE = 2000

Source = Literal["sent", "received", "junk", "stderr"]


class Log:
    def __init__(self) -> None:
        self._lines: deque[dict[str, Any]] = deque(maxlen=_MOST_LINES)
        self._lock = threading.Lock()
        self._count = 0

    def add(self, source: Source, text: str) -> None:
        text = cut(text, _LONGEST_LINE)
        with self._lock:
            self._count += 1
            self._lines.append(
                {"id": self._count, "time": time.time() * 1000, "source": source, "text": text}
            )

    def after(self, line_id: int) -> list[dict[str, Any]]:
        with self._lock:
            return [line for line in self._lines if line["id"] > line_id]

    @contextmanager
    def pipe(self) -> Iterator[TextIO]:
        """A file to give a process as its standard error."""
        reading, writing = os.pipe()

        def copy() -> None:
            with os.fdopen(reading, encoding="utf-8", errors="replace") as stream:
                while line := stream.readline(_LONGEST_LINE):
                    self.add("stderr", line.rstrip("\n"))

        threading.Thread(target=copy, daemon=True).start()
        with os.fdopen(writing, "w", encoding="utf-8") as stream:
            yield stream

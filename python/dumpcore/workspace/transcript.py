"""Output of any length in bounded memory."""

import threading


class Transcript:
    """Keeps `keep` characters: the head, which says what ran, and the tail, which says how it ended."""

    def __init__(self, keep: int) -> None:
        self._head_length = keep // 4
        self._tail_length = keep - self._head_length
        self._parts: list[str] = []
        self._held = 0
        self._dropped = 0
        self._lock = threading.Lock()

    def add(self, text: str) -> None:
        with self._lock:
            self._parts.append(text)
            self._held += len(text)
            if self._held > 2 * (self._head_length + self._tail_length):
                self._drop_middle()

    def text(self) -> str:
        with self._lock:
            head, tail = self._drop_middle()
            return f"{head}\n...[truncated {self._dropped} chars]\n{tail}" if self._dropped else head + tail

    def _drop_middle(self) -> tuple[str, str]:
        whole = "".join(self._parts)
        head, tail = whole[: self._head_length], whole[self._head_length :][-self._tail_length :]
        self._parts = [head, tail]
        self._held = len(head) + len(tail)
        self._dropped += len(whole) - self._held
        return head, tail

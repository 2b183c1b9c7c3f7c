"""How findings name places, numbers and text."""

import re
from collections.abc import Sequence

from dumpcore import _native
from dumpcore.blame.names import plain_name
from dumpcore.diagnosis.tables.hresults import HRESULTS
from dumpcore.report import Frame, Thread
from dumpcore.text import printable

_LONGEST_QUOTE = 200
_LISTED = 4
_STRING = r"std::(?:__\w+::)?basic_string<(char|wchar_t), ?std::[\w:]+<\1>, ?std::[\w:]*allocator<\1> ?>"


def called(function: str) -> str:
    return f"`{plain_name(function)}`"


def familiar(name: str) -> str:
    """A type or a member, with the standard strings as their users write them."""
    return re.sub(_STRING, lambda match: "std::string" if match[1] == "char" else "std::wstring", name)


def place(frame: Frame) -> str:
    """Such as "`Combat::Apply` at combat.cpp:41", or "game.exe+0x1a2b" with no symbols."""
    if not frame.function:
        return frame.location
    source = f" at {file_name(frame.file)}:{frame.line}" if frame.file and frame.line else ""
    return called(frame.function) + source


def file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def thread_label(thread: Thread) -> str:
    return f"thread {thread.thread_id} ({thread.name})" if thread.name else f"thread {thread.thread_id}"


def quoted(text: str) -> str:
    """A stranger's text, on one line and of bounded length."""
    line = " ".join(printable(text).split())
    return f'"{line}"' if len(line) <= _LONGEST_QUOTE else f'"{line[:_LONGEST_QUOTE]}..."'


def listed(names: Sequence[str]) -> str:
    """Such as "a, b and c", or "a, b, c, d and 9 more"."""
    shown = [*names[:_LISTED], f"{len(names) - _LISTED} more"] if len(names) > _LISTED + 1 else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def byte_size(count: int) -> str:
    if count < 10 << 10:
        return f"{count:,} bytes"
    return f"{count / 1024:,.0f} KiB" if count < 10 << 20 else f"{count / (1 << 20):,.0f} MiB"


def status(code: int, *, is_hresult: bool = False) -> str:
    """An NTSTATUS or HRESULT by name, with its number."""
    code &= 0xFFFFFFFF
    name = _native.code_name(code)
    # A few numbers are both. As an exception's own code, such a number is the NTSTATUS.
    if is_hresult or not name:
        name = HRESULTS.get(code, name)
    return f"{name} (0x{code:08X})" if name else f"0x{code:08X}"

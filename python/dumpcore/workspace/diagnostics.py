"""Picks compiler, linker and test errors out of a build's output."""

import re
from dataclasses import dataclass

MOST_ERRORS = 1000

_FORMS = [
    re.compile(form)
    for form in (
        # MSVC, clang-cl and C#: `1>a.cpp(12,5): error C2065: text [app.vcxproj]`
        r"(?P<file>.+?)\((?P<line>\d{1,9})(?:,\d+)*\) ?: (?:fatal )?error(?: ?:)? (?P<message>.*)",
        # GCC and clang: `a.cpp:12:5: error: text`
        r"(?P<file>.+?):(?P<line>\d{1,9})(?::\d+)?: (?:fatal )?error: (?P<message>.*)",
        # GNU ld: `a.cpp:(.text+0x9): undefined reference to ...`
        r"(?:\S*ld: )?(?P<file>.+?):(?:(?P<line>\d{1,9}):? ?)?(?:\(\S+\): )?(?P<message>undefined ref.*)",
        # link.exe and MSBuild: `a.obj : error LNK2019: text`
        r"(?P<file>.+?) ?: (?:fatal )?error (?P<message>[A-Z]+\d+ ?: .*)",
        r"(?P<file>lld-link|ld\.lld): error: (?P<message>.*)",
        # CMake and GoogleTest put the message on the next line.
        r"CMake Error at (?P<file>.+?):(?P<line>\d{1,9})(?: \(\w+\))?:(?P<message>)",
        r"(?P<file>.+?):(?P<line>\d{1,9}): Failure(?P<message>)",
    )
]
_WORTH_A_LOOK = re.compile("rror|Failure|undefined reference")
# Colours, MSBuild's node number and project, and CTest's test number.
_DECORATION = re.compile(r"\x1b\[[0-9;]*[mK]|^\s*\d+(?:>|: )| \[[^][]*proj\]\s*$")
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class Diagnostic:
    """`line` is 0 for an error that has none, such as a linker's."""

    file: str
    line: int
    message: str


class Diagnostics:
    """Reads lines as they come, so an error is found even where the kept output leaves it out."""

    def __init__(self) -> None:
        self._found: dict[Diagnostic, None] = {}
        self._unfinished: dict[str, Diagnostic] = {}

    @property
    def errors(self) -> list[Diagnostic]:
        """Each error once, in order: MSBuild repeats them all in its summary."""
        return list(self._found)

    def read(self, stream: str, line: str) -> None:
        if len(self._found) >= MOST_ERRORS or not (stream in self._unfinished or _WORTH_A_LOOK.search(line)):
            return
        line = _DECORATION.sub("", line[:_LONGEST_LINE]).strip()
        if start := self._unfinished.pop(stream, None):
            self._found[Diagnostic(start.file, start.line, line)] = None
        elif match := next(filter(None, (form.fullmatch(line) for form in _FORMS)), None):
            error = Diagnostic(match["file"], int(match.groupdict().get("line") or 0), match["message"])
            if error.message:
                self._found[error] = None
            else:
                self._unfinished[stream] = error

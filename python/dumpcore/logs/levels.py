"""How programs mark a line of their log as an error or a warning."""

import re

# `LogNet: Error:`, `[ERROR]`, `level=error`, ` ERROR `, `NullReferenceException: ` and their like.
_ERROR = re.compile(
    r"(?:^|[\s\[|\"=:])(?:(?i:error|fatal|critical|fatal error)(?:[:\]|]|\"[,}]| \w*\d+:)"
    r"|(?:ERROR|FATAL|CRITICAL)\b)"
    r"|level=(?:error|fatal)|\wException: |Assertion failed|Ensure condition failed|^Crash!!!"
    r"|[Uu]nhandled [Ee]xception|caused an [Aa]ccess [Vv]iolation"
)
_WARNING = re.compile(r"(?:^|[\s\[|\"=:])(?:(?i:warn|warning)(?:[:\]|]|\"[,}])|WARN(?:ING)?\b)|level=warn")
# Unreal's own verbosity outranks any word in the message.
_VERBOSITY = re.compile(
    r"(?:\[[\d.:-]+\]\[[ \d]+\])?\w+: (Fatal|Error|Warning|Display|Verbose|VeryVerbose): "
)
_VERBOSITIES = {"Fatal": 2, "Error": 2, "Warning": 1}

RANKS = {"all": 0, "warning": 1, "error": 2}
_ERROR_CUES = (
    "rror",
    "RROR",
    "atal",
    "ATAL",
    "ritical",
    "RITICAL",
    "xception",
    "n failed",
    "iolation",
    "Crash!",
)
# A line of a rank holds one of these, which are found many times faster than a pattern is.
CUES = {0: ("",), 1: (*_ERROR_CUES, "arn", "WARN"), 2: _ERROR_CUES}

# Marked as errors, but only the crash handler's stack, its banners and its blank lines.
NOISE = re.compile(r"\[Callstack\]|Error: *(?:=+ .*=+|Stack:|begin: stack.*|end: stack.*)?$|ERROR: SymGet")
TIMESTAMP = re.compile(r"^(?:\[[\d.:, TZ+-]+\])+ ?")


def rank(line: str) -> int:
    """2 for an error, 1 for a warning, else 0."""
    if stated := _VERBOSITY.match(line):
        return _VERBOSITIES.get(stated[1], 0)
    return 2 if _ERROR.search(line) else 1 if _WARNING.search(line) else 0

"""Splits a command into its arguments, in the same way on every system."""

import re

from dumpcore.errors import RequestError, WorkspaceError

# As in Microsoft's C runtime, a backslash is special only before a double quote, so paths need no escapes.
# A single quote opens only at the start of a word or after `=`, which leaves O'Brien alone.
_PIECE = re.compile(
    r"""
      (?P<slashes>\\+)(?P<quote>"?)
    | (?P<double>")
    | (?<![^\s=])'(?P<single>[^']*)'(?!\w)
    | (?P<other>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_OPERATORS = "&|<>\r\n"
LONGEST_COMMAND = 32_767


def split(command: str) -> list[str]:
    """The arguments, without their quotes. Refuses what only a shell would understand."""
    if len(command) > LONGEST_COMMAND or "\0" in command:
        raise RequestError(
            "invalid_request", f"A command has at most {LONGEST_COMMAND} characters, and no NUL."
        )
    command = command.strip()
    words: list[str] = []
    word: str | None = None
    quoted = False
    position = 0
    while piece := _PIECE.match(command, position):
        position = piece.end()
        text = piece[0]
        if piece["quote"]:
            count, escaped = divmod(len(piece["slashes"]), 2)
            text = "\\" * count + '"' * escaped
            quoted ^= not escaped
        elif piece["double"]:
            text, quoted = "", not quoted
        elif piece["single"] is not None:
            text, position = ("'", piece.start() + 1) if quoted else (piece["single"], position)
        elif not quoted and (
            text in _OPERATORS or (text == ";" and _ends_a_command(word, command[position:]))
        ):
            message = (
                f"{text!r} needs a shell, and commands run without one. "
                "Run one command a call, and quote the character if it is part of an argument."
            )
            raise WorkspaceError("policy_violation", message, {"command": command})
        elif not quoted and text.isspace():
            words += [] if word is None else [word]
            word = None
            continue
        word = (word or "") + text
    if quoted:
        message = (
            'A quote is not closed. A backslash before a quote escapes it: end a path with \\\\" instead.'
        )
        raise RequestError("invalid_request", message, {"command": command})
    if word is None:
        raise RequestError("invalid_request", "The command is empty.", {"missing_fields": ["command"]})
    return [*words, word]


def _ends_a_command(word: str | None, rest: str) -> bool:
    """A semicolon is data only inside an option's value, as in `-DX=a;b` or `/t:Clean;Build`."""
    return not (word and ("=" in word or ":" in word) and rest[:1].strip())

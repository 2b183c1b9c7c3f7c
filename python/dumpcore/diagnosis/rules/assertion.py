"""A failed `assert`, or a check of MSVC's debug library, with its text."""

import re

from dumpcore.blame.names import plain_name
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables.stops import (
    ASSERT_FUNCTIONS,
    ASSERT_MESSAGES,
    FATAL_APP_EXIT,
    INVALID_ARGUMENT,
)
from dumpcore.diagnosis.texts import decoded, text_at
from dumpcore.diagnosis.wording import called, file_name, quoted, status
from dumpcore.report import Confidence, Finding

_LONGEST_MESSAGE = 2048
# `_CrtDbgReport(...) != 1 || __debugbreak()` puts a test and a jump between the call and the breakpoint.
_BREAK_DISTANCE = 16
_PATH_OR_FORMAT = (
    r"(?i)%\w+|[a-z]:[\\/].*|.*\.(?:[ch]|cc|[ch]pp|[ch]xx|inl)|\.*[\\/].*|(?:[\w.-]+[\\/]){2,}.*"
)
_FRAMES_SEARCHED = 12


def find(scene: Scene) -> Finding | None:
    if scene.code == 0xC0000409 and scene.parameters[:1] not in ([FATAL_APP_EXIT], [INVALID_ARGUMENT]):
        return None
    reporter, argument = _reporter(scene)
    message = _message(scene)
    if not (reporter or message or scene.fault_type == "assertion"):
        return None
    # A message in a frame's unused space can be left from an assertion that was ignored.
    stale = message and argument and not message["text"].startswith(argument.removesuffix("..."))
    text = message["text"] if message and not stale else argument
    evidence = [
        f"The exception is {status(scene.code)}." if scene.fault_type == "assertion" else None,
        f"The program called {called(reporter)}." if reporter else None,
        f"The message on the stack names {file_name(message['file'])}:{message['line']}."
        if message and not stale
        else None,
        None if text else "Its text is not in the dump: the program's binary holds it.",
    ]
    summary = f"assertion {quoted(text) + ' ' if text else ''}failed {scene.where()}"
    confidence: Confidence = "proven" if reporter or not message else "likely"
    return scene.finding("assertion", summary, confidence, evidence)


def _reporter(scene: Scene) -> tuple[str | None, str | None]:
    """The runtime's function that was told of the failure, and the text that it was given."""
    reporter = None
    for frame in scene.frames[:_FRAMES_SEARCHED]:
        if frame.function and plain_name(frame.function) in ASSERT_FUNCTIONS:
            reporter = frame.function
        elif not frame.inlined and scene.is_own(frame):
            address = int(frame.address, 16)
            callee, returns_to, constants = scene.facts.last_call(address) or (None, 0, [])
            at_break = frame.trust == "context" and scene.fault_type == "breakpoint"
            if callee in ASSERT_FUNCTIONS and address - returns_to <= _BREAK_DISTANCE * at_break:
                texts = filter(None, (text_at(scene, constant) for constant in constants))
                return callee, max(
                    (it for it in texts if not re.fullmatch(_PATH_OR_FORMAT, it)), key=len, default=None
                )
        # Without names, a statically linked runtime's frames look like the program's own.
        if frame is scene.blamed and frame.function and not frame.inlined:
            break
    return reporter, None


def _message(scene: Scene) -> re.Match[str] | None:
    start, stack = scene.stack
    blamed = scene.blamed
    # The runtime formats it in its own frame, below the function that asserted.
    ends = [sp for frame, sp in scene.placed if blamed and blamed.function and frame.index >= blamed.index]
    stack = stack[: ends[0] - start] if ends else stack
    for opening, pattern in ASSERT_MESSAGES.items():
        for letter_size, encoding in ((2, "utf-16-le"), (1, "ascii")):
            at = stack.find(opening.encode(encoding))
            if at >= 0 and (
                match := re.match(pattern, decoded(stack[at : at + _LONGEST_MESSAGE], letter_size))
            ):
                return match
    return None

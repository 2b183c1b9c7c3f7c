"""A crash's signature: readable text that one bug keeps from build to build.

It is the kind of fault and the first function to blame. Callers, lines, addresses and whether the access
read or wrote are left out, because each varies for one bug.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple, Protocol

from dumpcore.blame.handlers import handler_depth
from dumpcore.blame.names import plain_name
from dumpcore.blame.rules import Rules, active_rules
lazy from dumpcore.report import CrashException, Frame

# Raise it with any change that gives a stack another signature: saved runs are then signed again.
VERSION = 2

THROW = "C++ exception"
_STACK_OVERFLOW = "0xC00000FD"
# The faults that an instruction meets by accident. With any other code the program stopped itself.
_ACCIDENTS = {
    "0xC0000005": "access violation",
    "0xC0000006": "in-page error",
    "0x80000001": "guard page violation",
    "0x80000002": "misaligned access",
    "0xC000008E": "float divide by zero",
    "0xC0000090": "invalid float operation",
    "0xC0000094": "divide by zero",
    "0xC0000095": "integer overflow",
    "0xC0000096": "privileged instruction",
    _STACK_OVERFLOW: "stack overflow",
}
_STOPS = {
    "0x80000003": "breakpoint",
    "0xC000001D": "illegal instruction",
    "0x40000015": "abort",
    "0xC000000D": "invalid parameter",
    "0xC0000417": "invalid parameter",
    "0xC0000374": "heap corruption",
    "0xC0000409": "fail fast",
    "0xC0000420": "assertion failure",
    "0xE06D7363": THROW,
    "0x20474343": THROW,
}
_FAIL_FAST = {2: "stack buffer overrun", 5: "invalid parameter", 7: "abort"}
# How many unnamed frames it takes to get past a program's reporting code to the place that called it.
_REPORTING_DEPTH = 8
_CYCLE_WINDOW = 120


class ModuleBuild(Protocol):
    """What a signature needs of a `_native.ModuleKey`."""

    @property
    def code_file(self) -> str: ...
    @property
    def code_id(self) -> str: ...
    @property
    def debug_id(self) -> str | None: ...
    @property
    def is_system(self) -> bool: ...


class Signature(NamedTuple):
    """A signature and how it came about. It is `provisional` when better symbols could change it.

    `module` and `anchor` tell where the stack enters the program's own modules. Neither depends on symbols.
    `broad` is the text that the same crash has where its thrown type or merged calls are not known, as in
    version 1. It is None if that is `text`.
    """

    text: str
    fault: str
    module: str | None
    anchor: str | None
    provisional: bool
    reasons: tuple[str, ...]
    broad: str | None = None


def signature(
    kind: str,
    exception: CrashException | None,
    frames: Sequence[Frame],
    modules: Iterable[ModuleBuild] = (),
    detail: str | None = None,
) -> str:
    """The signature of a crash. `modules` are those that the frames land in.

    `detail` tells apart bugs in one function, as a failed expression does. It must hold no formatted values.
    """
    return explain(kind, exception, frames, modules, detail, active_rules()).text


def was_raised(kind: str, exception: CrashException | None) -> bool:
    """Whether the program stopped itself, by an assert, abort or throw, as opposed to meeting a fault."""
    return kind != "crash" or exception is None or exception.code not in _ACCIDENTS


def suspects(kind: str, exception: CrashException | None, frames: Sequence[Frame]) -> Sequence[Frame]:
    """The frames among which to look for the cause: all but a handler's."""
    return frames[handler_depth(exception, frames) :] if was_raised(kind, exception) else frames


def explain(
    kind: str,
    exception: CrashException | None,
    frames: Sequence[Frame],
    modules: Iterable[ModuleBuild],
    detail: str | None,
    rules: Rules,
) -> Signature:
    """The signature of a crash, with the reason for each of its parts."""
    modules = tuple(modules)
    broad = narrow = _of_stack(kind, exception, frames, modules, detail, rules)
    if not exception or broad.provisional or kind != "crash":
        return broad
    if exception.thrown_type:
        name = plain_name(exception.thrown_type)
        reasons = (*broad.reasons, f"Told from other throws there by its type, {name}.")
        narrow = broad._replace(text=f"{broad.text} | {name}", reasons=reasons)
    elif exception.merged_calls and frames[0].address == exception.instruction_address:
        merged = [frames[0].model_copy(update={"function": name}) for name in exception.merged_calls]
        narrow = _of_stack(kind, exception, [*merged, *frames], modules, detail, rules)
        why = "The stack lacks that inlined function: the compiler merged its read into its caller's code."
        narrow = narrow._replace(reasons=(*narrow.reasons, why))
    return broad if narrow.text == broad.text else narrow._replace(broad=broad.text)


def broad_signature(kind: str, exception: CrashException | None, frames: Sequence[Frame]) -> str | None:
    """A crash's `Signature.broad`."""
    if exception and (exception.thrown_type or exception.merged_calls):
        return explain(kind, exception, frames, (), None, active_rules()).broad
    return None


def renewed(text: str, calls: Sequence[Frame]) -> str:
    """An old signature under today's rules, which may pass over the function of `calls` that it names."""
    parts, rules = text.split(" | "), active_rules()
    for at, frame in enumerate(calls):
        if (name := plain_name(frame.function or "")) in parts and rules.ruling(frame).action == "skip":
            if (blamed := rules.first_to_blame(calls[at:])) and blamed.function:
                parts[parts.index(name)] = plain_name(blamed.function)
            break
    return " | ".join(parts)


def _of_stack(
    kind: str,
    exception: CrashException | None,
    frames: Sequence[Frame],
    modules: Iterable[ModuleBuild],
    detail: str | None,
    rules: Rules,
) -> Signature:
    fault, raised = _fault(kind, exception), was_raised(kind, exception)
    builds = {module.code_file.lower(): module for module in modules}
    system = {module.code_file for module in builds.values() if module.is_system}

    def label(frame: Frame) -> str:
        name = plain_name(frame.function) if frame.function else place(frame)
        # MSVC often names a lambda without the function that holds it.
        if name == "{lambda}" and frame.file:
            return f"{name} in {PureWindowsPath(frame.file).name.lower()}"
        return name

    def place(frame: Frame) -> str:
        name = (frame.module or "").lower()
        build = builds.get(name)
        # A module that only Unreal's XML names has neither a debug id nor a time stamp.
        build = build if build and (build.debug_id or not build.code_id.startswith("0" * 8)) else None
        return f"{name}{'@' + _short_id(build) if build else ''}+{frame.module_offset}"

    prefixes: dict[str, None] = {}
    reasons: dict[str, None] = {}
    if len(suspected := suspects(kind, exception, frames)) < len(frames):
        frames = suspected
        reasons["Passed over the frames that ran once the runtime was stopping the program."] = None
    own: list[Frame] = []
    overflowed = exception is not None and exception.code == _STACK_OVERFLOW
    for frame in frames:
        action, why = rules.ruling(frame, raised=raised, system=system)
        if action == "blame":
            own.append(frame)
            enough = 1 if own[0].function or not raised else _REPORTING_DEPTH
            if len(own) == (_CYCLE_WINDOW if overflowed else enough):
                break
        elif not own:
            name = plain_name(frame.function) if frame.function else (frame.module or "an address").lower()
            reasons[f"{'Kept' if action == 'prefix' else 'Passed over'} {name}: {why}."] = None
            if action == "prefix":
                prefixes[name] = None

    if overflowed and (cycle := _cycle([label(frame) for frame in own])):
        keyed = [frame for frame in own if label(frame) in cycle]
        parts = [" + ".join(cycle)]
        reasons = {"Keyed on the functions that recur, wherever the stack ran out.": None}
    elif kind == "hang" and detail:
        keyed, parts = [], []
        reasons = {"Keyed on the scope that stalled, wherever in it the thread was caught.": None}
    elif own:
        keyed = own[:1]
        parts = [*prefixes, label(own[0])]
        reasons[f"Keyed on {parts[-1]}, the first frame of the program's own code."] = None
        if raised and not own[0].function and own[1:] and not _is_past_reporting(frames):
            parts.append(f"via {zlib.crc32(' '.join(map(label, own[1:])).encode()):08x}")
            reasons["That frame has no name and may be reporting code, so its callers count too."] = None
    else:
        keyed = [frame for frame in frames if frame.module][:1]
        parts = [*prefixes] or [label(frame) for frame in keyed] or ["no stack"]
        reasons["No frame is the program's own, so the top of the stack stands in."] = None
    # A name with no source file is an export or a public symbol, behind which inlined calls may hide.
    provisional = not own or any(frame.file is None for frame in keyed)
    entry = next((each for each in frames if each.module and rules.is_own_module(each.module, system)), None)
    module, anchor = ((entry.module or "").lower(), place(entry)) if entry else (None, None)
    text = " | ".join([fault, *parts, *([detail] if detail else [])])
    return Signature(text, fault, module, anchor, provisional, tuple(reasons))


def _is_past_reporting(frames: Sequence[Frame]) -> bool:
    """Whether Unreal has marked its reporting frames, or left them out."""
    return frames[0].role == "reporting" or frames[0].trust == "unreal"


def _fault(kind: str, exception: CrashException | None) -> str:
    if kind != "crash" or exception is None:
        return kind.replace("_", " ")
    if exception.code == "0xC0000409" and exception.parameters:
        subcode = int(exception.parameters[0], 16)
        return _FAIL_FAST.get(subcode, f"fail fast {subcode}")
    return _ACCIDENTS.get(exception.code) or _STOPS.get(exception.code) or f"exception {exception.code}"


def _short_id(module: ModuleBuild) -> str:
    # Incremental links keep the GUID and raise the age, so both count.
    return f"{module.debug_id[:8]}{module.debug_id[32:]}" if module.debug_id else module.code_id


def _cycle(labels: Sequence[str]) -> list[str]:
    """The names that make up the deepest recursion, in an order that does not depend on where it was cut."""
    counts = Counter(labels)
    if not counts:
        return []
    # A caller may recur a few times too, but only before or after the recursion that used the stack up.
    ((commonest, _),) = counts.most_common(1)
    first, last = labels.index(commonest), len(labels) - labels[::-1].index(commonest)
    return sorted(label for label in set(labels[first:last]) if counts[label] >= 3)[:4]

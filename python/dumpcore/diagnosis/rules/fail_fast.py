"""A program that ended itself at once: `__fastfail`, `abort`, or the runtime's check of an argument."""

from dumpcore import _native
from dumpcore.blame.names import plain_name
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables.stops import (
    ABORT_CALLERS,
    CAUSE_PARAMETERS,
    FAIL_FAST,
    FATAL_APP_EXIT,
    INVALID_ARGUMENT,
)
from dumpcore.diagnosis.wording import status
from dumpcore.report import Finding

# Older runtimes and crash reporters raise codes of their own for these.
_SUBCODES = {"abort": FATAL_APP_EXIT, "invalid_parameter": INVALID_ARGUMENT}


def find(scene: Scene) -> Finding | None:
    evidence = [f"The exception is {status(scene.code)}."]
    subcode, label = _SUBCODES.get(scene.fault_type), ""
    if scene.code == 0xC0000409:
        # Before `__fastfail`, this code had no parameter and meant only what its name says.
        subcode = scene.parameters[0] if scene.parameters else 2
        if scene.parameters:
            label = f" ({_native.fail_fast_name(subcode) or 'unknown'}, subcode {subcode})"
            evidence = [f"{evidence[0][:-1]}, which Windows uses for every fail-fast, whatever the cause."]
        evidence += [
            f"It gives the error {status(it, is_hresult=True)}."
            for it in _causes(scene)
            if it >> 31 in (1, (1 << 33) - 1)
        ]
    why = FAIL_FAST.get(-1 if subcode is None else subcode)
    if subcode == FATAL_APP_EXIT:
        why = _abort_reason(scene) or why
    summary = f"fail fast {scene.where()}{': ' + why if why else ''}{label}"
    return scene.finding("fail_fast", summary, "proven", evidence)


def _causes(scene: Scene) -> list[int]:
    return scene.parameters[CAUSE_PARAMETERS[scene.code] :][:1]


def _abort_reason(scene: Scene) -> str | None:
    """The outermost runtime function that gives one."""
    if not (blamed := scene.blamed):
        return None
    above = scene.frames[: blamed.index]
    inlined = [frame.function for frame in above if frame.address == blamed.address]
    names = [*(frame.function for frame in above), scene.callee(blamed), *inlined]
    return next(filter(None, (ABORT_CALLERS.get(plain_name(name)) for name in reversed(names) if name)), None)

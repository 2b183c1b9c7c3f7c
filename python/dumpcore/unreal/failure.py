"""The verdict on what the engine reported itself: a check, an ensure, a lost GPU or a lack of memory."""

import re
from collections.abc import Callable

from dumpcore.diagnosis.access import NULL_REGION
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.wording import byte_size, file_name, place, quoted
from dumpcore.report import Finding, Unreal
from dumpcore.unreal.wording import message_source, project_frame

_CONTAINER_FILE = re.compile(r"[\\/](?:Containers|Templates)[\\/]\w+\.(?:h|inl)$")
_OUT_OF_BOUNDS = re.compile(
    r"index out of bounds: (-?\d+) (?:from|into) an array of size (\d+)", re.IGNORECASE
)
_ALLOCATION = re.compile(r"allocating (\d{1,20})")
_GPU_ADVICE = {
    "DXGI_ERROR_DEVICE_HUNG": "The GPU was given work that did not finish, such as a shader that loops.",
    "DXGI_ERROR_DEVICE_RESET": "The GPU was reset after a badly formed command, perhaps another program's.",
    "DXGI_ERROR_DEVICE_REMOVED": "The driver restarted or was updated, or the GPU was unplugged.",
    "DXGI_ERROR_DRIVER_INTERNAL_ERROR": "The driver failed inside itself.",
    "DXGI_ERROR_INVALID_CALL": "The GPU was given an invalid call: -d3ddebug names it.",
}


def find(scene: Scene) -> Finding | None:
    unreal = scene.report.unreal
    verdict = _VERDICTS.get(scene.report.kind)
    return verdict(scene, unreal) if unreal and verdict else None


def _where(scene: Scene) -> str:
    return f" {scene.where()}" if scene.frames else ""


def _check(scene: Scene, unreal: Unreal) -> Finding:
    is_ensure = scene.report.kind == "ensure"
    text = unreal.description if unreal.line is not None else unreal.error_message
    kind, summary = "assertion", f"check `{unreal.expression}` failed"
    if is_ensure:
        kind, summary = (
            "ensure",
            f"ensure `{unreal.expression}` failed" if unreal.expression else "ensure failed",
        )
    elif not unreal.expression:
        summary = "fatal error" if text else "a check failed"
    source = f"{file_name(unreal.file)}:{unreal.line}" if unreal.file else None
    in_container = _CONTAINER_FILE.search(unreal.file or "")
    if bounds := _OUT_OF_BOUNDS.search(text or ""):
        summary = (
            f"index {bounds[1]} is out of bounds in an array of size {bounds[2]},{_where(scene)}".rstrip(",")
        )
    else:
        is_placed = scene.blamed and scene.blamed.file
        summary += f"{_where(scene)}{f' ({source})' if source and not is_placed else ''}"
        summary += f": {quoted(text)}" if text else ""
    evidence = [
        source
        and f"{f'`{unreal.expression}` is checked' if unreal.expression else 'It is raised'} at {source}.",
        "That is inside a container, so its caller is to blame." if in_container or bounds else None,
        message_source(unreal),
        project_frame(scene, unreal),
        "An ensure only reports: the program went on." if is_ensure else None,
    ]
    return scene.finding(kind, summary, "proven", evidence)


def _gpu_crash(scene: Scene, unreal: Unreal) -> Finding:
    summary = "the GPU crashed or was removed" + (f" ({unreal.gpu_error})" if unreal.gpu_error else "")
    if unreal.gpu:
        summary += f": {unreal.gpu}" + (f", driver {unreal.gpu_driver}" if unreal.gpu_driver else "")
    text = unreal.description or unreal.error_message
    evidence = [
        text and f"The engine says {quoted(text)}.",
        _GPU_ADVICE.get(unreal.gpu_error or ""),
        f"The stack shows only where the loss was noticed: {place(scene.blamed)}." if scene.blamed else None,
        "Run with -gpucrashdebugging to have the log name the render pass.",
    ]
    return scene.finding("gpu_crash", summary, "proven", evidence)


def _out_of_memory(scene: Scene, unreal: Unreal) -> Finding:
    text = unreal.description or unreal.error_message or ""
    stated = _ALLOCATION.search(text)
    size = unreal.failed_allocation or (int(stated[1]) if stated else None)
    summary = "out of video memory" if "video memory" in text.lower() else "out of memory"
    summary += f" allocating {byte_size(size)}" if size else ""
    total, free = unreal.total_memory, unreal.available_memory
    evidence = [
        text and f"The engine says {quoted(text)}.",
        f"{byte_size(free)} of {byte_size(total)} of physical memory were free." if total and free else None,
        f"The process used {byte_size(unreal.used_memory)}." if unreal.used_memory else None,
        "The request exceeds all memory, so its size is probably wrong."
        if size and total and size > total
        else None,
        project_frame(scene, unreal),
    ]
    return scene.finding("out_of_memory", summary + _where(scene), "proven", evidence)


def _crash_with_no_dump(scene: Scene, unreal: Unreal) -> Finding | None:
    """With registers and memory, the other rules tell far more than the message does."""
    exception = scene.report.exception
    if exception and unreal.has_dump:
        return None
    evidence = [message_source(unreal), project_frame(scene, unreal)]
    if exception and exception.fault_address:
        access = f"{'read of' if exception.access == 'read' else 'write to'} {exception.fault_address}"
        if int(exception.fault_address, 16) < NULL_REGION:
            return scene.finding(
                "null_dereference", f"null pointer: {access}{_where(scene)}", "likely", evidence
            )
        return scene.finding("access_violation", f"invalid {access}{_where(scene)}", "proven", evidence)
    text = (unreal.error_message or "").partition("\n")[0].removeprefix("Unhandled Exception: ").strip()
    summary = f"crash{_where(scene)}" + (f": {quoted(text)}" if text else "")
    return scene.finding(scene.fault_type or "exception", summary, "proven", evidence)


_VERDICTS: dict[str, Callable[[Scene, Unreal], Finding | None]] = {
    "assert": _check,
    "ensure": _check,
    "gpu_crash": _gpu_crash,
    "out_of_memory": _out_of_memory,
    "crash": _crash_with_no_dump,
}

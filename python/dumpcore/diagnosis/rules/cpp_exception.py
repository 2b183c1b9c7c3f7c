"""A C++ exception that ended the program: its type, its message and where it was thrown."""

from itertools import takewhile

from dumpcore.blame.names import plain_name
from dumpcore.diagnosis.scene import Scene
from dumpcore.diagnosis.tables import thrown as known
from dumpcore.diagnosis.texts import text_at
from dumpcore.diagnosis.thrown import Thrown, in_flight
from dumpcore.diagnosis.wording import called, listed, place, quoted, status
from dumpcore.report import Confidence, Finding


def find(scene: Scene) -> Finding | None:
    thrown = scene.shared(in_flight)
    unhandled = scene.fault_type == "cpp_exception"
    if not thrown:
        summary = f"uncaught C++ exception thrown {scene.where()}"
        evidence = ["The exception's record does not give its type."]
        return scene.finding("cpp_exception", summary, "proven", evidence) if unhandled else None
    content, missing = _content(scene, thrown)
    what = f"`{thrown.name}`" if thrown.name else "C++ exception"
    site = f" thrown in {place(thrown.site)}" if thrown.site else ""
    summary = f"uncaught {what}{site}" if unhandled else f"{what}{site} led to an abort"
    bases = [f"`{name}`" for name in list(thrown.types)[1:] if name != "void*"]
    evidence = [
        f"It derives from {listed(bases)}." if bases else "",
        ""
        if thrown.name
        else f"Its type is named in {thrown.module or 'a binary'}: give that file or its PDB.",
        missing,
        "" if unhandled else f"Its record is still on the stack, at {thrown.record:#x}, beneath the abort.",
        "" if unhandled else _boundary(scene, thrown),
    ]
    confidence: Confidence = "proven" if unhandled else "likely"
    blame = (scene.thread_id, thrown.site)
    return scene.finding("cpp_exception", summary + content, confidence, evidence, blame=blame)


def _content(scene: Scene, thrown: Thrown) -> tuple[str, str]:
    """What the object holds, for the summary; or why that is not known."""
    for name, offset in thrown.types.items():
        if offset is None:
            continue
        address = thrown.address + offset
        if name in known.HRESULT_PLACES:
            pointers, more = known.HRESULT_PLACES[name]
            if (code := scene.read_integer(address + pointers * scene.word + more, 4)) and code >> 31:
                return f": {status(code, is_hresult=True)}", ""
        if name in known.INTEGERS:
            size, signed = known.INTEGERS[name]
            value = scene.read_integer(address, size, signed=signed)
            return ("" if value is None else f": its value is {value}"), ""
        if name in known.STRINGS:
            return _message(scene, address, known.STRINGS[name])
        if name == "std::exception":
            return _message(scene, address + scene.word, 1)
    return "", ""


def _message(scene: Scene, holder: int, letter_size: int) -> tuple[str, str]:
    if not (pointer := scene.read_integer(holder)):
        return "", ""
    if (text := text_at(scene, pointer, letter_size)) is not None:
        return f": {quoted(text)}", ""
    module = scene.facts.module_at(pointer)
    home = f"in {module[0]}" if module else "on the heap, which MiniDumpWithFullMemory captures"
    return "", f"Its message is not in the dump: it is at {pointer:#x}, {home}."


def _boundary(scene: Scene, thrown: Thrown) -> str:
    """A function that is on the stack both at the throw and beneath the dispatcher is handling it."""
    callers = {plain_name(it.function) for it in thrown.frames if it.function and scene.is_own(it)}
    below = takewhile(lambda it: (it.module or "").lower() != "ntdll.dll", scene.frames)
    handler = next((it.function for it in below if it.function and plain_name(it.function) in callers), None)
    if not handler:
        return "Nothing caught it, or it met a `noexcept` function or a destructor on its way."
    return f"It got as far as {called(handler)}, which is `noexcept` or aborts in its handler."

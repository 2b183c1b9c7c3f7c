"""The tools that look inside a frame: its variables, its memory and its code."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from dumpcore import Dump
from dumpcore.errors import RequestError
from dumpcore.inspection.text import short_type
from dumpcore.report import Variable
from dumpcore.server.arguments import DumpId, FrameIndex, Offset, ThreadId
from dumpcore.server.budget import DEFAULT_BUDGET, Answer, clip, page, size
from dumpcore.server.core import READS, Server
from dumpcore.server.selection import select_frame, select_thread

_LARGEST_READ = 1024
_LONGEST_VALUE = 4200
_SMALLEST_SHARE = 600


def register(server: Server) -> None:
    @server.answers(READS)
    def get_frame_variables(
        dump_id: DumpId, frame_index: FrameIndex = 0, thread_id: ThreadId = None, offset: Offset = 0
    ) -> Answer:
        """A frame's arguments and locals: each available, optimized_out or not_in_dump."""
        with server.dumps.open(dump_id) as dump:
            thread = select_thread(dump.report, thread_id)
            frame = select_frame(thread, frame_index)
            variables = dump.variables(thread.thread_id, frame_index)
        answer = {
            "thread_id": thread.thread_id,
            "frame_index": frame_index,
            "function": frame.function and clip(frame.function),
            "trust": frame.trust,
        }
        if variables is None:
            note = "No PDB with private symbols describes this frame. get_module_list says why."
            return {**answer, "variables": None, "note": note}
        share = max(_SMALLEST_SHARE, DEFAULT_BUDGET // (len(variables) + 1))
        return page(answer, "variables", variables, offset, show=lambda it: _fitted(it, share))

    @server.answers(READS)
    def evaluate(
        dump_id: DumpId,
        expression: Annotated[str, Field(description="this->items[2].name, (Pawn*)0x1F0, @rcx, or a type.")],
        frame_index: FrameIndex = 0,
        thread_id: ThreadId = None,
        offset: Offset = 0,
    ) -> Answer:
        """A C++ expression's value in a frame, or a type's layout."""
        with server.dumps.open(dump_id) as dump:
            value = dump.evaluate(expression, _thread(dump, thread_id), frame_index, depth=3)
        answer = _shape(value, 0)
        if not (children := value.children):
            return answer
        share = DEFAULT_BUDGET // (len(children) + 1)
        return page(answer, "children", children, offset, show=lambda it: _fitted(it, share))

    @server.answers(READS)
    def read_memory(
        dump_id: DumpId,
        address: Annotated[str, Field(description="0x hex, or an expression in the top frame.")],
        size: Annotated[int, Field(gt=0, le=_LARGEST_READ, description="Bytes.")] = 128,
    ) -> Answer:
        """Captured memory as hex and text, with the symbols that it points to."""
        with server.dumps.open(dump_id) as dump:
            start = _address(dump, address, None, 0)
            if not (data := dump.read_memory(start, size)):
                raise RequestError("not_in_dump", f"The dump did not capture the memory at {start:#x}.")
            answer = {"address": f"{start:#x}", "size": len(data), "hex": data.hex(), "text": _text(data)}
            if len(data) < size:
                answer["note"] = f"The dump has nothing at {start + len(data):#x}."
            return page(answer, "pointers", list(_pointers(dump, start, data)))

    @server.answers(READS)
    def disassemble(
        dump_id: DumpId,
        address: Annotated[
            str | None, Field(description="0x hex or an expression. Default: the frame's.")
        ] = None,
        frame_index: FrameIndex = 0,
        thread_id: ThreadId = None,
        count: Annotated[int, Field(gt=0, le=60, description="Instructions, half of them before.")] = 24,
    ) -> Answer:
        """Instructions with symbols and source lines."""
        with server.dumps.open(dump_id) as dump:
            thread = _thread(dump, thread_id)
            start = None if address is None else _address(dump, address, thread, frame_index)
            listing = dump.disassemble(start, thread, frame_index, before=count // 2, after=(count - 1) // 2)
        rows, source = [], None
        for it in listing:
            row: Answer = {"address": it.address, "text": it.text}
            row |= {"target": clip(it.target, 120)} if it.target else {}
            row |= {"current": True} if it.current else {}
            if it.function and (it.function, it.file, it.line) != source:
                row |= {"function": clip(it.function, 80)} if not source or source[0] != it.function else {}
                row |= (
                    {"file": clip(it.file, 120)} if it.file and (not source or source[1] != it.file) else {}
                )
                row |= {"line": it.line} if it.line else {}
                source = it.function, it.file, it.line
            rows.append(row)
        return {"instructions": rows}


def _thread(dump: Dump, thread_id: int | None) -> int | None:
    return None if thread_id is None else select_thread(dump.report, thread_id).thread_id


def _address(dump: Dump, text: str, thread: int | None, frame: int) -> int:
    # A debugger writes the two halves of an address with a backtick between them.
    if re.fullmatch(r"\s*(0x)?[0-9a-f]{8}`[0-9a-f]{8}\s*", text, re.IGNORECASE):
        return int(text.replace("`", ""), 16)
    return dump.address_of(text, thread, frame)


def _shape(variable: Variable, depth: int) -> Answer:
    shape: Answer = {"name": clip(variable.name), "type": clip(short_type(variable.type), 200)}
    shape |= {"state": variable.state, "value": variable.value and clip(variable.value, _LONGEST_VALUE)}
    if variable.children and depth:
        shape["children"] = [_shape(child, depth - 1) for child in variable.children]
    elif variable.children and variable.value is None:
        shape["value"] = "{...}"
    return shape


def _fitted(variable: Variable, room: int) -> Answer:
    """With as many levels of children as fit."""
    shapes = (_shape(variable, depth) for depth in (3, 2, 1))
    return next((shape for shape in shapes if size(shape) <= room), _shape(variable, 0))


def _text(data: bytes) -> str:
    return "".join(chr(byte) if 0x20 <= byte < 0x7F else "." for byte in data)


def _pointers(dump: Dump, start: int, data: bytes) -> Iterator[Answer]:
    word = 4 if dump.report.system.arch == "x86" else 8
    for at in range(-start % word, len(data) - word + 1, word):
        if name := dump.symbolize(int.from_bytes(data[at : at + word], "little")):
            yield {"at": f"{start + at:#x}", "symbol": clip(name, 120)}

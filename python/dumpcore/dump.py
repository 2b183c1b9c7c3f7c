"""A dump that stays open for questions."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Self

from pydantic import TypeAdapter

from dumpcore import _native
from dumpcore.errors import RequestError
from dumpcore.inspection.frames import Place, place_of, thread_of
from dumpcore.logs import Logs
from dumpcore.report import Report, Variable
from dumpcore.report.base import collector_paused
from dumpcore.symbols import Scope
from dumpcore.text import encodable
lazy from dumpcore.diagnosis.scene import Scene
lazy from dumpcore.diagnosis.waits.chains import wait_chains
lazy from dumpcore.diagnosis.waits.models import WaitChains
lazy from dumpcore.inspection.disassembly import Instruction, disassemble
lazy from dumpcore.inspection.operands import Operands

LARGEST_READ = 64 << 20
DEEPEST = 8


class Dump:
    """What `Analyzer.open` returns. Close it, or use it in a `with` block.

    `thread` is an index in the report, by default that of the thread that matters. `frame` is a frame's
    `index`, and `depth` is how many levels of children a value gets.
    """

    def __init__(
        self, native: _native.Dump, report: Report, scope: Scope, resources: ExitStack, logs: Logs
    ) -> None:
        self.native = native
        self.report = report
        self.scope = scope
        self.logs = logs
        self._resources = resources

    def read_memory(self, address: int, size: int) -> bytes:
        """The captured bytes from `address`: fewer than `size` where the dump has no more."""
        _check_address(address)
        if not 0 <= size <= LARGEST_READ:
            raise RequestError("invalid_request", f"size must be from 0 to {LARGEST_READ}, not {size}")
        return self.native.read_memory(address, size)

    def variables(
        self, thread: int | None = None, frame: int = 0, *, depth: int = 3
    ) -> list[Variable] | None:
        """A frame's arguments, then its locals. None where no PDB describes its function."""
        place, depth = self._place(thread, frame), _checked_depth(depth)
        return _variables().validate_json(self._ask(lambda it: it.variables_json(place, depth)))

    def evaluate(
        self, expression: str, thread: int | None = None, frame: int = 0, *, depth: int = 2
    ) -> Variable:
        """The value of a C++ expression, such as `this->items[2].name`, or the layout of a type."""
        place, text, depth = self._scope(thread, frame), encodable(expression), _checked_depth(depth)
        return Variable.model_validate_json(self._ask(lambda it: it.evaluate_json(place, text, depth)))

    def address_of(self, expression: str, thread: int | None = None, frame: int = 0) -> int:
        """The value of a number or a pointer, or the address of any other object or of a function."""
        place, text = self._scope(thread, frame), encodable(expression)
        return self._ask(lambda it: it.address_of(place, text))

    def operands(self, thread: int | None = None, frame: int = 0) -> Operands | None:
        """What a frame's instruction works on, in the words of the source. None without its code."""
        place = self._place(thread, frame)
        answer = self._ask(lambda it: it.operands_json(place))
        return None if answer == b"null" else Operands.model_validate_json(answer)

    def disassemble(
        self,
        address: int | None = None,
        thread: int | None = None,
        frame: int = 0,
        *,
        before: int = 8,
        after: int = 8,
    ) -> list[Instruction]:
        """The instructions round `address`, or round the one that a frame is running."""
        if address is None:
            place = self._place(thread, frame)
            address = self._ask(lambda it: it.running(place)) or place[1]
        _check_address(address)
        return self._ask(lambda it: disassemble(it, self.report.system.arch, address, before, after))

    def symbolize(self, address: int) -> str | None:
        """`module!name+0x10`, or `module+0x1234` without a name. None outside every module."""
        _check_address(address)
        return self._ask(lambda it: it.name_address(address))

    def wait_chains(self) -> WaitChains:
        """What each thread waits for, who holds it where the dump says, and the cycles."""
        return wait_chains(Scene(self))

    @collector_paused()
    def add_variables(self) -> None:
        """Put every frame's variables in the report. Other threads' are shown less deeply."""
        for thread in self.report.threads:
            depth = 3 if thread.thread_id == self.report.crashing_thread else 2
            for frame in thread.stack_frames:
                if frame.function:
                    frame.variables = self.variables(thread.thread_id, frame.index, depth=depth)

    def _place(self, thread: int | None, frame: int) -> Place:
        return place_of(thread_of(self.report, thread), frame)

    def _scope(self, thread: int | None, frame: int) -> Place | None:
        """Globals need no frame, so a dump without one has them too."""
        is_asked = thread is not None or frame != 0
        return self._place(thread, frame) if is_asked or self.report.stack_frames else None

    def _ask[Answer](self, question: Callable[[_native.Inspector], Answer]) -> Answer:
        """Ask again whenever the answer led to a module whose files had not been looked for."""
        while True:
            inspector = _native.Inspector(self.native, self.scope.catalog)
            try:
                answer = question(inspector)
            except RequestError:
                if not inspector.needs():
                    raise
            else:
                if not inspector.needs():
                    return answer
            self.scope.provide(inspector.needs())

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@cache
def _variables() -> TypeAdapter[list[Variable] | None]:
    return TypeAdapter(list[Variable] | None)


def _check_address(address: int) -> None:
    if not 0 <= address < 1 << 64:
        raise RequestError("invalid_request", f"{address} is not an address")


def _checked_depth(depth: int) -> int:
    if not 0 <= depth <= DEEPEST:
        raise RequestError("invalid_request", f"depth must be from 0 to {DEEPEST}, not {depth}")
    return depth

"""What every rule is given: the dump, the thread that matters, and the frame to blame."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from dumpcore import _native
from dumpcore.blame.rules import Rules, active_rules
from dumpcore.blame.signature import suspects, was_raised
from dumpcore.diagnosis.wording import called, place
from dumpcore.dump import Dump
from dumpcore.report import Confidence, Finding, Frame, Thread

_LONGEST_STACK = 1 << 20


class Scene:
    """`findings` are those of the rules tried so far. Numbers are integers here, not hex strings."""

    def __init__(self, dump: Dump) -> None:
        self.dump = dump
        self.report = report = dump.report
        self.facts = _native.Facts(dump.native)
        self.findings: list[Finding] = []
        self.frames = report.stack_frames
        self.thread_id = report.crashing_thread or 0
        self.word = 4 if report.system.arch == "x86" else 8
        self.raised = was_raised(report.kind, report.exception)
        exception = report.exception
        self.code = int(exception.code, 16) if exception else 0
        self.fault_type = exception.fault_type if exception else ""
        self.parameters = [int(each, 16) for each in exception.parameters] if exception else []
        self.ip = int(exception.instruction_address, 16) if exception else 0
        self._shared: dict[object, Any] = {}

    def shared[Result](self, work: Callable[[Scene], Result]) -> Result:
        """The result of `work`, which runs once however many rules ask."""
        if work not in self._shared:
            self._shared[work] = work(self)
        result: Result = self._shared[work]
        return result

    @cached_property
    def registers(self) -> dict[str, int]:
        return {name: int(value, 16) for name, value in self.report.registers.items()}

    @cached_property
    def _rules(self) -> Rules:
        return active_rules()

    @cached_property
    def _system(self) -> set[str]:
        return self.report.system_modules

    def first_to_blame(self, frames: Sequence[Frame]) -> Frame | None:
        return self._rules.first_to_blame(frames, raised=self.raised, system=self._system)

    def is_own(self, frame: Frame) -> bool:
        """Whether a frame lies in one of the program's own modules."""
        return frame.module is not None and self._rules.is_own_module(frame.module, self._system)

    @cached_property
    def blamed(self) -> Frame | None:
        return self.first_to_blame(self.suspects)

    @cached_property
    def suspects(self) -> Sequence[Frame]:
        return suspects(self.report.kind, self.report.exception, self.frames)

    def physical(self, thread: Thread) -> list[tuple[Frame, int]]:
        """A thread's frames that are not inlined, each with its stack pointer."""
        frames = (frame for frame in thread.stack_frames if not frame.inlined)
        walked = zip(frames, self.facts.frames(thread.thread_id), strict=False)
        # A frame that came from a crash context or from cdb has no known place on the stack.
        return [(frame, sp) for frame, (address, sp) in walked if int(frame.address, 16) == address]

    @cached_property
    def placed(self) -> list[tuple[Frame, int]]:
        """`physical`, for the thread that matters."""
        return self.physical(self.report.threads[self.thread_id]) if self.frames else []

    @cached_property
    def stack(self) -> tuple[int, bytes]:
        """Where the live stack of the thread that matters starts, and its bytes."""
        if not self.placed:
            return 0, b""
        start, end = self.placed[0][1], self.placed[-1][1]
        return start, self.read(start, min(max(end - start, 0), _LONGEST_STACK))

    def callee(self, frame: Frame) -> str | None:
        """The function that a caller frame called, read from its own code."""
        address = int(frame.address, 16)
        call = self.facts.last_call(address)
        return call[0] if call and call[1] == address else None

    def read(self, address: int, size: int) -> bytes:
        return self.dump.native.read_memory(address, size) if 0 <= address < 1 << 64 else b""

    def read_integer(self, address: int, size: int | None = None, *, signed: bool = False) -> int | None:
        """A captured integer, by default of a pointer's size."""
        data = self.read(address, size := size or self.word)
        return int.from_bytes(data, "little", signed=signed) if len(data) == size else None

    def read_constant(self, address: int, size: int) -> tuple[bytes, int]:
        """Bytes that never change, from the dump or else the binary, and what to add to addresses in them."""
        captured = self.read(address, size)
        if len(captured) == size or not 0 <= address < 1 << 64:
            return captured, 0
        linked = self.facts.linked_bytes(address, size)
        return linked if linked and len(linked[0]) > len(captured) else (captured, 0)

    def where(self) -> str:
        """Such as "in `strlen`, called from `Label` at ui.cpp:4"."""
        top, blamed = next((frame for frame in self.frames if frame.module), None), self.blamed
        if top is None:
            return "outside every module"
        if blamed is None or blamed is top:
            return f"in {place(top)}"
        # How Windows and its runtime stop a program is no news.
        if self.raised and (not self.is_own(top) or len(self.suspects) < len(self.frames)):
            return f"in {place(blamed)}"
        # Of the library calls inlined into a function, its author knows only the outermost.
        name = self.frames[blamed.index - 1].function if top.address == blamed.address else top.function
        if not name and self.frames[blamed.index - 1].module == top.module:
            name = self.callee(blamed)
        return f"in {called(name) if name else top.module}, called from {place(blamed)}"

    def finding(
        self,
        kind: str,
        summary: str,
        confidence: Confidence,
        evidence: Iterable[str | None] = (),
        *,
        blame: tuple[int, Frame | None] | None = None,
    ) -> Finding:
        """`summary` gets its full stop here. `blame` is a thread and its frame, if not `blamed`."""
        thread_id, frame = blame or (self.thread_id, self.blamed)
        lines = [line for line in evidence if line]
        if frame and frame.trust == "scan":
            lines.append("The frame to blame was found by searching the stack, so the place is a guess.")
            # Without the caller's code, not even its call could be checked.
            if not self.facts.last_call(int(frame.address, 16)):
                summary = summary.replace(place(frame), f"{place(frame)} (guessed)", 1)
        if frame:
            # A frame of another walk than the report's has the index of its twin there, if it has one.
            frames, key = self.report.threads[thread_id].stack_frames, (frame.address, frame.function)
            frame = next((it for it in frames[frame.index :] if (it.address, it.function) == key), None)
        return Finding(
            kind=kind,
            summary=f"{summary[0].upper()}{summary[1:]}.",
            confidence=confidence,
            evidence=lines,
            thread_id=thread_id if self.report.threads else None,
            frame_index=frame.index if frame else None,
        )

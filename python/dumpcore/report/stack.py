"""Threads, their frames, and the variables in them."""

from typing import Literal

from dumpcore.report.base import Model

Trust = Literal["context", "unwind_info", "frame_size", "frame_pointer", "scan", "unreal", "cdb"]
WalkEnd = Literal[
    "thread_start", "no_caller_found", "stack_not_in_dump", "no_context", "unsupported_cpu", "frame_limit"
]


class Variable(Model):
    """An argument, local, global or member. `value` is text, with integers in decimal."""

    name: str
    type: str
    state: Literal["available", "optimized_out", "not_in_dump"]
    value: str | None = None
    children: list[Variable] | None = None


class Frame(Model):
    """One call. A caller's `address` is its return address; inlined frames share their holder's address.

    Its `role` is `reporting` where Unreal says that it only reports the failure.
    """

    index: int
    address: str
    module: str | None = None
    module_offset: str | None = None
    function: str | None = None
    file: str | None = None
    line: int | None = None
    inlined: bool = False
    trust: Trust
    role: Literal["reporting"] | None = None
    aliases: list[str] | None = None
    local_file: str | None = None
    variables: list[Variable] | None = None

    @property
    def location(self) -> str:
        """Such as `game.exe+0x1a2b`, or the address outside every module."""
        return "+".join(filter(None, [self.module, self.module_offset])) or self.address


class Fold(Model):
    """Frames left out of a very deep stack: `omitted` physical ones stood before frame `before_index`."""

    before_index: int
    omitted: int
    cycle_length: int | None = None


class Thread(Model):
    """A thread. `thread_id` is its index in the report, as a debugger numbers it.

    `role` is what Unreal uses it for, such as `game`, `render` or `worker`.
    """

    thread_id: int
    os_thread_id: int
    name: str | None = None
    role: str | None = None
    stack_frames: list[Frame]
    walk_end: WalkEnd
    folds: list[Fold] | None = None
    cpu_user_time_seconds: float | None = None
    cpu_kernel_time_seconds: float | None = None

"""A frame's instruction, in the words of the source."""

from dumpcore.report.base import Model


class Operand(Model):
    """What a register or a stack slot holds: `expression`, plus `offset` bytes.

    `expression` is null unless every path to the instruction agrees on it. Its names are those of
    `function`, which may be an inlined call. `origin` is where a variable's value came from, such as
    `w->owner` for an inlined `this`. `value` is null if it is neither in a register nor in the dump.
    """

    location: str | None
    value: int | None
    expression: str | None
    type: str | None
    offset: int
    function: str | None
    origin: str | None


class Access(Model):
    """A read or a write at `base` + `displacement`, plus an index if `indexed`.

    `member` is what lies there, as `Pawn::health`, and `expression` is the same as `w->owner->health`.
    """

    write: bool
    size: int
    address: int | None
    displacement: int
    indexed: bool
    base: Operand
    member: str | None
    expression: str | None


class Operands(Model):
    """The instruction that faulted, or in a caller's frame the call that is running.

    `target` is set for an indirect call or jump, and `divisor` for a division. A call has four
    `arguments`, whether or not the callee takes as many; on x86 they are those on the stack.
    """

    address: int
    mnemonic: str
    accesses: list[Access]
    target: Operand | None
    divisor: Operand | None
    arguments: list[Operand]

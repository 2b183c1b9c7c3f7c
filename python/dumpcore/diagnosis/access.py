"""The faulting instruction, and the pointer that it went through."""

from typing import NamedTuple

from dumpcore.diagnosis.scene import Scene
from dumpcore.text import counted

# Windows maps nothing below this.
NULL_REGION = 0x10000
# What Windows records for a general protection fault, whatever was touched and however.
NO_ADDRESS = (1 << 64) - 1


class MemoryUse(NamedTuple):
    base: str | None
    offset_register: str | None
    scale: int
    displacement: int
    size: int
    writes: bool
    thread_local: bool


class Instruction(NamedTuple):
    """`extension` is the CPU feature that it needs; `register` is its first operand, if that is one."""

    mnemonic: str
    extension: str
    register: str | None
    memory: list[MemoryUse]


class Access(NamedTuple):
    """`pointers` are the registers that could hold the pointer; `use` is None where the code is unknown."""

    kind: str
    address: int
    pointers: dict[str, int]
    use: MemoryUse | None = None

    @property
    def verb(self) -> str:
        return {"read": "read of", "write": "write to", "execute": "jump to"}.get(self.kind, "access to")

    @property
    def evidence(self) -> str | None:
        """How the instruction made the address."""
        if not (use := self.use):
            return None
        if not self.pointers and not use.offset_register:
            return f"The instruction holds the address {self.address:#x} as a constant."
        scale = f"*{use.scale}" * (use.scale > 1)
        terms = "+".join(filter(None, [use.base, use.offset_register and use.offset_register + scale]))
        offset = f"{use.displacement:+#x}" if use.displacement else ""
        size = counted(use.size, "byte") if use.size else "memory"
        values = " and ".join(f"{name} = {value:#x}" for name, value in self.pointers.items())
        return f"The instruction {self.kind}s {size} at [{terms}{offset}]{values and ', with '}{values}."


def is_canonical(address: int) -> bool:
    """Whether an x64 processor takes it for an address at all."""
    return address >> 47 in (0, 0x1FFFF)


def faulting_instruction(scene: Scene) -> Instruction | None:
    found = scene.facts.instruction(scene.ip)
    return Instruction(*found[:3], [MemoryUse(*use) for use in found[3]]) if found else None


def effective_address(scene: Scene, use: MemoryUse) -> int | None:
    registers = [scene.registers.get(name) if name else 0 for name in (use.base, use.offset_register)]
    base, offset = registers
    if base is None or offset is None or use.thread_local:
        return None
    return (base + offset * use.scale + use.displacement) % (1 << 8 * scene.word)


def faulting_access(scene: Scene) -> Access | None:
    """What an access violation touched. Ask through `scene.shared`."""
    exception = scene.report.exception
    if not exception or not exception.access or not exception.fault_address:
        return None
    address = int(exception.fault_address, 16)
    # Without DEP, x86 reports the fetch of an instruction as a read.
    if exception.access == "execute" or (address == scene.ip and exception.access == "read"):
        return Access("execute", address, {})
    instruction = scene.shared(faulting_instruction)
    unrecorded = address == NO_ADDRESS or (scene.word == 4 and address == 0xFFFFFFFF)
    accesses = [
        Access("write" if use.writes else "read", at, _pointers(scene, use), use)
        for use in (instruction.memory if instruction else ())
        if (at := effective_address(scene, use)) is not None
    ]
    for access in accesses:
        if access.use and 0 <= address - access.address < max(access.use.size, 1):
            return access._replace(kind=exception.access, address=address)
    if not unrecorded:
        return Access(exception.access, address, {})
    if wild := [access for access in accesses if not is_canonical(access.address)]:
        return wild[0]
    if instruction and instruction.mnemonic in ("call", "jmp", "ret"):
        register = instruction.register
        target = scene.registers.get(register) if register else None
        if not register and accesses:
            target = scene.read_integer(accesses[0].address)
        if target and not is_canonical(target):
            return Access("execute", target, {register: target} if register else {})
    # Vector instructions fault the same way on an address that is not a multiple of their size.
    misaligned = (it for it in accesses if it.use and it.use.size >= 16 and it.address % it.use.size)
    return next(misaligned, Access("unknown", NO_ADDRESS, {}))


def _pointers(scene: Scene, use: MemoryUse) -> dict[str, int]:
    # Unless it is scaled, either register can be the pointer.
    names = (use.base, use.offset_register if use.scale == 1 else None)
    return {name: scene.registers[name] for name in names if name}

"""Instructions, with their symbols and source lines."""

import capstone

from dumpcore._native import Inspector
from dumpcore.errors import RequestError
from dumpcore.report.base import Model

MOST_INSTRUCTIONS = 1000
LONGEST_INSTRUCTION = 15
MODES = {
    "x64": (capstone.CS_ARCH_X86, capstone.CS_MODE_64),
    "x86": (capstone.CS_ARCH_X86, capstone.CS_MODE_32),
    "arm64": (capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM),
}


class Instruction(Model):
    """`function`, `file` and `line` are the innermost inlined call's. `target` names what it refers to."""

    address: str
    bytes: str
    text: str
    target: str | None = None
    function: str | None = None
    file: str | None = None
    line: int | None = None
    current: bool = False


def disassemble(
    inspector: Inspector, arch: str | None, address: int, before: int, after: int
) -> list[Instruction]:
    """The instruction that holds `address`, and as many round it as the dump or the binary has."""
    if min(before, after) < 0 or before + after > MOST_INSTRUCTIONS:
        message = f"before and after must not be negative, nor more than {MOST_INSTRUCTIONS} together"
        raise RequestError("invalid_request", message)
    if arch not in MODES:
        raise RequestError("invalid_request", "this CPU's instructions cannot be read")
    starts = inspector.instruction_starts(address, before)
    start = starts[0]
    code = inspector.read_code(start, address - start + (after + 1) * LONGEST_INSTRUCTION)
    if len(code) <= address - start:
        message = f"the code at {address:#x} is not in the dump, and its binary is not among the symbols"
        raise RequestError("not_in_dump", message)
    decoder = capstone.Cs(*MODES[arch])
    decoder.detail = decoder.skipdata = True
    listing = []
    for decoded in decoder.disasm(code, start, len(starts) + after):
        # Where the captured code ends inside an instruction, what is left of it means nothing.
        if not decoded.id and decoded.address > address:
            break
        function, file, line = inspector.source_position(decoded.address) or (None, None, None)
        target = _target(decoded, arch)
        listing.append(
            Instruction(
                address=f"{decoded.address:#x}",
                bytes=decoded.bytes.hex(),
                text=f"{decoded.mnemonic} {decoded.op_str}".rstrip(),
                target=None if target is None else inspector.name_address(target),
                function=function,
                file=file,
                line=line,
                current=decoded.address <= address < decoded.address + decoded.size,
            )
        )
    return listing


def _target(decoded: capstone.CsInsn, arch: str) -> int | None:
    """The address that an instruction spells out."""
    for operand in decoded.operands if decoded.id else ():
        if operand.type == capstone.CS_OP_IMM and (
            arch == "x86" or decoded.group(capstone.CS_GRP_BRANCH_RELATIVE)
        ):
            return int(operand.imm) % 2**64
        if arch != "arm64" and operand.type == capstone.x86.X86_OP_MEM and not operand.mem.segment:
            if operand.mem.base == capstone.x86.X86_REG_RIP:
                return int(decoded.address + decoded.size + operand.mem.disp) % 2**64
            if not operand.mem.base:
                return int(operand.mem.disp) % 2**32
    return None

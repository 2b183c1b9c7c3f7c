"""An instruction that the processor refused: a trap, a missing extension, or bytes that are not code."""

from dumpcore.diagnosis.access import faulting_instruction
from dumpcore.diagnosis.scene import Scene
from dumpcore.report import Confidence, Finding

_PRIVILEGED = 0xC0000096
# Every x64 processor has these.
_BASELINE = ("INTEL", "X64", "FPU", "CMOV", "MMX", "MULTIBYTENOP")


def find(scene: Scene) -> Finding | None:
    instruction = scene.shared(faulting_instruction)
    confidence: Confidence = "proven"
    evidence = [f"The instruction is `{instruction.mnemonic}`."] if instruction else []
    if scene.code == _PRIVILEGED:
        why = ": only the kernel may run it"
    elif not instruction:
        why = ""
    elif instruction.mnemonic in ("ud0", "ud1", "ud2"):
        why = ": a trap that the compiler placed, for a failed check or for code that must not be reached"
    elif instruction.mnemonic == "invalid":
        why, evidence = (
            ": the bytes there are not code",
            [f"The bytes are {scene.read(scene.ip, 8).hex(' ')}."],
        )
    elif not instruction.extension.startswith(_BASELINE) and instruction.extension not in ("SSE", "SSE2"):
        why, confidence = f": it needs {instruction.extension}, which this processor seems to lack", "likely"
    else:
        why = ""
    return scene.finding(
        "illegal_instruction", f"illegal instruction {scene.where()}{why}", confidence, evidence
    )

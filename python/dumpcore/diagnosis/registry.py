"""The rules, and when each is tried. A rule's module is imported only then."""

from importlib import import_module
from typing import NamedTuple

from dumpcore.diagnosis.scene import Scene
from dumpcore.dump import Dump
from dumpcore.report import Finding


class Rule(NamedTuple):
    """`triggers` are separated by spaces: a `fault_type`, `kind:` and a report's kind, or `unreal`.

    The first finding is the verdict. After it, only a rule that `adds` is still tried.
    """

    module: str
    triggers: str
    adds: bool = False


RULES = (
    Rule("dumpcore.unreal.failure", "unreal"),
    Rule("dumpcore.unreal.stall", "unreal"),
    Rule(".heap_corruption", "heap_corruption access_violation breakpoint"),
    Rule(".unloaded_module", "access_violation"),
    Rule(".poison_value", "access_violation"),
    Rule(".null_call", "access_violation"),
    Rule(".null_dereference", "access_violation"),
    Rule(".bit_flip", "access_violation", adds=True),
    Rule(".access_violation", "access_violation guard_page"),
    Rule(".divide_by_zero", "divide_by_zero"),
    Rule(".illegal_instruction", "illegal_instruction"),
    Rule(".stack_overflow", "stack_overflow"),
    Rule(".assertion", "assertion fail_fast abort breakpoint"),
    Rule(".gcc_exception", "cpp_exception fail_fast abort"),
    Rule(".out_of_memory", "out_of_memory cpp_exception fail_fast abort breakpoint"),
    Rule(".cpp_exception", "cpp_exception fail_fast abort breakpoint"),
    Rule(".fail_fast", "fail_fast abort invalid_parameter"),
    Rule(".deadlock", "kind:snapshot kind:hang"),
    Rule(".handling", "kind:snapshot"),
    Rule("dumpcore.unreal.hang", "unreal"),
    Rule(".hang", "kind:snapshot kind:hang"),
    Rule("dumpcore.unreal.rendering", "unreal", adds=True),
    Rule(".exception", "kind:crash"),
)


def diagnose(dump: Dump) -> list[Finding]:
    """The findings on an open dump, the verdict first."""
    report = dump.report
    triggers = {f"kind:{report.kind}"}
    # The exception in a snapshot is only how the dump was asked for.
    if report.exception and report.kind not in ("snapshot", "hang"):
        triggers.add(report.exception.fault_type)
    if report.unreal:
        triggers.add("unreal")
    scene = Scene(dump)
    for rule in RULES:
        if (rule.adds or not scene.findings) and not triggers.isdisjoint(rule.triggers.split()):
            finding = import_module(rule.module, "dumpcore.diagnosis.rules").find(scene)
            scene.findings += [finding] if finding else []
    return scene.findings

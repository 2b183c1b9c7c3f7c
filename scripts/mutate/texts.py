"""The texts that mutations start from, written from what the fixtures' reports say."""

from dumpcore.report import Report

EXPRESSION_WORDS = [
    *"*&.[]()+-/%<!~^|,",
    *("->", "<<", ">>", "==", "&&", "::", "@rsp", "@esp", "@rip", "this", "typeid(", "sizeof(", "nullptr"),
    *(
        "(char*)",
        "(wchar_t*)",
        "(int)",
        "(unsigned __int64)",
        "(double)",
        "(void**)",
        "(bool)",
        "[-1]",
        "1.5",
    ),
    *("+0x7fffffffffffffff", "*0xffffffffffffffff", "/-1", "%0", "<<64", "[0x7fffffffffffffff]", "(Player*)"),
]
UNREAL_WORDS = [
    *("<![CDATA[", "]]>", "<!--", "-->", "&#x110000;", "&#xD800;", "&amp;", "<Thread>", "</Thread>", "<a/>"),
    *("Assert", "Ensure", "Stall", "GPUCrash", "OutOfMemory", "Hang", "true", " + ", "[File:", "[Line: "),
    *("Assertion failed: ", "Fatal error: ", "LogWindows: Error: ", "=== Critical error: ===", "C:\\Users\\"),
]
_CFI = {
    "x64": ".cfa: $rsp 40 + .ra: .cfa 8 - ^ $rbx: .cfa 16 - ^",
    "x86": ".cfa: $esp 8 + .ra: .cfa 4 - ^ $ebp: .cfa 8 - ^",
    "arm64": ".cfa: sp 16 + .ra: .cfa -8 + ^ x29: .cfa -16 + ^",
}
_PROGRAM = "$T0 .raSearch = $T1 $T0 4 - 8 @ = $eip $T0 ^ = $esp $T0 4 + = $ebp $T0 .cbLocals - ^ ="


def breakpad_symbols(report: Report) -> str:
    """A `.sym` for the main module, with every kind of record round each of its frames."""
    main, cpu = report.modules[0], report.system.arch or "x64"
    lines = [
        f"MODULE windows {cpu.replace('x64', 'x86_64')} {main.debug_id} {main.debug_file}",
        f"INFO CODE_ID {main.code_id} {main.module}",
        "FILE 0 C:\\src\\main.cpp",
        "INLINE_ORIGIN 0 static int Box<int, 2>::Inner(char *) const",
    ]
    frames = (frame for thread in report.threads for frame in thread.stack_frames)
    names = {int(it.module_offset or "0", 16) - 8: it.function for it in frames if it.module == main.module}
    for at, name in sorted(names.items()):
        lines += [f"FUNC {at:x} 10 4 {name}(int)", f"INLINE 0 7 0 0 {at + 4:x} 8", f"{at:x} 10 12 0"]
    for index, at in enumerate(sorted(names)):
        lines.append(f"PUBLIC {at + 16:x} 0 Public{index}")
        if cpu == "x86" and index % 3:
            kind, rest = (4, f"1 {_PROGRAM}") if index % 3 == 1 else (0, "0 1")
            lines.append(f"STACK WIN {kind} {at:x} 10 3 0 4 8 c 0 {rest}")
        else:
            lines += [f"STACK CFI INIT {at:x} 10 {_CFI[cpu]}", f"STACK CFI {at + 2:x} {_CFI[cpu]}"]
    return "\n".join(lines) + "\n"


def cdb_output(report: Report) -> str:
    """What `r`, `kn` and `lm` print for the relevant thread."""
    frames = report.stack_frames[:20]
    addresses = [int(frame.address, 16) for frame in frames]
    lines = [
        f"rip={addresses[0]:016x} rsp=000000fb27d4f548",
        " # Child-SP          RetAddr           Call Site",
    ]
    for frame, caller in zip(frames, [*addresses[1:], 0], strict=True):
        place = "(Inline Function) --------`--------" if frame.inlined else f"000000fb`27d4f548 {caller:016x}"
        lines.append(
            f"{frame.index:02x} {place} app!{frame.function}+0x10 [{frame.file} @ {frame.line or 1}]"
        )
    for module in report.modules:
        base = int(module.base, 16)
        lines.append(f"{base:016x} {base + module.size:016x}   app   C (private pdb symbols)  C:\\app.pdb")
    return "\n".join(lines) + "\n"

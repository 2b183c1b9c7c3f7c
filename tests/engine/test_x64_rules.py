"""x64 unwind records, beside an emulator that runs the code and beside pefile."""

import struct
from importlib.resources import files

import pefile
import pytest
import unicorn
from unicorn import x86_const

import dumpcore
from tests.made import REGISTERS, TEXT, XDATA, MadeDump, context, dll, words

BASE, CALLER_BASE, STACK, STACK_END = 0x7FF6_0000_0000, 0x7FF7_0000_0000, 0x10_0000, 0x20_0000
RETURN, ENTRY_SP = CALLER_BASE + 0x1235, STACK_END - 0x38
KEPT = {name: 0x1100 + number for number, name in enumerate(["rbx", "rbp", "rsi", "rdi", "r12", "r15"])}
PUSH, ALLOC_LARGE, ALLOC_SMALL, SET_FRAME, SAVE, SAVE_FAR, EPILOG, MACHINE_FRAME = 0, 1, 2, 3, 4, 5, 6, 10


def info(prolog, *codes, frame=0, chained=None, version=1):
    """Each code is its offset, operation, operand and further slots, latest first."""
    slots = b"".join(
        struct.pack(f"<2B{len(more)}H", at, op | operand << 4, *more) for at, op, operand, *more in codes
    )
    head = bytes([version | (0x20 if chained else 0), prolog, len(slots) // 2, frame])
    return head + slots + bytes(len(slots) % 4) + (struct.pack("<3I", *chained) if chained else b"")


# Each is code, then its records' ranges and unwind data. Every one overwrites the registers that it saves.
FUNCTIONS = {
    "pushes": (
        # push rbx; push r12; sub rsp,28h; xor ebx,ebx; xor r12d,r12d; add rsp,28h; pop r12; pop rbx; ret
        "53 4154 4883ec28 31db 4531e4 4883c428 415c 5b c3",
        [(0, 20, info(7, (7, ALLOC_SMALL, 4), (3, PUSH, 12), (1, PUSH, 3)))],
    ),
    "version 2": (
        "53 4154 4883ec28 31db 4531e4 4883c428 415c 5b c3",
        [
            (
                0,
                20,
                info(
                    7,
                    (4, EPILOG, 1),
                    (0, EPILOG, 0),
                    (7, ALLOC_SMALL, 4),
                    (3, PUSH, 12),
                    (1, PUSH, 3),
                    version=2,
                ),
            )
        ],
    ),
    "home space": (
        # mov [rsp+8],rsi; push rdi; sub rsp,200h; xor esi,esi; mov rsi,[rsp+210h]; add rsp,200h; pop rdi; ret
        "4889742408 57 4881ec00020000 31f6 488bb42410020000 4881c400020000 5f c3",
        [(0, 32, info(13, (13, SAVE, 6, 0x42), (13, ALLOC_LARGE, 0, 0x40), (6, PUSH, 7)))],
    ),
    "far save": (
        # sub rsp,90008h; mov [rsp+90000h],r15; xor r15d,r15d; mov r15,[rsp+90000h]; add rsp,90008h; ret
        "4881ec08000900 4c89bc2400000900 4531ff 4c8bbc2400000900 4881c408000900 c3",
        [(0, 34, info(15, (15, SAVE_FAR, 15, 0, 9), (7, ALLOC_LARGE, 1, 8, 9)))],
    ),
    "alloca": (
        # push rbp; sub rsp,40h; lea rbp,[rsp+20h]; mov [rbp+10h],rbx; sub rsp,100h; and rsp,-40h;
        # xor ebx,ebx; mov rbx,[rbp+10h]; lea rsp,[rbp+20h]; pop rbp; ret
        "55 4883ec40 488d6c2420 48895d10 4881ec00010000 4883e4c0 31db 488b5d10 488d6520 5d c3",
        [
            (
                0,
                37,
                info(14, (14, SAVE, 3, 6), (10, SET_FRAME, 0), (5, ALLOC_SMALL, 7), (1, PUSH, 5), frame=0x25),
            )
        ],
    ),
    "frame before allocation": (
        # push rbp; mov rbp,rsp; sub rsp,30h; nop; add rsp,30h; pop rbp; ret
        "55 4889e5 4883ec30 90 4883c430 5d c3",
        [(0, 15, info(8, (8, ALLOC_SMALL, 5), (4, SET_FRAME, 0), (1, PUSH, 5), frame=5))],
    ),
    "jump within, then a tail call": (
        # push rbx; xor ebx,ebx; jmp +1; int3; nop; pop rbx; jmp leaf; leaf: nop; ret
        "53 31db eb01 cc 90 5b e900000000 90 c3",
        [(0, 13, info(1, (1, PUSH, 3)))],
    ),
    "indirect tail call": (
        # push rbx; xor ebx,ebx; lea rax,[leaf]; pop rbx; rex.w jmp rax; leaf: ret
        "53 31db 488d0504000000 5b 48ffe0 c3",
        [(0, 14, info(1, (1, PUSH, 3)))],
    ),
    "chained, with odd counts": (
        # sub rsp,28h | push rsi; xor esi,esi; nop | pop rsi; add rsp,28h; ret
        "4883ec28 56 31f6 90 5e 4883c428 c3",
        [
            (0, 4, info(4, (4, ALLOC_SMALL, 4))),
            (4, 9, info(1, (1, PUSH, 6), chained=(TEXT, TEXT + 4, XDATA))),
            (9, 14, info(0, chained=(TEXT, TEXT + 4, XDATA))),
        ],
    ),
}


def library(code, records):
    table = [(begin, end, 64 * index) for index, (begin, end, _) in enumerate(records)]
    return dll(bytes.fromhex(code), b"".join(data.ljust(64, b"\0") for *_, data in records), table)


def each_instruction(image):
    """A dump from before each instruction that runs."""
    cpu = unicorn.Uc(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64)
    ids = {name: getattr(x86_const, f"UC_X86_REG_{name.upper()}") for name in [*REGISTERS, "rip"]}
    for start, size in [(BASE, len(image)), (STACK, STACK_END - STACK), (CALLER_BASE, 0x2000)]:
        cpu.mem_map(start, size)
    cpu.mem_write(BASE, image)
    cpu.mem_write(ENTRY_SP, words(RETURN))
    for name, value in {**KEPT, "rsp": ENTRY_SP, "rip": BASE + TEXT}.items():
        cpu.reg_write(ids[name], value)
    while (registers := {name: cpu.reg_read(ids[name]) for name in ids})["rip"] != RETURN:
        dump = (
            MadeDump()
            .module("C:\\app\\made.dll", BASE)
            .module("C:\\app\\caller.dll", CALLER_BASE, timestamp=2)
        )
        yield dump.thread(bytes(cpu.mem_read(registers["rsp"], STACK_END - registers["rsp"])), **registers)
        cpu.emu_start(registers["rip"], 0, count=1)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("where", ["file", "memory", "code alone"])
def test_the_caller_and_its_registers_are_right_at_every_instruction(name, where, tmp_path):
    image = library(*FUNCTIONS[name])
    if where == "file":
        (tmp_path / "made.dll").write_bytes(image)
    captured = {"file": {}, "memory": {BASE: image}, "code alone": {BASE + TEXT: image[TEXT:][:128]}}[where]
    analyzer = dumpcore.Analyzer(tmp_path)
    stops = list(each_instruction(image))
    assert len(stops) >= 6
    for stop in stops:
        stop.memory |= captured
        with analyzer.open(bytes(stop)) as dump:
            top, caller = dump.report.stack_frames
            assert caller.address == hex(RETURN), top
            if where != "code alone":
                assert caller.trust == "unwind_info"
                for register, value in {**KEPT, "rsp": ENTRY_SP + 8}.items():
                    assert dump.evaluate(f"@{register}", frame=1).value == str(value), (top, register)
                assert dump.evaluate("@rax", frame=1).value is None


@pytest.mark.parametrize("error_code", [0, 1])
def test_a_machine_frame_leads_to_an_interrupted_one(error_code):
    image = library("90 c3", [(0, 1, info(0, (0, MACHINE_FRAME, error_code)))])
    resumed = BASE + TEXT + 1
    stack = words(*[7] * error_code, resumed, 0x33, 0, STACK + 0x88).ljust(0x88, b"\0") + words(RETURN)
    dump = MadeDump(memory={BASE: image}).module("made.dll", BASE).module("caller.dll", CALLER_BASE)
    frames = dumpcore.analyze(bytes(dump.thread(stack, rip=BASE + TEXT, rsp=STACK))).stack_frames
    assert [int(frame.address, 16) for frame in frames] == [BASE + TEXT, resumed, RETURN]


def test_a_record_that_chains_to_itself_ends():
    image = library("90 90", [(0, 2, info(0, chained=(TEXT, TEXT + 2, XDATA)))])
    dump = (
        MadeDump(memory={BASE: image}).module("made.dll", BASE).thread(bytes(64), rip=BASE + TEXT, rsp=STACK)
    )
    (thread,) = dumpcore.analyze(bytes(dump)).threads
    assert (len(thread.stack_frames), thread.walk_end) == (1, "no_caller_found")


def test_a_null_return_address_does_not_hide_the_rest_of_the_stack():
    kernel32, ntdll = 0x7FF8_0000_0000, 0x7FF9_0000_0000
    dump = MadeDump(memory={BASE: library("90 90", [(0, 2, info(0, (0, ALLOC_SMALL, 4)))])}).module(
        "made.dll", BASE
    )
    dump.module("C:\\Windows\\System32\\KERNEL32.DLL", kernel32).module(
        "C:\\Windows\\SYSTEM32\\ntdll.dll", ntdll
    )
    stack = bytes(0x58) + words(kernel32 + 0x1234) + bytes(0x28) + words(ntdll + 0x2651) + bytes(0x100)
    (thread,) = dumpcore.analyze(bytes(dump.thread(stack, rip=BASE + TEXT, rsp=STACK))).threads
    assert [frame.module for frame in thread.stack_frames] == ["made.dll", "KERNEL32.DLL", "ntdll.dll"]
    assert thread.walk_end == "thread_start"


def test_an_exception_whose_thread_is_not_listed_still_gets_its_stack():
    at_fault = context(rip=0, rsp=STACK + 8)
    dump = MadeDump(memory={STACK: words(0, RETURN)}, exception=(77, 0xC0000005, [8, 0], at_fault))
    report = dumpcore.analyze(bytes(dump.module("caller.dll", CALLER_BASE).thread(b"", rip=1, rsp=0x8000)))
    assert report.threads[report.crashing_thread].os_thread_id == 77
    assert [frame.address for frame in report.stack_frames] == ["0x0", hex(RETURN)]


def test_msvcs_frames_have_the_sizes_that_pefile_reads(tmp_path):
    """distlib's launcher is built by MSVC. Each function is stopped just after its prolog."""
    content = (files("distlib") / "t64.exe").read_bytes()
    (tmp_path / "t64.exe").write_bytes(content)
    program = pefile.PE(data=content)
    made = MadeDump().module(
        "t64.exe", BASE, program.OPTIONAL_HEADER.SizeOfImage, program.FILE_HEADER.TimeDateStamp
    )
    expected = []
    for function in program.DIRECTORY_ENTRY_EXCEPTION:
        record, sp = function.unwindinfo, STACK * (len(expected) + 1)
        if record.UNW_FLAG_CHAININFO:
            continue
        size = 0
        frame = {}
        for code in record.UnwindCodes:
            if isinstance(code, pefile.PrologEpilogOpSetFP):
                frame[REGISTERS[record.FrameRegister]] = sp + size + 16 * record.FrameOffset
            size += 8 * isinstance(code, pefile.PrologEpilogOpPushReg)
            size += code.get_alloc_size() if hasattr(code, "get_alloc_size") else 0
        rip = BASE + function.struct.BeginAddress + record.SizeOfProlog
        made.thread(words(*range(0x5000, 0x5000 + size + 16, 8)), rip=rip, rsp=sp, **frame)
        expected.append(hex(0x5000 + size))
    assert len(expected) > 200
    report = dumpcore.analyze(bytes(made), tmp_path)
    assert [thread.stack_frames[1].address for thread in report.threads] == expected

"""The text here has the layout of cdb 10's output."""

import pytest

from dumpcore.cdb.merge import merge
from dumpcore.cdb.transcript import Call, CdbFrame, parse
from dumpcore.report import Fold, Frame, Module, Thread

X64 = r"""
ntdll!NtGetContextThread+0x14:
00007ffe`1d9a3b14 c3              ret
0:000> cdb: Reading initial command '.ecxr; r; kn 0x100; lm; q'
rip=00007ff700001010 rsp=000000fb27d4f548 rbp=0000000000000000
  *** Stack trace for last set context - .thread/.cxr resets it
 # Child-SP          RetAddr               Call Site
00 (Inline Function) --------`--------     app!Row<int,char [4]>::operator[]+0x4 (Inline Function @ 00007ff7`00001010) [C:\a [b]\row.h @ 7]
01 000000fb`27d4f548 00007ffe`00002020     app!`anonymous namespace'::operator++0x10 [C:\소스\main.cpp @ 12]
02 000000fb`27d4f550 00007ffe`10003030     lib!NearestExport+0x1569a
*** WARNING: Unable to verify timestamp for mod.dll
03 000000fb`27d4f580 000002d0`e19566a8     mod+0x3030
04 000000fb`27d4f588 00000000`00000000     0x000002d0`e19566a8
start             end                 module name
00007ff7`00000000 00007ff7`00010000   app      C (private pdb symbols)  C:\out\app.pdb
00007ffe`00000000 00007ffe`00020000   lib        (export symbols)       lib.dll
00007ffe`10000000 00007ffe`10020000   mod      T (no symbols)
quit:
"""  # noqa: E501

X86 = """
eip=00401010 esp=0011f658 ebp=0011f698 iopl=0         nv up ei pl nz na pe nc
 # ChildEBP RetAddr
00 (Inline) -------- app!Inner+0x3
01 0011f698 00402020 app!Outer+0x10
WARNING: Stack unwind information not available. Following frames may be wrong.
02 0011f6bc 00403030 app!Middle
03 0011f8b8 00000000 app!Last+0x5
start    end        module name
00400000 00410000   app        (pdb symbols)          C:\\out\\app.pdb
"""


def test_x64():
    calls = [
        Call("Row<int,char [4]>::operator[]", r"C:\a [b]\row.h", 7),
        Call("`anonymous namespace'::operator+", r"C:\소스\main.cpp", 12),
    ]
    assert parse(X64.replace("\n", " \r\n")) == [
        CdbFrame(0x7FF700001010, calls, True),
        CdbFrame(0x7FFE00002020, [], True),
        CdbFrame(0x7FFE10003030, [], True),
        CdbFrame(0x2D0E19566A8, [], False),
    ]


def test_x86():
    assert [
        (frame.address, [call.function for call in frame.calls], frame.exact) for frame in parse(X86)
    ] == [
        (0x401010, ["Inner", "Outer"], True),
        (0x402020, ["Middle"], True),
        (0x403030, ["Last"], False),
    ]


def test_names_from_a_mismatched_pdb_are_dropped():
    assert parse(X64.replace("app      C", "app      M"))[0].calls == []


def test_output_cut_anywhere_gives_no_wrong_frame():
    whole = parse(X64)
    for end in range(len(X64)):
        for cut, full in zip(parse(X64[:end]), whole, strict=False):
            assert cut.address == full.address
            assert cut.calls in ([], full.calls)


def thread(*frames, walk_end="thread_start", folds=None):
    stack = [Frame(index=index, address=hex(at), trust=trust) for index, (at, trust) in enumerate(frames)]
    return Thread(thread_id=0, os_thread_id=1, stack_frames=stack, walk_end=walk_end, folds=folds)


MODULES = [Module(module="app.exe", path="app.exe", base="0x0", size=100, code_id="0")]
SCANNED = [(1, "context"), (8, "scan"), (9, "scan"), (4, "scan")]
UNWOUND = [(1, "context"), (8, "unwind_info"), (4, "unwind_info")]


@pytest.mark.parametrize(
    ("ours", "exact", "merged"),
    [
        (thread(*SCANNED), True, [(1, "context"), (2, "cdb"), (3, "cdb"), (4, "scan")]),
        (thread(*SCANNED), False, SCANNED),
        (thread(*UNWOUND), True, UNWOUND),
        (
            thread((1, "context"), walk_end="no_caller_found"),
            True,
            [(1, "context"), (2, "cdb"), (3, "cdb"), (4, "cdb")],
        ),
        (thread((7, "context"), (8, "scan")), True, [(7, "context"), (8, "scan")]),
    ],
    ids=["replaces-guesses", "guess-for-guess", "exact-wins", "continues", "another-thread"],
)
def test_whose_walk_is_believed(ours, exact, merged):
    merge(ours, [CdbFrame(address, [], exact or address == 1) for address in (1, 2, 3, 4)], MODULES)
    assert [(int(frame.address, 16), frame.trust) for frame in ours.stack_frames] == merged


def test_a_fold_keeps_its_place_when_inlined_calls_are_added():
    ours = thread(*UNWOUND, folds=[Fold(before_index=2, omitted=900)])
    merge(ours, [CdbFrame(1, [Call("inner", None, None), Call("outer", None, None)], True)], MODULES)
    assert ours.stack_frames[ours.folds[0].before_index].address == "0x4"

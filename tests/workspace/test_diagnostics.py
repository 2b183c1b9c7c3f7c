from dataclasses import astuple

import pytest

from dumpcore.workspace.diagnostics import Diagnostics

CASES = {
    r"  1>C:\a (x86)\b.cpp(12,5): error C2065: 'x': undeclared [C:\a\app.vcxproj]": (
        r"C:\a (x86)\b.cpp",
        12,
        "C2065: 'x': undeclared",
    ),
    r"b.h(3): fatal error C1083: Cannot open 'c.h'": ("b.h", 3, "C1083: Cannot open 'c.h'"),
    r"D:\b.cpp(7,1): error: expected ';'": (r"D:\b.cpp", 7, "expected ';'"),
    r"D:\b.cpp(7): error : Unrecognized type 'FOo'": (r"D:\b.cpp", 7, "Unrecognized type 'FOo'"),
    "\x1b[01m\x1b[K../b.cpp:4:9:\x1b[m \x1b[31merror: \x1b[mno 'f(1)'": ("../b.cpp", 4, "no 'f(1)'"),
    "C:/b.cpp:4:9: fatal error: c.h: No such file": ("C:/b.cpp", 4, "c.h: No such file"),
    "/usr/bin/ld: b.cpp:(.text+0x9): undefined reference to `f()'": (
        "b.cpp",
        0,
        "undefined reference to `f()'",
    ),
    "/s/b.cpp:8: undefined reference to `f()'": ("/s/b.cpp", 8, "undefined reference to `f()'"),
    "b.obj : error LNK2019: unresolved external symbol f": (
        "b.obj",
        0,
        "LNK2019: unresolved external symbol f",
    ),
    "CMake Error at CMakeLists.txt:3 (foo):\n  Unknown command": ("CMakeLists.txt", 3, "Unknown command"),
    "2: /s/t.cpp:9: Failure\n2: Expected equality": ("/s/t.cpp", 9, "Expected equality"),
    "b.cpp:4:9: warning: unused variable 'error'": None,
    "b.cpp(4): warning C4101: 'error': unreferenced": None,
    "    0 Error(s)": None,
}


@pytest.mark.parametrize(("output", "expected"), CASES.items())
def test_each_error_is_found_once(output, expected):
    diagnostics = Diagnostics()
    for line in output.splitlines() * 2:
        diagnostics.read("stdout", line)
    assert list(map(astuple, diagnostics.errors)) == ([expected] if expected else [])

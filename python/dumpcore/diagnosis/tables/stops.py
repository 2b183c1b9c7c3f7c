"""What the ways in which Windows and the runtime stop a program mean."""

FATAL_APP_EXIT = 7
INVALID_ARGUMENT = 5

# By `__fastfail` subcode (winnt.h).
FAIL_FAST = {
    0: "a security check failed",
    1: "an object's vtable failed its check",
    2: "a buffer on the stack was overrun",
    3: "a linked list is corrupt",
    4: "the stack pointer lies outside the thread's stack",
    INVALID_ARGUMENT: "a runtime function was given an invalid argument",
    FATAL_APP_EXIT: "the program aborted",
    8: "an array index was out of range",
    10: "Control Flow Guard refused an indirect call",
    13: "setjmp's buffer or a thread context is corrupt",
    14: "a reference count is corrupt",
    18: "longjmp was given a corrupt buffer",
    21: "the chain of exception handlers is corrupt",
    50: "the heap's own data is corrupt",
    57: "a return address does not match the shadow stack",
}

# Runtime functions that say why `abort` was called.
ABORT_CALLERS = {
    "_purecall": "a pure virtual function was called",
    "__cxa_pure_virtual": "a pure virtual function was called",
    "_invalid_parameter": FAIL_FAST[INVALID_ARGUMENT],
    "_invalid_parameter_noinfo": FAIL_FAST[INVALID_ARGUMENT],
    "_invalid_parameter_noinfo_noreturn": FAIL_FAST[INVALID_ARGUMENT],
    "std::thread::~thread": "a std::thread was destroyed without being joined",
    "terminate": "std::terminate was called",
    "std::terminate": "std::terminate was called",
}

# Runtime functions that report a failed assertion, and are given its text.
ASSERT_FUNCTIONS = {"_assert", "_wassert", "_CrtDbgReport", "_CrtDbgReportW", "__assert_func"}

# The messages that those functions format on the stack: how each starts, and the whole of it.
ASSERT_MESSAGES = {
    "Assertion failed: ": r"Assertion failed: (?P<text>.*), file (?P<file>.*), line (?P<line>\d+)",
    "Assertion failed!": r"(?s).*?File: (?P<file>[^\n]*)\nLine: (?P<line>\d+)\s+Expression: (?P<text>[^\n]*)",
}

# `_HEAP_FAILURE_TYPE`, as far as every version of Windows numbers it alike.
HEAP_FAILURES = {
    3: "a block's header was overwritten",
    4: "several blocks' headers were overwritten",
    5: "a large block's header was overwritten",
    6: "a block was written past its end",
    7: "a block was written before its start",
    8: "a block was freed twice, or used after being freed",
    9: "it was given a pointer that is not one of its blocks",
}

# Codes that Windows has no name for, or whose name does not say enough.
MEANINGS = {
    0x80000003: "breakpoint",
    0x4000001F: "breakpoint",
    0xC0000006: "Windows could not read a page of a mapped file or of the program",
    0xC0000008: "a closed or invalid handle was used",
    0xC0000095: "integer overflow",
    0xC06D007E: "a delay-loaded DLL was not found",
    0xC06D007F: "a function was not found in a delay-loaded DLL",
    0xE0434352: "unhandled .NET exception",
}

# The parameter that holds the status behind an exception.
CAUSE_PARAMETERS = {0xC0000006: 2, 0xE0434352: 0, 0xC0000409: 1}

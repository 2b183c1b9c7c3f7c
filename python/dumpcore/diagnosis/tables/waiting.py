"""How a thread that waits can be recognised, with or without Windows' symbols."""

# What each system call waits for. `alert` is how every lock and condition variable waits since Windows 8.
SYSTEM_CALLS = {
    "WaitForSingleObject": "object",
    "SignalAndWaitForSingleObject": "other",
    "WaitForMultipleObjects": "objects",
    "WaitForMultipleObjects32": "objects",
    "WaitForAlertByThreadId": "alert",
    "WaitForKeyedEvent": "keyed_event",
    "DelayExecution": "sleep",
    "ReadFile": "io",
    "WriteFile": "io",
    "DeviceIoControlFile": "io",
    "FsControlFile": "io",
    "AlpcSendWaitReceivePort": "io",
    "RemoveIoCompletion": "work",
    "RemoveIoCompletionEx": "work",
    "WaitForWorkViaWorkerFactory": "work",
}

# The numbers that every 64-bit Windows 10 and 11 gives them, for 32-bit programs too.
NUMBERS = {
    0x04: "WaitForSingleObject",
    0x06: "ReadFile",
    0x07: "DeviceIoControlFile",
    0x08: "WriteFile",
    0x09: "RemoveIoCompletion",
    0x1A: "WaitForMultipleObjects32",
    0x34: "DelayExecution",
    0x39: "FsControlFile",
    0x5B: "WaitForMultipleObjects",
}
# Older versions' numbers are lower by this much.
NUMBER_SHIFTS = {"5.2": 3, "6.0": 3, "6.1": 3, "6.2": 2, "6.3": 1}
WINDOWS_7_NUMBERS = {0x18C: "WaitForKeyedEvent", 0x18D: "WaitForWorkViaWorkerFactory"}
# The calls named `NtWait...` come last, and move with each release: from 0x1A6 in Windows 8 to 0x1E6 in 24H2.
# The first argument tells them apart: a thread pool gives a handle, and a lock its address.
LATE_NUMBERS = range(0x1A6, 0x220)
# Wine 8 has its own numbers. Each comes with its count of arguments, by which x86 confirms it.
WINE_NUMBERS = {
    0x32: ("DelayExecution", 2),
    0xDB: ("WaitForAlertByThreadId", 2),
    0xDE: ("WaitForMultipleObjects", 5),
    0xDF: ("WaitForSingleObject", 3),
}
# Which argument points to the time limit.
TIMEOUT_ARGUMENTS = {"object": 2, "objects": 4, "alert": 1, "keyed_event": 3}

STUB_MODULES = {"ntdll.dll", "win32u.dll"}
# A wait inside these modules also ends when a window message arrives.
MESSAGE_MODULES = {"user32.dll", "win32u.dll"}
# Locks are ntdll's own exports, while condition variables and `WaitOnAddress` are reached through these.
WRAPPER_MODULES = {"kernelbase.dll", "kernel32.dll"}
# On x64 the return address into a wrapper lies no further than this above the stack pointer.
WRAPPER_DEPTH = 0xE0

# What the functions behind an `alert` wait for. The outermost one that is listed counts.
FUNCTIONS = {
    "critical_section": """
        EnterCriticalSection RtlEnterCriticalSection RtlpEnterCriticalSectionContended
        RtlpWaitOnCriticalSection RtlpWaitForCriticalSection
    """,
    "srw_lock": """
        AcquireSRWLockExclusive AcquireSRWLockShared RtlAcquireSRWLockExclusive RtlAcquireSRWLockShared
        RtlpAcquireSRWLockExclusiveContended RtlpAcquireSRWLockSharedContended _Smtx_lock_exclusive
        _Smtx_lock_shared
    """,
    "std_mutex": "_Mtx_lock mtx_do_lock",
    "pthread_mutex": "pthread_mutex_lock",
    "condition": """
        SleepConditionVariableCS SleepConditionVariableSRW RtlSleepConditionVariableCS
        RtlSleepConditionVariableSRW WaitOnAddress _Cnd_wait _Cnd_timedwait _Cnd_timedwait_for
        __std_atomic_wait_direct
    """,
}

# A handle's type, as the kernel names it.
HANDLE_TYPES = {
    "Mutant": "mutex",
    "Thread": "thread",
    "Event": "event",
    "Semaphore": "semaphore",
    "Process": "process",
}

LOCKS = {"critical_section", "srw_lock", "std_mutex", "pthread_mutex", "lock", "mutex"}
OWNERLESS_LOCKS = {"srw_lock", "pthread_mutex"}
# These go on with no other thread's help.
SELF_WAKING = {"running", "sleep", "io", "messages", "other", "unknown"}

# Each primitive, as what a thread does.
PHRASES = {
    "critical_section": "waits for a critical section",
    "srw_lock": "waits for an SRW lock",
    "std_mutex": "waits for a std::mutex",
    "pthread_mutex": "waits for a pthread mutex",
    "lock": "waits for a lock",
    "mutex": "waits for a mutex",
    "thread": "waits for a thread to end",
    "process": "waits for a process to end",
    "event": "waits for an event",
    "semaphore": "waits for a semaphore",
    "object": "waits on a handle",
    "objects": "waits on several handles",
    "condition": "waits on a condition variable or an address",
    "signal": "waits to be woken, as on a condition variable",
    "sleep": "sleeps",
    "io": "waits for input or output",
    "work": "waits for work",
    "messages": "is in a window or graphics call",
    "other": "is in a system call",
    "running": "is running",
    "exception": "raised the exception",
    "unknown": "is in a state that the dump does not show",
}

_MEMORY = "A dump written with MiniDumpWithFullMemory would name the owner."
_HANDLES = "A dump written with MiniDumpWithHandleData would say what the handle is, and who owns a mutex."
# Why the owner is not known, and what would settle it.
NO_OWNER = {
    "critical_section": f"The owner is not in the dump. {_MEMORY}",
    "std_mutex": f"The owner is not in the dump. {_MEMORY}",
    "lock": f"The owner is not in the dump. {_MEMORY[:-1]}, unless it is an SRW lock.",
    "srw_lock": "An SRW lock records no owner, so no dump can name one.",
    "pthread_mutex": "A plain pthread mutex, as MinGW's std::mutex is, records no owner.",
    "object": _HANDLES,
    "objects": _HANDLES,
}

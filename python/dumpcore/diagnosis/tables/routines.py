"""Routines of Windows and the C runtime in which a caller's mistake surfaces."""

# What each does through its arguments, in order: it reads (r), writes (w), or does both (b).
ARGUMENT_USES = {
    name: uses
    for uses, names in {
        "r": "strlen wcslen strnlen wcsnlen strchr wcschr strrchr wcsrchr memchr atoi atof puts _strdup",
        "rr": "strcmp wcscmp strncmp wcsncmp _stricmp _wcsicmp _strnicmp _wcsnicmp memcmp strstr wcsstr",
        "w": "memset",
        "wr": "memcpy memmove strcpy wcscpy strncpy wcsncpy",
        "br": "strcat wcscat strncat wcsncat",
        "b": "EnterCriticalSection LeaveCriticalSection AcquireSRWLockExclusive AcquireSRWLockShared",
    }.items()
    for name in names.split()
}

# Functions that work on the heap's own data, in which a fault means that this data is damaged.
HEAP_FUNCTIONS = {
    *("RtlAllocateHeap", "RtlFreeHeap", "RtlReAllocateHeap", "RtlSizeHeap", "RtlValidateHeap"),
    *("HeapAlloc", "HeapFree", "HeapReAlloc", "HeapSize", "HeapValidate", "LocalFree", "GlobalFree"),
    *("malloc", "calloc", "realloc", "free", "_malloc_base", "_free_base", "_realloc_base", "_aligned_free"),
    *("_free_dbg", "free_dbg_nolock", "_CrtIsValidHeapPointer", "operator new", "operator delete"),
    *("operator new[]", "operator delete[]"),
}

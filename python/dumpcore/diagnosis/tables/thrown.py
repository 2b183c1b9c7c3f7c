"""MSVC's C++ exceptions (ehdata.h, vcruntime_exception.h), and the functions that tell of GCC's."""

CODE = 0xE06D7363
THROW_FUNCTION = "_CxxThrowException"
GCC_THROW_FUNCTION = "__cxa_throw"
GCC_NOEXCEPT_FUNCTION = "__clang_call_terminate"
MAGIC_NUMBERS = (0x19930520, 0x19930521, 0x19930522, 0x01994000)

# Where a `CONTEXT` keeps the instruction pointer, and the stack pointer.
CONTEXT_OFFSETS = {"x64": (0xF8, 0x98), "x86": (0xB8, 0xC4), "arm64": (0x108, 0x100)}

OUT_OF_MEMORY_TYPES = {"std::bad_alloc", "CMemoryException*"}

# Where a type keeps an HRESULT: past so many pointers, and so many more bytes.
HRESULT_PLACES = {
    "_com_error": (1, 0),
    "winrt::hresult_error": (1, 4),
    "ATL::CAtlException": (0, 0),
    "long": (0, 0),
}

# Each integer's size, and whether it has a sign.
INTEGERS = {
    "int": (4, True),
    "unsigned int": (4, False),
    "long": (4, True),
    "unsigned long": (4, False),
    "short": (2, True),
    "__int64": (8, True),
    "unsigned __int64": (8, False),
}

# The size of a letter in each kind of thrown string.
STRINGS = {"char*": 1, "wchar_t*": 2}

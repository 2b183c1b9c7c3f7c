"""What debug heaps and runtimes write into memory that must not be used."""

from typing import NamedTuple


class Fill(NamedTuple):
    """`means` is what a pointer with this value tells; `writer` is who writes it."""

    means: str
    writer: str


_FREED = "it was read from freed memory"
_UNSET = "it was read from heap memory that was never initialised"
_PAST = "it was read from just outside a heap block"

# Each is repeated to a pointer's size.
FILLS = {
    0xDDDDDDDD: Fill(_FREED, "MSVC's debug heap and Unreal's allocators fill freed blocks"),
    0xCDCDCDCD: Fill(_UNSET, "MSVC's debug heap and Unreal's allocators fill new blocks"),
    0xCCCCCCCC: Fill("it is an uninitialised local, or part of one", "MSVC's /RTC fills each stack frame"),
    0xFDFDFDFD: Fill(_PAST, "MSVC's debug heap fences each block"),
    0xFEFEFEFE: Fill(
        "it was overwritten or never set", "MSVC's debug runtime pads the buffers of *_s functions"
    ),
    0xFEEEFEEE: Fill(_FREED, "Windows' debug heap fills freed blocks"),
    0xBAADF00D: Fill(_UNSET, "Windows' debug heap fills new blocks"),
    0xABABABAB: Fill(_PAST, "Windows' debug heap fences each block"),
    0xF0F0F0F0: Fill(_FREED, "Page heap fills freed blocks"),
    0xC0C0C0C0: Fill(_UNSET, "Page heap fills new blocks"),
    0xDFDFDFDF: Fill(_FREED, "The debug build of mimalloc fills freed blocks"),
    0xD0D0D0D0: Fill(_UNSET, "The debug build of mimalloc fills new blocks"),
    0xE5E5E5E5: Fill(_FREED, "Mozilla's allocator fills freed blocks"),
    0xEFEFEFEF: Fill(_FREED, "Chromium's allocator fills freed blocks"),
    0xDEADBEEF: Fill("the program marked it as not to be used", "Programs mark dead memory"),
}

# It is written whole, not repeated.
DELETED_POINTER = 0x8123
DELETED = Fill("it was used after `delete`", "MSVC's /sdl overwrites a deleted pointer")

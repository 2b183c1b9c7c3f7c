"""`file.ptr`: a store entry that says where the file really is."""

import os
from pathlib import PureWindowsPath

from dumpcore.environment import pairs
from dumpcore.errors import SymbolError
from dumpcore.files import as_utf8

POINTER = "file.ptr"
_LONGEST_POINTER = 32_768
_VARIABLE = "DUMPCORE_SYMBOL_PATH_MAP"


class Pointers:
    """Reads pointers, and moves their paths to where this machine has the share."""

    def __init__(self) -> None:
        self.moves = sorted(
            ((PureWindowsPath(old), new) for old, new in pairs(_VARIABLE)),
            key=lambda move: -len(move[0].parts),
        )

    def follow(self, pointer: str, trusted: bool) -> str:
        """The path in the file `pointer`. One that is not `trusted` must lie under a mapped folder."""
        with open(pointer, "rb") as file:
            lines = as_utf8(file.read(_LONGEST_POINTER)).splitlines() or [b""]
        text = lines[0].decode(errors="replace").strip()
        if text.startswith("MSG:"):
            raise SymbolError("bad_pointer", f"its {POINTER} says: {text[4:204].strip()}")
        text = text.removeprefix("PATH:").strip()
        path = PureWindowsPath(text)
        for old, new in self.moves:
            if path.is_relative_to(old) and ".." not in path.parts:
                parts = path.relative_to(old).parts
                # On Windows, joining a part such as `D:` would start again from that drive.
                if not any(":" in part for part in parts):
                    return os.path.join(new, *parts)
        if trusted and os.path.isabs(text):
            return text
        raise SymbolError(
            "bad_pointer", f"its {POINTER} leads to {text[:300]}; map that folder with {_VARIABLE}=FROM=TO"
        )

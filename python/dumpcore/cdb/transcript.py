"""Reads the output of `r`, `kn` and `lm`, and judges how far it can be believed."""

import re
from typing import NamedTuple

_HEX = r"[0-9a-f]{8}(?:`?[0-9a-f]{8})?"
_POINTER = re.compile(rf"(?:^|\s)(?:rip|eip|pc)=({_HEX})\b")
_FRAME = re.compile(
    rf"\s*[0-9a-f]{{2,4}} +(?:\(Inline(?: Function)?\) +[-`]+|{_HEX} +(?P<caller>{_HEX})) +(?P<site>\S.*)"
)
# A template argument can be an array, as in `Row<char [4]>`.
_SOURCE = re.compile(r"(?P<symbol>.*?) \[(?!\d*\])(?P<file>.*) @ (?P<line>\d{1,9})\]")
_DECORATION = re.compile(r"(\+0x[0-9a-f]+)?( \(Inline Function @ [0-9a-f`]+\))?$")
_MODULE = re.compile(
    rf"(?P<start>{_HEX}) +(?P<end>{_HEX}) +\S+ +(?P<flags>[A-Z#]*) *\((?P<symbols>[a-zA-Z ]+)\)"
)
_DOUBT = "Following frames may be wrong"
_LONGEST_LINE = 16_384


class Call(NamedTuple):
    function: str
    file: str | None
    line: int | None


class CdbFrame(NamedTuple):
    """A physical frame. Its `calls` run from the innermost, and are empty unless they came from a PDB.

    It is `exact` when every step that led to it had unwind data.
    """

    address: int
    calls: list[Call]
    exact: bool


class _Module(NamedTuple):
    span: range
    has_pdb: bool
    has_image: bool


def parse(text: str) -> list[CdbFrame]:
    lines = [line.rstrip() for line in text.splitlines() if len(line) < _LONGEST_LINE]
    modules = [_module(match) for line in lines if (match := _MODULE.match(line))]
    frames: list[CdbFrame] = []
    address = None
    exact = True
    calls: list[Call | None] = []
    for line in lines:
        if not (match := _FRAME.fullmatch(line)):
            if _DOUBT in line:
                # The warning stands above the frame that cdb cannot step out of.
                modules = [module._replace(has_image=False) for module in modules]
            elif not frames and (pointer := _POINTER.search(line)):
                address = _number(pointer[1])
            continue
        calls.append(_call(match["site"]))
        if not match["caller"]:
            continue
        if address is None:
            return []
        module = next((module for module in modules if address in module.span), None)
        # With no PDB cdb names the nearest export, however far away. If the output was cut
        # before `lm`, a source line proves a PDB.
        named = [call for call in calls if call and (module.has_pdb if module else call.file)]
        frames.append(CdbFrame(address, named if len(named) == len(calls) else [], exact))
        # With no binary cdb takes whatever tops the stack for a return address, and on x64 does not warn.
        exact = exact and module is not None and module.has_image
        address, calls = _number(match["caller"]), []
    return frames


def _number(text: str) -> int:
    return int(text.replace("`", ""), 16)


def _module(match: re.Match[str]) -> _Module:
    # T: the binary's time stamp could not be read. M and #: the symbols do not match.
    flags, symbols = match["flags"], match["symbols"]
    has_pdb = "pdb symbols" in symbols and not {"M", "#"} & set(flags)
    has_image = "T" not in flags and (has_pdb or symbols == "export symbols")
    return _Module(range(_number(match["start"]), _number(match["end"])), has_pdb, has_image)


def _call(site: str) -> Call | None:
    source = _SOURCE.fullmatch(site) if site.endswith("]") else None
    function = _DECORATION.sub("", source["symbol"] if source else site).partition("!")[2]
    if not function:
        return None
    return Call(function, source["file"], int(source["line"])) if source else Call(function, None, None)

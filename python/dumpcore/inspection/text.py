"""Variables as lines of text."""

import re
from collections.abc import Iterator

from dumpcore.report import Variable

_ABSENT = {"optimized_out": "<optimised out>", "not_in_dump": "<not in the dump>"}
_DEFAULT_ARGUMENT = re.compile(
    r",\s*(?:std::(?:allocator|char_traits|default_delete|less|hash|equal_to)|TSizedDefaultAllocator)<"
)
_STRINGS = {"std::basic_string<char>": "std::string", "std::basic_string<wchar_t>": "std::wstring"}
_LONGEST_TYPE = 60
_WIDEST_INLINE = 72


def short_type(name: str) -> str:
    """A type's name as people write it, without the libraries' default template arguments."""
    while found := _DEFAULT_ARGUMENT.search(name):
        end, depth = found.end(), 1
        while depth and end < len(name):
            depth += (name[end] == "<") - (name[end] == ">")
            end += 1
        name = name[: found.start()] + name[end:]
    name = name.replace(" >", ">")
    for long, short in _STRINGS.items():
        name = name.replace(long, short)
    return name


def outline(variable: Variable, indent: int = 0) -> Iterator[tuple[int, str, str, str]]:
    """The depth, name, value and type of each line. Children that are short stay on their parent's line."""
    brief = _inline(variable)
    is_short = len(brief) <= _WIDEST_INLINE or not variable.children
    kind = short_type(variable.type)
    if len(kind) > _LONGEST_TYPE:
        kind = f"{kind[: _LONGEST_TYPE - 3]}..."
    yield indent, variable.name, brief if is_short else variable.value or "", kind
    for child in () if is_short else variable.children or ():
        yield from outline(child, indent + 1)


def _inline(variable: Variable) -> str:
    own = _ABSENT.get(variable.state, variable.value)
    if not (children := variable.children):
        return own or ""
    if [child.name for child in children] == ["*"]:
        return f"{own} -> {_inline(children[0])}"
    parts = (
        ("" if child.name.startswith(("[", "...")) else f"{child.name}=") + _inline(child)
        for child in children
    )
    return f"{own + ' ' if own else ''}{{{', '.join(parts)}}}"

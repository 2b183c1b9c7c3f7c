"""Function names without the parts that change from build to build."""

import re
from functools import lru_cache

# Patterns stay text until a name needs them: compiling them all would slow every start.
_LAMBDA = (
    r"<lambda[^<>]*>|`lambda at [^']*'|\(lambda at [^)]*\)|\{lambda[^}]*\}|\$_\d+"
    r"|<unnamed-tag>(?=::operator\(\))"
)
_TOKEN = r"\boperator ?(?:<=>|<<=?|>>=?|->\*?|[<>]=?|\(\))|[<>()]|\w+|[^<>()\w]+"
_NOISE = (
    r"[`(]anonymous[ -]namespace[')]::|\?A0x[0-9a-f]+::",
    r"\[thunk\]: ?|`(?:adjustor|vtordisp)\{[^}]*\}'",
    r"(?:::(?:`\d+'::)?|\$)(?:catch|dtor|fin|filt)\$\d+$",  # Funclets.
    r"`\d+'::|__l\d+::",  # MSVC numbers the blocks of a function.
    r"\.(?:cold|part|isra|constprop|llvm|specialized)\b.*|\[abi:\w+\]|::h[0-9a-f]{16}$",
)


@lru_cache(maxsize=1 << 16)
def plain_name(function: str) -> str:
    """The name without template arguments, parameters, lambda numbers and what the compiler adds."""
    if function.replace("::", "").isidentifier() and "::h" not in function and "__l" not in function:
        return function
    name = _without_brackets(re.sub(_LAMBDA, "{lambda}", function))
    name = re.sub("|".join(_NOISE), "", name)
    # MSVC spells a constructor or destructor so only where it is inlined.
    if "tor}" in name:
        name = re.sub(r"(\w+)::\{ctor\}", r"\1::\1", re.sub(r"(\w+)::\{dtor\}", r"\1::~\1", name))
    # MSVC quotes the function that a local name lies in.
    name = re.sub(r"^`+([^`']*)'(?=::|$)", r"\1", name)
    if "{lambda}" in name:
        name = re.sub(r"[`']", "", name[: name.index("{lambda}")]) + "{lambda}"
    # x86 decorates C names with their calling convention.
    return re.sub(r"^[_@](\w+)@\d+$", r"\1", name).strip() or function


def _without_brackets(name: str) -> str:
    name = name.replace("(anonymous namespace)::", "")
    kept, depth = [], 0
    for token in re.findall(_TOKEN, name):
        if token in ("<", "("):
            depth += 1
        elif token in (">", ")"):
            depth = max(depth - 1, 0)
        elif not depth:
            kept.append(token)
    return "".join(kept).removesuffix(" const")

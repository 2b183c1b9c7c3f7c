"""Lets Python 3.14 run `lazy import`, for as long as conda-forge has no later CPython for Windows."""

import ast
import re
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from typing import Any

_STATEMENT = re.compile(r"^lazy ((?:from|import) .*)", re.MULTILINE)
_RESOLVER = """
def __getattr__(name, statements={statements!r}):
    if name not in statements:
        raise AttributeError(name)
    if name not in globals():
        exec(statements[name], globals())
    return globals()[name]
"""


class _Uses(ast.NodeTransformer):
    """Turns each use of a lazily imported name into a call that imports it."""

    def __init__(self, statements: dict[str, str]) -> None:
        self._statements = statements

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self._statements or not isinstance(node.ctx, ast.Load):
            return node
        return ast.copy_location(ast.Call(ast.Name("__getattr__"), [ast.Constant(node.id)]), node)


def parse(source: str) -> ast.Module:
    statements = {
        name.rpartition(" as ")[2]: statement
        for statement in _STATEMENT.findall(source)
        for name in statement.partition("import ")[2].partition("  #")[0].split(", ")
    }
    tree = _Uses(statements).visit(ast.parse(_STATEMENT.sub("", source)))
    tree.body[1:1] = ast.parse(_RESOLVER.format(statements=statements)).body
    return ast.fix_missing_locations(tree)  # type: ignore[no-any-return]


def install() -> None:
    original = SourceFileLoader.source_to_code

    def source_to_code(loader: Any, data: Any, path: str, **options: Any) -> Any:
        is_ours = isinstance(data, bytes) and b"\nlazy " in data and "dumpcore" in path
        return original(loader, parse(decode_source(data)) if is_ours else data, path, **options)

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[assignment, method-assign]

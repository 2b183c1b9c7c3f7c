"""Checks that a package holds every file that it needs, and no others, and declares what it imports."""

import ast
import re
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

_SOURCE_PATHS = ("python", "rust", "Cargo.lock", "Cargo.toml", "LICENSE", "README.md", "pyproject.toml")
# Declared under another name than the module's, or used with no import: fsspec loads s3fs, and Vue is a file.
_MODULES = {"dask": "distributed", "s3fs": "fsspec", "trame-client": None}


def check_dependencies(root: Path) -> None:
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    names = {re.split(r"[^\w-]", requirement)[0] for group in groups for requirement in group}
    declared = {module for name in names if (module := _MODULES.get(name, name.replace("-", "_")))}
    imported = set()
    for file in (root / "python").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                imported.add(node.module.partition(".")[0])
    _compare(root / "pyproject.toml", declared, imported - {"dumpcore", *sys.stdlib_module_names})


def check_wheel(wheel: Path, root: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if not name.endswith("/")}
    metadata = {name for name in names if ".dist-info/" in name}
    extensions = {name for name in names if name.endswith((".so", ".pyd"))}
    assert len(extensions) == 1, extensions
    assert any(name.endswith("/licenses/LICENSE") for name in metadata), metadata
    _compare(wheel, names - metadata - extensions, _tracked(root / "python", "."))


def check_source(source: Path, root: Path) -> None:
    with tarfile.open(source) as archive:
        names = {member.name.partition("/")[2] for member in archive if member.isfile()}
    _compare(source, names - {"PKG-INFO"}, _tracked(root, *_SOURCE_PATHS))


def _tracked(folder: Path, *paths: str) -> set[str]:
    return set(subprocess.check_output(["git", "ls-files", *paths], cwd=folder, text=True).splitlines())


def _compare(package: Path, held: set[str], wanted: set[str]) -> None:
    assert held == wanted, f"{package.name} lacks {sorted(wanted - held)} and adds {sorted(held - wanted)}"

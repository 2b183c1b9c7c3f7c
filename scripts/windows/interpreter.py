"""A copy of a Windows CPython, with the locked dependencies and this checkout on its path."""

import shutil
import subprocess
from pathlib import Path, PureWindowsPath

from scripts.windows.build import HERE, ROOT


def windows_path(path: Path | str) -> str:
    """Wine shows the root folder as drive Z."""
    return str(PureWindowsPath(f"Z:{Path(path).resolve()}"))


def version(python: Path) -> str:
    """Such as 3.15, from the name of its DLL."""
    (library,) = python.glob("python3??.dll")
    return f"3.{library.stem[-2:]}"


def install(python: Path, folder: Path) -> Path:
    """Returns the copy's python.exe. A second call only brings the dependencies up to date."""
    if not folder.exists():
        # `platform` does without _wmi, whose queries fail or hang under Wine 8.
        shutil.copytree(python, folder, ignore=shutil.ignore_patterns("_wmi.pyd"))
    packages = folder / "Lib" / "site-packages"
    export = ["uv", "export", "--frozen", "--no-hashes", "--no-emit-project"]
    requirements = subprocess.run(export, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    platform = ["--python-platform=windows", f"--python-version={version(python)}"]
    command = ["uv", "pip", "install", "--quiet", *platform, f"--target={packages}", "-r", "-"]
    subprocess.run(command, input=requirements, check=True)
    (packages / "dumpcore.pth").write_text(windows_path(ROOT / "python"), encoding="utf-8")
    for name in ("sitecustomize.py", "lazy_imports.py"):
        shutil.copy(HERE / name, packages)
    return folder / "python.exe"

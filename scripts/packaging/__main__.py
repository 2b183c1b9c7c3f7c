"""Installs the wheel, the source package and the last commit, each into a clean environment, and uses them.

Every Python gets the wheel and the extras. The first also builds from the source package and from git.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.packaging.contents import check_dependencies, check_source, check_wheel

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
WORK = ROOT / "target" / "packaging"
KINDS = ["wheel", "source", "git"]
# The builds share their compiled dependencies, and nothing may be imported from the checkout.
ENVIRONMENT = os.environ | {"CARGO_TARGET_DIR": str(WORK), "PYTHONPATH": "", "UV_COMPILE_BYTECODE": "0"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.packaging", description=__doc__)
    parser.add_argument("--python", nargs="+", default=[sys.executable], help="versions or paths")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    options = parser.parse_args()
    check_dependencies(ROOT)
    first = options.python[0]
    if "wheel" in options.kinds:
        wheel = _build("--wheel", "*.whl", first)
        check_wheel(wheel, ROOT)
        for python in options.python:
            _try(python, wheel.as_uri(), extras=True)
    if "source" in options.kinds:
        source = _build("--sdist", "*.tar.gz", first)
        check_source(source, ROOT)
        _try(first, source.as_uri())
    if "git" in options.kinds:
        _try(first, f"git+{ROOT.as_uri()}")


def _build(option: str, pattern: str, python: str) -> Path:
    out = WORK / "dist" / option.lstrip("-")
    _run("uv", "build", "--quiet", "--clear", option, f"--python={python}", f"--out-dir={out}", folder=ROOT)
    (package,) = out.glob(pattern)
    print(f"{package.name}: {package.stat().st_size / 1e6:.1f} MB", flush=True)
    return package


def _try(python: str, url: str, *, extras: bool = False) -> None:
    print(f"Installing {url} for {python}", flush=True)
    with tempfile.TemporaryDirectory(prefix="dumpcore-packaging-") as name:
        folder = Path(name)
        shutil.copytree(ROOT / "fixtures" / "findings-x64-opt", folder / "crashes")
        _run("uv", "venv", "--quiet", f"--python={python}", folder=folder)
        install = ["uv", "pip", "install", "--quiet", "--python=.venv"]
        use: list[str | Path] = [
            folder / ".venv" / ("Scripts" if os.name == "nt" else "bin") / "python",
            "-I",
            HERE / "use.py",
        ]
        _run(*install, f"dumpcore @ {url}", folder=folder)
        _run(*use, "triage", "serve", "workbench", folder=folder)
        if extras:
            _run(*install, f"dumpcore[cluster,remote] @ {url}", folder=folder)
            _run(*use, "cluster", "remote", folder=folder)


def _run(*command: str | Path, folder: Path) -> None:
    subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=True)


if __name__ == "__main__":
    main()

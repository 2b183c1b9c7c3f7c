"""Builds the extension for Windows and runs a Windows CPython under Wine, from the checkout's root.

With no arguments after `--` it triages the fixtures. `-- -m pytest` runs the test suite.
"""

import argparse
import os
from pathlib import Path

from scripts.fixtures import wine
from scripts.windows.build import ROOT, build_extension, build_missing_system_dll
from scripts.windows.interpreter import install, version, windows_path

CORPUS = "DUMPCORE_TEST_CORPUS"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.windows", description=__doc__)
    parser.add_argument(
        "--python", type=Path, required=True, help="the folder of a Windows CPython 3.14 or later"
    )
    parser.add_argument(
        "--sysroot", type=Path, help="holds lib/rustlib/x86_64-pc-windows-msvc, without rustup"
    )
    parser.add_argument("--release", action="store_true")
    parser.add_argument("arguments", nargs="*", default=["-m", "dumpcore", "fixtures"], help="for python.exe")
    options = parser.parse_args()
    work = ROOT / "target" / "windows"
    build_extension(version(options.python), options.sysroot, options.release, work)
    python = install(options.python, work / "python")
    build_missing_system_dll(python.parent, work)
    variables = {CORPUS: windows_path(os.environ[CORPUS])} if CORPUS in os.environ else {}
    return wine.call([python, *options.arguments], ROOT, **variables)


if __name__ == "__main__":
    raise SystemExit(main())

"""Links Rust's MSVC target with lld and MinGW's import libraries. Released wheels are built on Windows."""

import os
import shutil
import subprocess
from pathlib import Path

from scripts.fixtures.toolchain import TARGETS, tool

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
TARGET = TARGETS["x64"]
MINGW = Path("/usr/x86_64-w64-mingw32/lib")
LIBRARIES = {
    "msvcrt": MINGW / "libucrt.a",
    "legacy_stdio_definitions": MINGW / "libucrt.a",
    "gcc": Path("/usr/lib/gcc/x86_64-w64-mingw32/12-win32/libgcc.a"),
    **{
        name: MINGW / f"lib{name}.a"
        for name in ("advapi32", "dbghelp", "kernel32", "ntdll", "synchronization", "userenv", "ws2_32")
    },
}


def build_extension(python_version: str, sysroot: Path | None, release: bool, work: Path) -> None:
    """Leaves _native.pyd in the package. `sysroot` holds the target's standard library, if needed."""
    folder = work / "link"
    folder.mkdir(parents=True, exist_ok=True)
    for name, library in LIBRARIES.items():
        shutil.copyfile(library, folder / f"{name}.lib")
    _compile("startup", folder)
    flags = [
        "-Clinker=lld-link-19",
        f"-Lnative={folder}",
        f"-Clink-arg={folder / 'startup.obj'}",
        "-Clink-arg=gcc.lib",
    ]
    flags += [f"--sysroot={sysroot.resolve()}"] if sysroot else []
    environment = os.environ | {
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags),
        "PYO3_BUILD_EXTENSION_MODULE": "1",
        "PYO3_NO_PYTHON": "1",
    }
    command = ["cargo", "build", "--package=dumpcore-native", f"--target={TARGET}", f"--target-dir={work}"]
    command.append(f"--features=pyo3/abi3-py{python_version.replace('.', '')}")
    subprocess.run([*command, *["--release"] * release], cwd=ROOT, env=environment, check=True)
    built = work / TARGET / ("release" if release else "debug") / "_native.dll"
    shutil.copyfile(built, ROOT / "python" / "dumpcore" / "_native.pyd")


def build_missing_system_dll(out: Path, work: Path) -> None:
    folder = work / "link"
    _compile("bcryptprimitives", folder)
    tool("lld-link", "/dll", "/noentry", "/nodefaultlib", "bcryptprimitives.obj", "advapi32.lib", cwd=folder)
    shutil.copy(folder / "bcryptprimitives.dll", out)


def _compile(name: str, folder: Path) -> None:
    tool("clang", f"--target={TARGET}", "-O2", "-c", HERE / f"{name}.c", "-o", f"{name}.obj", cwd=folder)

"""Dumps an MSVC-built CPython 3.12, stopped at arbitrary instructions, with each thread's true stack."""

import argparse
import shutil
from pathlib import Path, PureWindowsPath

from scripts.fixtures import wine
from scripts.fixtures.capture import Capture, read_captures
from scripts.fixtures.output import write_dumps
from scripts.fixtures.toolchain import tool

HERE = Path(__file__).parent
MINGW = "--target=x86_64-w64-mingw32 -fuse-ld=lld -L/usr/lib/gcc/x86_64-w64-mingw32/12-win32"


def sample(python: Path, count: int) -> Path:
    """Installs the interpreter and the sampler under Wine, runs them, and returns their folder."""
    folder = shutil.copytree(python, wine.install_folder("Python"), dirs_exist_ok=True)
    shutil.copy(HERE / "workload.py", folder)
    flags = [*MINGW.split(), "-O2", "-shared", "-g", "-gcodeview", "-Wl,--pdb=sampler.pdb"]
    tool("clang", *flags, HERE / "sampler.c", "-lntdll", "-lpsapi", "-o", "sampler.dll", cwd=folder)
    if wine.call(["python.exe", "workload.py", str(count)], folder):
        raise SystemExit("the workload failed")
    return Path(folder)


def collect(folder: Path, out: Path) -> list[Capture]:
    """Copies the loaded binaries and their PDBs to `out`, and reads the captures."""
    data = (folder / "capture.bin").read_bytes()
    loaded = data.lower()
    out.mkdir(parents=True, exist_ok=True)
    for file in folder.rglob("*.*"):
        path = str(PureWindowsPath(file.relative_to(folder.parent))).lower().encode()
        # Wine loads its own ucrtbase.dll, whatever lies beside the program.
        if file.is_file() and path in loaded and file.name != "ucrtbase.dll":
            for each in filter(Path.exists, (file, file.with_suffix(".pdb"))):
                shutil.copy(each, out)
    return list(read_captures(data, "x64", out))


def reaches_thread_start(capture: Capture) -> bool:
    """Wine's unwinder goes astray at the jump of a tail call, and such a sample has no known truth."""
    return len({tuple(thread.contexts[0].walk[-2:]) for thread in capture.threads}) == 1


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.accuracy.cpython", description=__doc__)
    parser.add_argument("python", type=Path, help="a Windows CPython's folder, with its PDBs")
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=70)
    options = parser.parse_args()
    folder = sample(options.python, options.count)
    captures = list(filter(reaches_thread_start, collect(folder, options.out.resolve())))
    write_dumps(captures, options.out)
    shutil.rmtree(folder)
    print(f"{len(captures)} dumps")


if __name__ == "__main__":
    main()

"""Makes a very large PDB, its EXE, and a dump that crashes deep inside it.

One source file of many small classes is compiled once. Its object file is then copied under other names
of the same length, so every copy links as different functions and types at the cost of one compilation.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from scripts.fixtures import wine
from scripts.fixtures.capture import read_captures
from scripts.fixtures.model import Build
from scripts.fixtures.output import write_dumps
from scripts.fixtures.toolchain import SOURCE_ROOT, compile_program, tool

UNIT = "Unit0000"
CLASSES = 2000
CALL_DEPTH = 4

# The linker sorts these sections by the name after `$`, which makes a table of every unit's entry.
TABLE = """
struct Entry { int (*enter)(const Entry* self, int stride, int depth); };
#define ENTRY(order) __attribute__((used, section(".units$" order))) extern const Entry
"""
MAIN = f"""{TABLE}
ENTRY("a") first = {{}};
ENTRY("z") last = {{}};

int main() {{
    const Entry* units = &first + 1;
    return units->enter(units, int(&last - units - 1) / {CALL_DEPTH}, {CALL_DEPTH});
}}
"""
CLASS = """
struct Actor{n} {{
    int health{n};
    float speed[{size}];
    Actor{n}* target;
    unsigned replicatedFlags, lastDamageFrame;
    int Update(int frame);
}};
int Actor{n}::Update(int frame) {{
    int damage = frame * {n};
    return health{n} - damage;
}}
"""
ENTER = """
struct Relay {
    const Entry* next;
    __forceinline int Forward(int stride, int depth) { return next->enter(next, stride, depth - 1); }
};
int Enter(const Entry* self, int stride, int depth) {
    Actor1000* actor = nullptr;
    Relay relay = {self + stride};
    return depth ? relay.Forward(stride, depth) : actor->Update(depth);
}
ENTRY("m") entry = {Enter};
"""


def make(out: Path, units: int, page_size: int, scratch: Path) -> None:
    classes = "".join(CLASS.format(n=n, size=n % 7 + 1) for n in range(CLASSES))
    sources = {"large/main.cpp": MAIN, f"large/{UNIT}.cpp": f"{TABLE}namespace {UNIT} {{{classes}{ENTER}}}"}
    build = Build("large", "x64", "O0", {"large.exe": ("large/*.cpp",)}, ("crash",), generated=sources)
    compile_program(build, scratch)
    template = (scratch / f"large_{UNIT}.obj").read_bytes()
    for unit in (f"Unit{index:04}" for index in range(1, units)):
        (scratch / f"large_{unit}.obj").write_bytes(template.replace(UNIT.encode(), unit.encode()))
    out.mkdir(parents=True, exist_ok=True)
    tool(
        "lld-link",
        *("/debug", "/nodefaultlib", "/entry:mainCRTStartup", "/subsystem:console", "/Brepro"),
        *(
            f"/pdbpagesize:{page_size}",
            f"/pdbsourcepath:{SOURCE_ROOT}",
            "/pdbaltpath:C:\\dev\\build\\large.pdb",
        ),
        f"/out:{out / build.exe}",
        *sorted(file.name for file in scratch.iterdir() if file.suffix in (".obj", ".lib")),
        cwd=scratch,
    )
    exe = Path(shutil.copy(out / build.exe, wine.install_folder("Large")))
    write_dumps(list(read_captures(wine.run(exe, "crash"), "x64", out)), out)
    shutil.rmtree(exe.parent)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmark.large_pdb", description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for large.exe, large.pdb and crash.dmp")
    parser.add_argument("--units", type=int, default=250, help=f"object files of {CLASSES} classes each")
    parser.add_argument("--page-size", type=int, default=4096, choices=[4096, 8192, 16384, 32768])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        make(options.out.resolve(), options.units, options.page_size, Path(scratch, "build"))


if __name__ == "__main__":
    main()

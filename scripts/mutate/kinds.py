"""Each kind of input: how a seed becomes one, and what is asked of it."""

import json
import re
import shutil
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from dumpcore import Analyzer, Dump, DumpcoreError, RequestError
from dumpcore._native import type_name
from dumpcore.cdb.merge import merge
from dumpcore.cdb.transcript import parse
from dumpcore.report import Report
from scripts.mutate import texts
from scripts.mutate.dumps import FIXTURES, Seed, any_seed
from scripts.mutate.edits import edit_bytes, edit_text, how_many, saved, used_spans

_BATCH = 100
_CONTEXT = "CrashContext.runtime-xml"
_BINARIES = (".exe", ".dll")


def _dump(random: Random, _: Path) -> None:
    seed = any_seed(random)
    _examine(random, _analyzer(seed.folder, random.choice(_FILE_SETS)), seed.mutated(random))


def _triage(random: Random, folder: Path) -> None:
    seed = any_seed(random)
    for index in range(_BATCH):
        (folder / f"{index}.dmp").write_bytes(seed.mutated(random))
    _read_rows(_analyzer(seed.folder, random.choice(_FILE_SETS)), folder)


def _binary(random: Random, folder: Path) -> None:
    _with_changed_file(random, folder, _BINARIES, page=512, most=200)


def _pdb(random: Random, folder: Path) -> None:
    _with_changed_file(random, folder, (".pdb",), page=4096, most=300)


def _sym(random: Random, folder: Path) -> None:
    seed = any_seed(random)
    report = _report(seed)
    first, rest = texts.breakpad_symbols(report).split("\n", 1)
    file = folder / Path(report.modules[0].module).with_suffix(".sym")
    file.write_bytes(saved(random, f"{first}\n{edit_text(random, rest, most=16)}"))
    _examine(random, Analyzer(folder, cdb="never"), seed.content)


def _unreal(random: Random, folder: Path) -> None:
    files = _crash_files(random)
    files[_CONTEXT] = _changed_text(random, files[_CONTEXT])
    for name, content in files.items():
        if not name.endswith(".dmp"):
            (folder / name).write_bytes(content)
        elif random.random() < 0.8:
            is_whole = random.random() < 0.6
            (folder / name).write_bytes(content if is_whole else Seed(content, folder).mutated(random))
    analyzer = _analyzer(FIXTURES / "unreal", random.choice(_FILE_SETS))
    _read_rows(analyzer, folder)
    _examine(random, analyzer, folder)


def _log(random: Random, folder: Path) -> None:
    for name, content in _crash_files(random).items():
        (folder / name).write_bytes(_changed_text(random, content) if name.endswith(".log") else content)
    _analyzer(FIXTURES / "unreal", ()).analyze(folder).model_dump_json()


def _bundle(random: Random, _: Path) -> None:
    def counted(content: bytes) -> bytes:
        return struct.pack("<I", len(content)) + content

    files = _crash_files(random)
    body = b"CR1" + counted(bytes(260)) * 2 + struct.pack("<2I", 0, len(files))
    spans = [(3, 4), (267, 4), (531, 8)]
    for index, (name, content) in enumerate(files.items()):
        spans += [(len(body), 32), (len(body) + 268, 4), (len(body) + 272, len(content))]
        body += struct.pack("<I", index) + counted(name.encode().ljust(260, b"\0")) + counted(content)
    packed = zlib.compress(edit_bytes(random, body, spans, 4), 1)
    if random.random() < 0.2:
        packed = edit_bytes(random, packed, [(0, len(packed))], 2)
    _analyzer(FIXTURES / "unreal", ()).analyze(packed).model_dump_json()


def _expression(random: Random, _: Path) -> None:
    dump, known = _open(random.choice(_with_values()))
    frames = {frame.function: frame.index for frame in dump.report.stack_frames}
    for value in random.choices(known, k=_BATCH):
        text = edit_text(random, value["expression"], texts.EXPRESSION_WORDS, most=4)
        with suppress(RequestError):
            dump.evaluate(text, frame=frames.get(value["function"], 0), depth=random.randrange(4))


def _name(random: Random, _folder: Path) -> None:
    for name in random.choices(_decorated_names(), k=_BATCH):
        letters = list(name)
        for _ in range(how_many(random, 4)):
            at, other = (random.randrange(len(letters)) for _ in "ab")
            piece = random.choice((letters[other : other + 8], [random.choice("0123456789?$@_ABPQVXYZ")]))
            letters[at : at + random.randrange(2)] = piece * how_many(random, random.choice((1, 500)))
        # A thrown type can be a function's own class, so its name can hold any function's.
        type_name(f"?AVLocal@?1?{''.join(letters)}@")


def _cdb(random: Random, _: Path) -> None:
    report = _report(any_seed(random))
    thread = report.threads[report.crashing_thread or 0]
    frames = [it.model_copy(update={"function": None, "trust": "scan"}) for it in thread.stack_frames[::2]]
    output = edit_text(random, texts.cdb_output(report))
    merge(thread.model_copy(update={"stack_frames": frames, "folds": None}), parse(output), report.modules)


class Kind(NamedTuple):
    """One seed gives `inputs` inputs. `share` is the kind's part of a run, in thousandths."""

    run: Callable[[Random, Path], None]
    inputs: int
    share: int


KINDS = {
    "triage": Kind(_triage, _BATCH, 350),
    "dump": Kind(_dump, 1, 15),
    "binary": Kind(_binary, 1, 5),
    "pdb": Kind(_pdb, 1, 8),
    "sym": Kind(_sym, 1, 3),
    "unreal": Kind(_unreal, 1, 4),
    "bundle": Kind(_bundle, 1, 3),
    "log": Kind(_log, 1, 3),
    "expression": Kind(_expression, _BATCH, 400),
    "name": Kind(_name, _BATCH, 200),
    "cdb": Kind(_cdb, 1, 9),
}
_FILE_SETS = ((), (".pdb",), _BINARIES, (".pdb", *_BINARIES), (".pdb", *_BINARIES))
_work = Path()


def try_seed(kind: str, seed: int, work: Path) -> None:
    """Raises whatever is a find. The input's files stay in `work`, under `input`, until the next one."""
    global _work
    _work, folder = work, work / "input"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        KINDS[kind].run(Random(f"{kind} {seed}"), folder)
    except DumpcoreError as error:
        if error.code == "internal_error":
            raise


def _examine(random: Random, analyzer: Analyzer, source: bytes | Path) -> None:
    with analyzer.open(source) as dump:
        if len(dump.report.stack_frames) < 100:
            dump.add_variables()
        dump.report.model_dump_json()
        dump.wait_chains()
        for frame in {0, random.randrange(len(dump.report.stack_frames) + 1)}:
            with suppress(RequestError):
                dump.operands(frame=frame)
                dump.disassemble(frame=frame, before=2, after=2)


def _read_rows(analyzer: Analyzer, folder: Path) -> None:
    for row in analyzer.triage(folder, jobs=1):
        if row.error and row.error.code == "internal_error":
            raise DumpcoreError(row.error.code, row.error.message)


def _with_changed_file(random: Random, folder: Path, suffixes: tuple[str, ...], page: int, most: int) -> None:
    seed = any_seed(random)
    stem = Path(_report(seed).modules[0].module).stem
    for file in sorted(seed.folder.glob(f"{stem}.*")):
        if file.suffix in suffixes:
            content = file.read_bytes()
            (folder / file.name).write_bytes(edit_bytes(random, content, used_spans(content, page), most))
        elif random.random() < 0.7:
            shutil.copy(file, folder)
    _examine(random, Analyzer(folder, cdb="never"), seed.content)


def _analyzer(build: Path, suffixes: tuple[str, ...]) -> Analyzer:
    return _analyzer_in(_work / "builds" / f"{build.name}{''.join(suffixes)}", build, suffixes)


@cache
def _analyzer_in(folder: Path, build: Path, suffixes: tuple[str, ...]) -> Analyzer:
    """One that finds only some kinds of a build's files."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in build.iterdir():
        if file.suffix in suffixes:
            shutil.copy2(file, folder)
    return Analyzer(folder, cdb="never")


@cache
def _report(seed: Seed) -> Report:
    return Analyzer(seed.folder, cdb="never").analyze(seed.content)


@cache
def _with_values() -> list[Path]:
    return sorted(FIXTURES.glob("variables-*/*.dmp")) + sorted(FIXTURES.glob("layouts-*/*.dmp"))


@cache
def _open(file: Path) -> tuple[Dump, list[dict[str, str]]]:
    truth = json.loads(file.with_suffix(".truth.json").read_bytes())
    return Analyzer(file.parent, cdb="never").open(file.read_bytes()), truth["values"]


@cache
def _decorated_names() -> list[str]:
    pdbs = (file.read_bytes() for file in FIXTURES.rglob("*.pdb"))
    return sorted({name.decode() for pdb in pdbs for name in re.findall(rb"\?[\w?$@]{8,}Z(?=\0)", pdb)})


def _crash_files(random: Random) -> dict[str, bytes]:
    return dict(random.choice(_unreal_crashes()))


@cache
def _unreal_crashes() -> list[dict[str, bytes]]:
    folders = (sorted(context.parent.iterdir()) for context in sorted(FIXTURES.rglob(_CONTEXT)))
    return [{it.name: it.read_bytes() for it in files if it.suffix != ".json"} for files in folders]


def _changed_text(random: Random, content: bytes) -> bytes:
    text = content.decode("utf-16" if content.startswith(b"\xff\xfe") else "utf-8")
    return saved(random, edit_text(random, text, random.choice(((), texts.UNREAL_WORDS)), most=24))

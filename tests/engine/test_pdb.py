import hashlib
import json
import random
import struct
import sys

import pefile
import pytest

from dumpcore import analyze
from dumpcore._native import Symbols
from dumpcore.errors import DumpcoreError
from tests.engine.pdb_editor import DBI, INFO, EditedPdb, packed, words
from tests.engine.probes import calls_at, code_of, frames_at, functions_at, probe_dump
from tests.truth import FIXTURES, case, cases

GAME = FIXTURES / "game" / "game.pdb"
CRASH = case("game/null_owner").crashing_thread.stack_frames
FAULT = int(CRASH[0].module_offset, 16)
HOLDER = next(frame for frame in CRASH if not frame.inlined)
CALLS = [(frame.function, frame.file, frame.line) for frame in CRASH[: CRASH.index(HOLDER) + 1]]


@pytest.fixture
def pdb():
    return EditedPdb(GAME)


def calls(path, offset):
    return calls_at(path, [offset])[0]


@pytest.mark.parametrize("build", sorted({each.folder.name for each in cases()}))
def test_names_lines_and_inlined_calls_are_those_that_llvm_symbolizer_gives(build):
    modules = {}
    # An overflow can stop on a first byte that two lines share, and the peers choose differently there.
    for each in [each for each in cases(f"{build}/*") if "overflow" not in each.dump.stem]:
        for thread in each.threads:
            frames, callee = [], None
            for frame in thread.stack_frames:
                frames.append((frame.function, frame.file, frame.line))
                if frame.inlined:
                    continue
                # What lies under a system frame is a return address or, under the dispatcher, a fault.
                if frames[0][2] and (callee is None or callee.function):
                    offset = int(frame.module_offset, 16) - (callee is not None)
                    modules.setdefault(frame.module, {})[offset] = frames
                frames, callee = [], frame
    assert modules
    for module, expected in modules.items():
        found = calls_at((FIXTURES / build / module).with_suffix(".pdb"), expected)
        assert dict(zip(expected, found, strict=True)) == expected


def test_the_debug_id_is_the_binarys_even_after_a_tool_raised_the_headers_age(pdb, tmp_path):
    expected = pefile.PE(GAME.with_suffix(".exe")).DIRECTORY_ENTRY_DEBUG[0].entry.Signature_String
    pdb.streams[INFO][8:12] = packed([3])
    assert Symbols(pdb.save(tmp_path / "a.pdb")).debug_id == Symbols(GAME).debug_id == expected


@pytest.mark.parametrize("page_size", [512, 1024, 8192, 16384, 32768, 65536])
def test_every_page_size_is_read(pdb, tmp_path, page_size):
    assert calls(pdb.save(tmp_path / "a.pdb", page_size), FAULT) == CALLS


@pytest.mark.skipif(sys.platform == "win32", reason="NTFS would fill the 5 GiB hole")
def test_pages_beyond_4_gib_are_read(pdb, tmp_path):
    path = pdb.save(tmp_path / "a.pdb", 8192, first_page=(5 << 30) // 8192)
    try:
        assert calls(path, FAULT) == CALLS
    finally:
        path.unlink()


@pytest.mark.parametrize("build", ["game", "game-x86"])
def test_a_stripped_pdb_names_public_functions_and_stretches_none(tmp_path, build):
    full = FIXTURES / build / "game.pdb"
    pdb = EditedPdb(full)
    pdb.strip()
    stripped = pdb.save(tmp_path / "a.pdb")
    assert (Symbols(stripped).coverage, Symbols(full).coverage) == ("stripped", "full")
    offsets = code_of(full.with_suffix(".exe"))[::7]
    names = set(zip(functions_at(stripped, offsets), functions_at(full, offsets), strict=True))
    # Clang's record calls a deleting destructor by the plain destructor's name.
    wrong = {(public, true) for public, true in names if public not in (None, true)}
    assert all("deleting destructor" in public and "~" in true for public, true in wrong)
    assert {"main", HOLDER.function} <= {public for public, _ in names}
    assert any(true and not public for public, true in names)


def test_fastlink_is_recognised_and_what_is_there_is_used(pdb, tmp_path):
    pdb.streams[INFO] += b"MINI"
    (_, stream, _), at = pdb.procedure(HOLDER.function)
    stream[at + 2 : at + 4] = b"\x99\x77"
    path = pdb.save(tmp_path / "a.pdb")
    assert (Symbols(path).coverage, calls(path, FAULT)) == ("fastlink", CALLS[-1:])


def test_rearranged_code_is_found_through_omap(pdb, tmp_path):
    cut, moved = FAULT - 1, 0x1800
    pdb.add_extra(10, pdb.extra(5))
    pdb.add_extra(3, packed([0x1000, 0, moved, cut, moved + 8, 0]))
    pdb.add_extra(4, packed([0x1000, 0x1000, cut, moved]))
    assert calls_at(pdb.save(tmp_path / "a.pdb"), [moved + 1, moved + 8]) == [CALLS, []]


def test_code_that_omap_moves_past_the_linkers_sections_keeps_its_public_name(pdb, tmp_path):
    moved = 0x10_0000
    pdb.strip()
    pdb.add_extra(3, packed([moved + 0x1000, 0x1000]))
    pdb.add_extra(4, packed([0x1000, moved + 0x1000]))
    assert functions_at(pdb.save(tmp_path / "a.pdb"), [moved + FAULT, FAULT]) == [HOLDER.function, None]


def test_cold_code_is_named_from_a_stripped_pdb_by_the_binarys_table(pdb, tmp_path):
    image = pefile.PE(data=GAME.with_suffix(".exe").read_bytes())
    rows = [row.struct for row in image.DIRECTORY_ENTRY_EXCEPTION]
    names = functions_at(GAME, [row.BeginAddress for row in rows])
    main, cold = (
        rows[names.index("main")],
        rows[next(n for n, name in enumerate(names) if name.startswith("Combat::"))],
    )
    # An odd address in place of unwind data points at the row of the function that the code belongs to.
    image.set_dword_at_offset(
        cold.get_file_offset() + 8, image.get_rva_from_offset(main.get_file_offset()) + 1
    )
    (tmp_path / "game.exe").write_bytes(image.__data__)
    pdb.strip()
    pdb.save(tmp_path / "game.pdb")
    assert functions_at(tmp_path / "game.exe", [cold.BeginAddress + 1]) == ["main"]


def test_separated_code_belongs_to_its_function(pdb, tmp_path):
    # With no public symbols, only the block's record can lead to the name.
    pdb.streams[DBI][16:18] = b"\xff\xff"
    module, at = pdb.procedure(HOLDER.function)
    _, stream, end = module
    (length,), (offset, section) = (
        struct.unpack_from("<I", stream, at + 16),
        struct.unpack_from("<IH", stream, at + 32),
    )
    stream[at + 16 : at + 20] = packed([1])
    block = struct.pack(
        "<HH6I2H", 30, 0x1132, at, end + 32, length - 1, 0, offset + 1, offset, section, section
    )
    pdb.add_records(module, block + struct.pack("<HH", 2, 6))
    assert calls(pdb.save(tmp_path / "a.pdb"), FAULT)[-1] == CALLS[-1]


def test_a_folded_function_is_an_alias(pdb, tmp_path):
    module, at = pdb.procedure(HOLDER.function)
    _, stream, end = module
    twin = struct.pack("<HH2I", 42, 0x110F, 0, end + 44) + stream[at + 12 : at + 39] + b"Twin\0"
    pdb.add_records(module, twin + struct.pack("<HH", 2, 6))
    (frames,) = frames_at(pdb.save(tmp_path / "a.pdb"), [FAULT])
    assert (frames[-1].function, frames[-1].aliases) == (HOLDER.function, ["Twin"])
    assert not frames_at(GAME, [FAULT])[0][-1].aliases


def test_a_record_of_an_unknown_kind_is_skipped(pdb, tmp_path):
    (_, stream, _), _ = pdb.procedure(HOLDER.function)
    stream[6:8] = b"\x99\x77"
    assert calls(pdb.save(tmp_path / "a.pdb"), FAULT) == CALLS


def test_names_and_folders_in_any_script_are_found(pdb, tmp_path):
    (tmp_path / "기호").mkdir()
    assert calls(pdb.save(tmp_path / "기호" / "게임.pdb"), FAULT) == CALLS


@pytest.mark.parametrize("hidden", [0xFEEFEE, 0xF00F00])
def test_hidden_code_belongs_to_the_line_before_it(pdb, tmp_path, hidden):
    (_, stream, length), at = pdb.procedure(HOLDER.function)
    rows = stream.index(stream[at + 32 : at + 38], length) + 24
    _, first_line, second, line = struct.unpack_from("<4I", stream, rows)
    stream[rows + 12 : rows + 16] = packed([hidden])
    rva = code_of(GAME.with_suffix(".exe")).start + words(stream[at + 32 : at + 36])[0] + second
    assert calls(GAME, rva)[-1][2] == line & 0xFFFFFF != first_line & 0xFFFFFF
    assert calls(pdb.save(tmp_path / "a.pdb"), rva)[-1][2] == first_line & 0xFFFFFF


def test_a_source_files_checksum_is_that_of_the_file():
    symbols = Symbols(GAME)
    algorithm, digest = symbols.source_checksum(HOLDER.file.upper())
    source = FIXTURES / "src" / HOLDER.file.removeprefix("C:\\dev\\src\\").replace("\\", "/")
    assert digest == hashlib.new(algorithm, source.read_bytes()).digest()
    assert symbols.source_checksum("C:\\other.cpp") is None
    assert symbols.source_origin(HOLDER.file) == {}


@pytest.mark.parametrize(
    ("stream", "text", "expected"),
    [
        (
            "sourcelink$1",
            json.dumps({"documents": {"C:\\dev\\*": "https://code.example/9f/*"}}),
            {"url": "https://code.example/9f/src/a.cpp"},
        ),
        (
            "srcsrv",
            "VERCTRL=Perforce\nSRCSRVCMD=p4 print\nSRCSRV: source files --\n"
            "c:\\dev\\src\\a.cpp*P4*depot/a.cpp*7\n",
            {"system": "Perforce", "path": "depot/a.cpp", "revision": "7"},
        ),
    ],
)
def test_a_source_index_gives_the_origin(pdb, tmp_path, stream, text, expected):
    pdb.add_named(stream, text.encode())
    assert Symbols(pdb.save(tmp_path / "a.pdb")).source_origin("C:\\dev\\src\\a.cpp") == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "neither"),
        (GAME.read_bytes()[:40], "truncated"),
        (GAME.read_bytes()[:-4096], "truncated"),
        (b"BSJB\1\0\1\0", "portable"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
    ],
    ids=["empty", "header", "last-page", "portable", "lfs"],
)
def test_an_unusable_file_says_why(tmp_path, content, cause):
    (tmp_path / "a.pdb").write_bytes(content)
    with pytest.raises(DumpcoreError, match=cause):
        Symbols(tmp_path / "a.pdb")


def test_a_failure_to_read_is_not_remembered(tmp_path):
    path = tmp_path / "a.pdb"
    path.write_bytes(GAME.read_bytes())
    symbols = Symbols(path)
    symbols.release()
    away = path.rename(tmp_path / "away")
    with pytest.raises(DumpcoreError):
        symbols.source_checksum(HOLDER.file)
    away.rename(path)
    assert symbols.source_checksum(HOLDER.file)


def test_damage_costs_answers_and_nothing_else(tmp_path):
    chance, whole, answers = random.Random(1), GAME.read_bytes(), 0
    dump = probe_dump("a.exe", Symbols(GAME).debug_id, range(0x1000, 0x3600, 97))
    for _ in range(50):
        data = bytearray(whole)
        for _ in range(chance.choice([20, 1000])):
            at = chance.randrange(32, len(data) - 4) & ~3
            data[at : at + 4] = packed([chance.choice([0, 0xFFFFFFFF, 0x7FFFFFFF, chance.getrandbits(12)])])
        (tmp_path / "a.pdb").write_bytes(data)
        report = analyze(dump, [tmp_path], cdb="never")
        assert "dumpcore failed" not in str(report.warnings)
        answers += sum(bool(thread.stack_frames[-1].function) for thread in report.threads)
    assert answers > 1000

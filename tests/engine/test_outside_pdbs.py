"""Compares with independent readers, on the MSVC PDBs under the folder that DUMPCORE_TEST_PDBS names."""

import json
import os
import random
import re
import shutil
import subprocess
from io import BytesIO
from pathlib import Path

import pytest

from tests.engine.pdb_editor import DBI, EditedPdb
from tests.engine.probes import calls_at, code_of, frames_at

FOLDER = os.environ.get("DUMPCORE_TEST_PDBS")
PDBS = sorted(Path(FOLDER).rglob("*.pdb")) if FOLDER else []
BINARIES = [file for pdb in PDBS for suffix in (".exe", ".dll") if (file := pdb.with_suffix(suffix)).exists()]
PUBLIC, IS_FUNCTION = 0x110E, 2


def run(tools, *arguments, text=""):
    if not (tool := next(filter(None, map(shutil.which, tools)), None)):
        pytest.skip(f"{tools[0]} is not on the PATH")
    done = subprocess.run([tool, *arguments], input=text, capture_output=True, encoding="utf-8")
    if done.returncode:
        pytest.skip(f"{tools[0]} cannot read this file")
    return done.stdout


def bare(decorated):
    """The identifier in a C or C++ name. It is empty for an operator, a constructor and their like."""
    return re.match(r"\?\?(?:\$\?|(?!\$))|[?$_@]*([\w$]*)", decorated)[1] or ""


def plain(calls):
    return [(name.replace(" ", ""), (file or "").lower(), line or None) for name, file, line in calls]


@pytest.mark.parametrize("binary", BINARIES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_names_lines_and_inlines_agree_where_both_peers_do(binary, tmp_path):
    (tmp_path / "a.sym").write_text(run(["dump_syms"], "--inlines", binary), "utf-8")
    code = code_of(binary)
    rvas = random.Random(1).sample(code, min(len(code), 2000))
    options = ["--relative-address", "--output-style=JSON", "--functions=short", "--obj", binary]
    answers = run(["llvm-symbolizer-19", "llvm-symbolizer"], *options, text="\n".join(map(hex, rvas)))
    llvm = [
        plain((call["FunctionName"], call["FileName"], call["Line"]) for call in json.loads(answer)["Symbol"])
        for answer in answers.splitlines()
    ]
    converted, ours = (map(plain, calls_at(path, rvas)) for path in (tmp_path / "a.sym", binary))
    # Both peers stretch a name over the padding after its function, where there is no line.
    agreed = [
        (hex(rva), true, found)
        for rva, true, other, found in zip(rvas, llvm, converted, ours, strict=True)
        if true == other and true[0][2]
    ]
    if not agreed:
        pytest.skip("the peers agree on no line")
    assert [(rva, true, found) for rva, true, found in agreed if found != true] == []


def public_functions(path):
    """Their names by RVA. pdbparse's own reading of the DBI stream fails on the list of source files."""
    pytest.importorskip("pdbparse", reason="pdbparse has no Windows wheel")
    from pdbparse import PDB7, dbi, gdata, omap, pe

    streams = PDB7(BytesIO(path.read_bytes()), fast_load=True).streams
    header = dbi.DBIHeader.parse(streams[DBI].data)
    extras = dbi.DbiDbgHeader.parse(streams[DBI].data[-header.dbghdrSize :])
    rearranged = extras.snOmapFromSrc >= 0
    headers = extras.snSectionHdrOrig if extras.snSectionHdrOrig >= 0 else extras.snSectionHdr
    sections = pe.Sections.parse(streams[headers].data)
    # It also looks one row past an address in the last row of an OMAP table.
    remap = omap.Omap(streams[extras.snOmapFromSrc].data + b"\xff" * 8).remap if rearranged else int
    names = {}
    for public in gdata.parse(streams[header.symrecStream].data):
        if public.leaf_type == PUBLIC and public.symtype & IS_FUNCTION:
            rva = remap(sections[public.segment - 1].VirtualAddress + public.offset)
            names.setdefault(rva, set()).add(bare(public.name))
    return names


@pytest.mark.parametrize("path", PDBS, ids=lambda path: f"{path.parent.name}/{path.name}")
@pytest.mark.filterwarnings("ignore")
def test_public_functions_are_where_pdbparse_finds_them(path, tmp_path):
    names = public_functions(path)
    # With its modules' records gone, the PDB has nothing else to name an address by.
    edited = EditedPdb(path)
    edited.strip()
    stacks = frames_at(edited.save(tmp_path / "a.pdb"), names)
    assert names
    for (rva, expected), (frame,) in zip(names.items(), stacks, strict=True):
        assert frame.function, hex(rva)
        found = " ".join([frame.function, *(frame.aliases or ())])
        assert any(name in found for name in expected), (hex(rva), expected, found)

import pytest

from dumpcore._native import Symbols
from tests.engine.probes import calls_at

TEXT = """MODULE windows x86_64 0102030405060708090A0B0C0D0E0F101A game.pdb
INFO CODE_ID 5F000000A000 game.exe
FILE 0 C:\\my game\\main.cpp
FILE 7 C:\\my game\\größe.h
INLINE_ORIGIN 0 Outer(int)
INLINE_ORIGIN 1 static int Box<int, 2>::Inner(char *) const
FUNC m 1000 40 0 Game::Run(int, float)
INLINE 0 11 0 0 1008 4 1010 10
INLINE 1 21 7 1 1014 4
1000 8 10 0
1008 c 20 7
1014 4 31 7
1030 10 15732480 0
PUBLIC 900 0 Before
PUBLIC 2000 0 Exported
STACK CFI INIT 1000 40 .cfa: $rsp 8 + .ra: .cfa 8 - ^
"""
MAIN, HEADER = "C:\\my game\\main.cpp", "C:\\my game\\größe.h"


@pytest.fixture(params=[("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")], ids=lambda it: it[0])
def path(request, tmp_path):
    (tmp_path / "game.sym").write_text(TEXT, request.param[0], newline=request.param[1])
    return tmp_path / "game.sym"


def test_the_module_line_gives_the_debug_id(path):
    symbols = Symbols(path)
    assert (symbols.debug_id, symbols.coverage) == ("0102030405060708090A0B0C0D0E0F101A", "full")


@pytest.mark.parametrize(
    ("rva", "expected"),
    [
        (0x1007, [("Game::Run", MAIN, 10)]),
        (0x1010, [("Outer", HEADER, 20), ("Game::Run", MAIN, 11)]),
        (0x1014, [("Box<int, 2>::Inner", HEADER, 31), ("Outer", HEADER, 21), ("Game::Run", MAIN, 11)]),
        (0x1030, [("Game::Run", None, None)]),
        (0x0FFF, [("Before", None, None)]),
        (0x2004, [("Exported", None, None)]),
        (0x1040, []),
        (0x0800, []),
    ],
)
def test_addresses_are_named(path, rva, expected):
    assert calls_at(path, [rva]) == [expected]

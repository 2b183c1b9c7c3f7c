import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dumpcore.errors import RequestError
from dumpcore.workspace.edits import replace_all, replace_once, unified_diff

TEXT = "// 체력\nint a = 1;\nint b = 2;\n"
SAVED = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "cp949"),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("bom", "encoding"), SAVED)
def test_encoding_and_line_ends_stay(monkeypatch, bom, encoding, line_end):
    monkeypatch.setenv("DUMPCORE_SOURCE_ENCODING", "cp949")

    def saved(text):
        return bom + text.replace("\n", line_end).encode(encoding)

    wanted = "// 체력\nint a = 3; // 셋\nint c;\nint b = 2;\n"
    assert replace_once(saved(TEXT), "1;\nint b", "3; // 셋\nint c;\nint b") == saved(wanted)
    assert replace_all(saved(TEXT), wanted) == saved(wanted)
    assert "\n // 체력\n-int a = 1;\n+int a = 3; // 셋\n" in unified_diff("a.cpp", saved(TEXT), saved(wanted))


def test_mixed_line_ends_and_a_missing_last_one_stay():
    data = b"one\r\ntwo\nthree\r\nfour"
    assert replace_all(data, "one\n2\nthree\nfour") == b"one\r\n2\nthree\r\nfour"
    assert replace_once(data, "one\ntwo\nthree", "one\ntwo\n3") == b"one\r\ntwo\n3\r\nfour"


def test_a_character_with_two_spellings_keeps_its_own(monkeypatch):
    monkeypatch.setenv("DUMPCORE_SOURCE_ENCODING", "cp932")
    data = b"// \xfa\x4a\nint a;\n"
    assert data.decode("cp932").encode("cp932") != data
    assert replace_all(data, data.decode("cp932").replace("a;", "b;")) == b"// \xfa\x4a\nint b;\n"


def test_bytes_of_an_unnamed_code_page_are_never_lost():
    data = b"int a; // caf\xe9\nint b;\n"
    assert replace_once(data, "int a", "long a") == b"long a; // caf\xe9\nint b;\n"
    assert replace_all(data, "int a; // caf\ufffd\nint c;\n") == b"int a; // caf\xe9\nint c;\n"
    for content in ("long a; // caf\ufffd\nint b;\n", "int a; // caf\ufffd\nint é;\n"):
        with pytest.raises(RequestError, match="DUMPCORE_SOURCE_ENCODING"):
            replace_all(data, content)


@pytest.mark.parametrize(("old", "message"), [("x", "not in the file"), ("int", "lines 2 and 3")])
def test_old_must_match_once(old, message):
    with pytest.raises(RequestError, match=message):
        replace_once(TEXT.encode(), old, "y")


@given(st.text("ab\n", min_size=1), st.text("ab\n"))
def test_any_content_arrives_with_the_files_line_ends(old, new):
    data = f"{old}\n".replace("\n", "\r\n").encode()
    assert replace_all(data, new) == new.replace("\n", "\r\n").encode()

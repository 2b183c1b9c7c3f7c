from pathlib import Path

import pytest

from dumpcore import RequestError
from dumpcore.sources.search import search
from tests.sources.test_tree import put


def found(root, query, **options):
    matches = search(root, query, **options).matches
    return [(Path(each.file).relative_to(root).as_posix(), each.line, each.match) for each in matches]


def test_ignored_generated_and_foreign_files_are_skipped(tmp_path):
    kept = ["Source/a.CPP", "Source/build/b.h", "c.uproject"]
    skipped = [
        "Plugins/P/Intermediate/a.cpp",
        "build/a.cpp",
        "made/a.cpp",
        ".git/a.txt",
        "x64/a.cpp",
        "a.png",
    ]
    put(tmp_path, dict.fromkeys(kept + skipped, b"needle\n"))
    put(tmp_path, {".gitignore": b"made/\r\n", "x64/CMakeCache.txt": b"", "binary.cpp": b"\0needle"})
    assert [file for file, _, _ in found(tmp_path, "needle")] == kept


def test_the_query_is_literal(tmp_path):
    put(tmp_path, {"a.cpp": b"  items[i].Get(); \r\nitemsi_Get\r\nITEMS[I].GET("})
    assert found(tmp_path, "items[i].Get(") == [("a.cpp", 1, "items[i].Get();")]
    assert [line for _, line, _ in found(tmp_path, "items[i].Get(", ignore_case=True)] == [1, 3]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_each_encoding_gives_the_same_lines(tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("DUMPCORE_SOURCE_ENCODING", "cp949")
    put(tmp_path, {"a.cpp": "// 주인\r\n\r\nint a; // 주인\r\n".encode(encoding)})
    assert found(tmp_path, "주인") == [("a.cpp", 1, "// 주인"), ("a.cpp", 3, "int a; // 주인")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("ends", [["\r"], ["\r\n"], ["\r", "\r\n", "\n"]])
def test_lines_are_counted_as_a_compiler_counts_them(tmp_path, ends, encoding):
    # Lines of three bytes put a CR at the end of some buffer, whatever power of two its size is.
    lines = ["first needle", *"x" * 200_000, "last needle"]
    text = "".join(line + ends[index % len(ends)] for index, line in enumerate(lines))
    put(tmp_path, {"a.cpp": text.encode(encoding)})
    assert found(tmp_path, "needle") == [("a.cpp", 1, "first needle"), ("a.cpp", 200_002, "last needle")]


def test_pages_follow_each_other_in_path_order(tmp_path):
    put(tmp_path, {f"{number:02}.h": b"x\nx\nx\n" for number in range(40)})
    pages = [match for offset in range(0, 120, 7) for match in found(tmp_path, "x", offset=offset, limit=7)]
    assert pages == [(f"{number:02}.h", line, "x") for number in range(40) for line in (1, 2, 3)]
    assert search(tmp_path, "x", limit=1).total == 120


def test_a_long_line_is_cut_around_its_match(tmp_path):
    put(tmp_path, {"a.json": ("é" * 5000 + "needle" + "é" * 5000).encode()})
    ((_, _, text),) = found(tmp_path, "needle")
    assert text.strip("é") == "needle"
    assert len(text) < 400


@pytest.mark.parametrize("query", ["", "  ", "a\nb", "a" * 1001])
def test_a_query_must_be_one_short_line(tmp_path, query):
    with pytest.raises(RequestError):
        search(tmp_path, query)

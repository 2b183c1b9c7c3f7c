"""A program of GCC's ABI, whose crash reporter writes the dump from a handler of SIGABRT."""

import pytest

import dumpcore
from tests.truth import FIXTURES, cases

SHOP = FIXTURES / "mingw/shop"
STOPS = [
    ("throw_own", "cpp_exception", "shop::reserve", "Uncaught `shop::OutOfStock` thrown"),
    ("throw_logic", "cpp_exception", "shop::refund", "Uncaught `std::logic_error` thrown"),
    ("throw_at", "cpp_exception", "shop::pick", "Uncaught `std::out_of_range` thrown"),
    ("noexcept", "cpp_exception", "shop::close_books", "met `noexcept`"),
    ("assert_lines", "assertion", "shop::check_lines", '"order.lines.empty()"'),
    ("abort", "fail_fast", "shop::give_up", "the program aborted"),
    ("pure", "fail_fast", "shop::Report::start", "Fail fast in"),
]


@pytest.mark.parametrize(("bug", "kind", "function", "words"), STOPS)
def test_the_cause_is_blamed_and_not_the_handler(bug, kind, function, words):
    dump = SHOP / f"{bug}-pool.dmp"
    report = dumpcore.analyze(dump)
    (finding,) = report.findings
    assert finding.kind == kind
    assert words in finding.summary
    assert f"`{function}`" in finding.summary
    (row,) = dumpcore.Analyzer().triage([dump])
    assert row.signature == report.signature == f"abort | {function}"


def test_threads_stuck_at_mutexes_hang():
    (finding,) = dumpcore.analyze(SHOP / "deadlock_std.dmp").findings
    assert finding.kind == "hang"
    assert "waits for a pthread mutex in `shop::reprice`" in finding.summary


@pytest.mark.parametrize("files", ["all", "pdb", "dump"])
def test_idle_and_sleeping_threads_are_healthy(files, tmp_path):
    (case,) = cases("mingw/shop/healthy_idle")
    assert dumpcore.analyze(case.copy(tmp_path, files).dump).findings == []

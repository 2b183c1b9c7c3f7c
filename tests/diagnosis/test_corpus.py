"""Dumps written on real Windows. What is expected comes from each program's source or its project's tests."""

import pytest

import dumpcore

VERDICTS = {
    "breakpad/tiny-exe-fastfail.dmp": ("fail_fast", "subcode 7"),
    "breakpad/write_av_non_canonical.dmp": ("poison_value", "Write to 0xfefefefefefefefe"),
    "breakpad/thread_name_list.dmp": ("access_violation", "Read of 0xf1004"),
    "dump-analysis-mcp/sample-3/CppConsoleApplication.dmp": ("poison_value", "freed memory"),
    "dump-analysis-mcp/sample-4/CppConsoleApplication.dmp": ("null_dereference", "Read of null"),
    "lldb/fizzbuzz_no_heap.dmp": ("null_dereference", "Read of null"),
    "lldb/sigsegv.dmp": ("null_dereference", "Write to null"),
    "rust-minidump/invalid-parameter.dmp": ("fail_fast", "invalid argument"),
    "rust-minidump/test.dmp": ("null_dereference", "Write to null + 0x45"),
    "sentry-native/minidump.dmp": ("null_dereference", "called from sentry_example.exe"),
}


@pytest.mark.parametrize("name", VERDICTS)
def test_verdict(corpus, name):
    (finding,) = dumpcore.analyze(corpus / name).findings
    kind, words = VERDICTS[name]
    assert finding.kind == kind
    assert words in finding.summary


def test_healthy_snapshots_have_no_finding(corpus):
    dumps = [*corpus.glob("syzygy/notepad-*.dmp"), *corpus.glob("breakpad/tiny-exe-with-cet-*.dmp")]
    assert [dumpcore.analyze(dump).findings for dump in dumps] == [[]] * 6


@pytest.mark.parametrize(
    ("name", "thread", "primitive"),
    [
        ("breakpad/thread_name_list.dmp", "sleep thread", "sleep"),
        ("breakpad/thread_name_list.dmp", "main thread", "object"),
        ("rust-minidump/stability-report.dmp", "Chrome_ChildIOThread", "work"),
        ("sentry-native/minidump.dmp", "sentry-http", "signal"),
    ],
)
def test_waits_are_known_without_windows_symbols(corpus, name, thread, primitive):
    with dumpcore.Analyzer().open(corpus / name) as dump:
        index = next(each.thread_id for each in dump.report.threads if each.name == thread)
        assert [it.primitive for it in dump.wait_chains().waits if index in it.thread_ids] == [primitive]

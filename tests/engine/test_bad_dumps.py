import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dumpcore
from scripts.benchmark.streams import streams
from tests.made import MadeDump
from tests.truth import addresses, case

GOOD = case("game/null_owner")
CONTENT = GOOD.dump.read_bytes()
ANALYZER = dumpcore.Analyzer(GOOD.folder, cdb="never")


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (b"", "empty_dump", "empty"),
        (b"hello, world" * 9, "not_a_dump", "MDMP"),
        (b"MZ" + bytes(99), "not_a_dump", "program or DLL"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not_a_dump", "git lfs pull"),
        (b"PAGEDU64" + bytes(99), "kernel_dump", "kernel"),
        (b"PAGEDUMP" + bytes(99), "kernel_dump", "kernel"),
        (CONTENT[:20], "truncated_dump", "header"),
        (CONTENT[:100], "truncated_dump", "threads"),
        (b"MDMP" + bytes(99), "damaged_dump", "no threads"),
    ],
    ids=range(9),
)
def test_the_error_says_what_the_file_is(content, code, words, tmp_path):
    (tmp_path / "x.dmp").write_bytes(content)
    with pytest.raises(dumpcore.DumpError, match=f"x.dmp.*{words}") as caught:
        dumpcore.analyze(tmp_path / "x.dmp")
    assert caught.value.code == code


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(dumpcore.DumpError, match=r"gone\.dmp") as caught:
        dumpcore.analyze(tmp_path / "gone.dmp")
    assert caught.value.code == "file_not_found"


def test_a_dump_cut_anywhere_gives_an_error_or_a_warning():
    for length in range(1, len(CONTENT), 61):
        try:
            said = " ".join(ANALYZER.analyze(CONTENT[:length]).warnings)
        except dumpcore.DumpError as error:
            said = str(error)
        assert "truncated" in said, length


@pytest.mark.parametrize("kind", [7, 15, 5, 17, 24])
def test_a_damaged_stream_costs_only_itself(kind):
    stream, content = streams(CONTENT)[kind], bytearray(CONTENT)
    content[stream.offset : stream.offset + stream.size] = b"\xff" * stream.size
    report = ANALYZER.analyze(content)
    assert addresses(report.threads[0]) == addresses(GOOD.crashing_thread)


def test_a_list_that_claims_billions_of_entries_is_read_as_far_as_it_goes():
    content = bytearray(CONTENT)
    struct.pack_into("<I", content, streams(CONTENT)[3].offset, 0xFFFFFFFF)
    report = ANALYZER.analyze(content)
    assert len(report.threads) == len(GOOD.threads)
    assert "thread list" in report.warnings[0]


def test_another_cpu_and_system_give_what_can_be_read():
    made = MadeDump(cpu=3, platform=0x8101).module("/bin/app", 0x1000).thread(b"", rip=1, rsp=8)
    report = dumpcore.analyze(bytes(made))
    assert (report.system.arch, report.modules[0].module) == ("ppc", "app")
    assert report.threads[0].walk_end == "unsupported_cpu"
    assert "macOS" in report.warnings[0]


def test_a_module_past_the_end_of_the_address_space_holds_no_frame():
    made = MadeDump().module("app.exe", 2**64 - 0x1000).thread(bytes(8), rip=2**64 - 1, rsp=0x10000)
    report = dumpcore.analyze(bytes(made))
    assert (report.modules[0].module, report.stack_frames[0].module) == ("app.exe", None)


def test_a_file_that_shrinks_while_open_has_less_memory(tmp_path):
    full = case("shapes-x64/full_memory").copy(tmp_path)
    with dumpcore.Analyzer().open(full.dump) as dump:
        address = int(dump.report.modules[0].base, 16) + 0x1000
        assert len(dump.read_memory(address, 16)) == 16
        full.dump.write_bytes(b"")
        assert dump.read_memory(address, 16) == b""


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(4, len(CONTENT) - 8), st.binary(min_size=1, max_size=8)), max_size=20))
def test_no_change_of_bytes_is_an_internal_error(changes):
    content = bytearray(CONTENT)
    for at, new in changes:
        content[at : at + len(new)] = new
    try:
        outcome = ANALYZER.analyze(content).kind
    except dumpcore.DumpError as error:
        outcome = error.code
    assert outcome != "internal_error"

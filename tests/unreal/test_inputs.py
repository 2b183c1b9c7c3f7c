import shutil
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dumpcore
from dumpcore.intake import unreal as intake
from tests.unreal.crashes import CONTEXT, CRASHES, ROOT, bundle, copy, crash, edit_context, read_context

ANALYZER = dumpcore.Analyzer(cdb="never")
SIGNATURE = "assert | AShooter::SelectSlot | (Index >= 0) & (Index < ArrayNum)"


@pytest.mark.parametrize("symbols", [[], [ROOT]], ids=["no symbols", "symbols"])
def test_a_row_says_what_the_report_says_in_every_shape(tmp_path, symbols):
    for name in (each.folder.name for each in CRASHES):
        folder = copy(name, tmp_path / "whole")
        copy(name, tmp_path / "dump", without=["*xml", "*.log"])
        copy(name, tmp_path / "xml", without=["*.dmp"])
        (tmp_path / name).write_bytes(bundle(folder))
    shutil.make_archive(tmp_path / "all", "zip", tmp_path / "whole")
    analyzer = dumpcore.Analyzer(symbols, cdb="never")
    rows = list(analyzer.triage(tmp_path))
    assert len(rows) == 5 * len(CRASHES)
    for row in rows:
        report = analyzer.analyze(row.path)
        for field in ("dump_id", "kind", "signature", "build", "captured_at", "exception", "stack_frames"):
            assert getattr(row, field) == getattr(report, field), (row.path, field)


def test_a_folder_its_dump_and_its_xml_name_one_crash(tmp_path):
    folder = copy("array_check", tmp_path)
    (folder / "UEMinidump.dmp").rename(folder / "renamed.DMP")
    (folder / CONTEXT).rename(folder / CONTEXT.lower())
    paths = [folder, folder / "renamed.DMP", folder / CONTEXT.lower()]
    reports = [ANALYZER.analyze(path) for path in paths]
    assert reports[0] == reports[1] == reports[2]
    assert {row.signature for row in ANALYZER.triage(paths)} == {reports[0].signature} == {SIGNATURE}


@pytest.mark.parametrize("mark", [b"CR1", b""])
def test_a_bundle_or_an_archive_gives_the_folders_report(tmp_path, mark):
    folder = copy("array_check", tmp_path)
    (tmp_path / "upload.bin").write_bytes(content := bundle(folder, mark))
    archive = shutil.make_archive(tmp_path / "crash", "zip", folder)
    expected = ANALYZER.analyze(folder)
    for source in (content, tmp_path / "upload.bin", archive):
        report = ANALYZER.analyze(source)
        assert (report.unreal, report.logs, report.threads) == (
            expected.unreal,
            expected.logs,
            expected.threads,
        )


def test_a_bad_bundle_says_why(tmp_path, monkeypatch):
    folder = copy("array_check", tmp_path)
    whole = bundle(folder)
    with pytest.raises(dumpcore.DumpError, match="bundle is damaged"):
        ANALYZER.analyze(whole[:-4] + bytes(4))
    with pytest.raises(dumpcore.DumpError, match="neither a dump nor"):
        ANALYZER.analyze(bundle(copy("ensure", tmp_path, without=["*xml", "*.dmp"])))
    with pytest.raises(dumpcore.DumpError, match="does not start with MDMP"):
        ANALYZER.analyze(zlib.compress(b"something else"))
    monkeypatch.setattr(intake, "LARGEST_BUNDLE", 1000)
    with pytest.raises(dumpcore.DumpError, match="unpacks to over"):
        ANALYZER.analyze(whole)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_any_encoding_gives_the_same_message(tmp_path, encoding):
    # Long enough for a character to straddle two reads.
    skulls = "\U0001f480" * 9000
    folder = edit_context(copy("array_check", tmp_path), ErrorMessage=f"맵 &lt;Arena&gt; &amp;amp; {skulls}")
    xml = read_context(folder)
    for padding in ("", " "):
        (folder / CONTEXT).write_bytes(xml.replace("<CrashType>", padding + "<CrashType>").encode(encoding))
        assert ANALYZER.analyze(folder).unreal.error_message == f"맵 <Arena> &amp; {skulls}"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_line_end_gives_the_same_names(tmp_path, line_end):
    folder = copy("array_check", tmp_path)
    (folder / CONTEXT).write_bytes(line_end.join(read_context(folder).splitlines()).encode())
    assert ANALYZER.analyze(folder).signature == SIGNATURE


def test_unreal_4_embeds_its_xml_in_the_dump():
    unreal = ANALYZER.analyze(crash("fatal_426").dump.read_bytes()).unreal
    assert (unreal.crash_type, unreal.changelist, unreal.message_source) == (
        "Assert",
        1234567,
        "crash_context",
    )


@pytest.mark.parametrize("name", ["array_check", "ensure", "out_of_memory"])
def test_a_lone_unreal_5_dump_has_its_message_on_the_stack(name):
    analyzer = dumpcore.Analyzer([ROOT], cdb="never")
    alone, whole = analyzer.analyze(crash(name).dump.read_bytes()), analyzer.analyze(ROOT / name)
    assert (alone.kind, alone.signature) == (whole.kind, whole.signature)
    assert (alone.unreal.error_message, alone.unreal.message_source) == (whole.unreal.error_message, "stack")
    assert "CrashContext.runtime-xml" in alone.warnings[0]


def test_the_log_gives_a_message_that_nothing_else_has(tmp_path):
    folder = edit_context(copy("array_check", tmp_path, without=["*.dmp"]), ErrorMessage="")
    unreal = ANALYZER.analyze(folder).unreal
    assert (unreal.expression, unreal.message_source) == ("(Index >= 0) & (Index < ArrayNum)", "log")


def test_the_xml_of_another_process_is_not_believed(tmp_path):
    folder = edit_context(copy("null_weapon", tmp_path), ProcessId="7", CrashType="GPUCrash")
    assert ANALYZER.analyze(folder).kind == "crash"


def test_among_several_dumps_the_xml_belongs_to_the_engines_own(tmp_path):
    folder = copy("array_check", tmp_path)
    shutil.copy(crash("null_weapon").dump, folder / "other.dmp")
    assert [row.signature == SIGNATURE for row in ANALYZER.triage(folder)] == [True, False]
    assert ANALYZER.analyze(folder / "other.dmp").logs == []


def test_the_xml_stands_in_for_an_empty_dump(tmp_path):
    folder = copy("array_check", tmp_path)
    (folder / "UEMinidump.dmp").write_bytes(b"")
    report = ANALYZER.analyze(folder)
    assert (report.signature, report.unreal.has_dump) == (SIGNATURE, False)
    assert report.warnings[0].startswith("There is no usable dump")


@given(st.sampled_from(["ensure", "hang", "gpu_crash"]), st.integers(100, 5000), st.integers(0, 5000))
def test_xml_with_a_part_missing_still_gives_a_report(name, start, length):
    xml = read_context(ROOT / name).encode()
    report = ANALYZER.analyze(xml[:start] + xml[start + length :])
    assert report.signature
    assert not report.unreal.has_dump


def test_the_upload_of_a_real_game(corpus):
    report = ANALYZER.analyze(corpus / "symbolic" / "unreal_crash")
    unreal = report.unreal
    assert (report.signature, report.crashing_thread) == ("assert | AActor::BeginPlay | false", 0)
    assert (unreal.changelist, unreal.line, unreal.gpu) == (4369336, 21, "NVIDIA GeForce GTX 1080")
    assert unreal.file.startswith("C:\\Users\\<user>\\")

"""Files that are still being written, or that shrink, while a triage or a server is at work."""

import threading
from contextlib import contextmanager, suppress
from itertools import cycle

import pytest

import dumpcore
from tests.truth import case

CASE = case("game/null_owner")


@contextmanager
def rewritten(files):
    """Each file is emptied and written again piece by piece, over and over, until the block ends."""
    done = threading.Event()

    def rewrite():
        for file, content in cycle([(file, file.read_bytes()) for file in files]):
            if done.is_set():
                return
            # Windows can refuse to empty a file that is open.
            with suppress(PermissionError), file.open("wb", buffering=0) as stream:
                for at in range(0, len(content), 4096):
                    stream.write(content[at : at + 4096])

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()


def test_dumps_binaries_and_pdbs_may_change_under_an_analyzer(tmp_path):
    copy, analyzer, codes = CASE.copy(tmp_path), dumpcore.Analyzer(cdb="never"), set()
    with rewritten([copy.dump, tmp_path / "game.exe", tmp_path / "game.pdb"]):
        for _ in range(40):
            codes |= {row.error.code for row in analyzer.triage(tmp_path) if row.error}
            try:
                analyzer.analyze(copy.dump, variables=True)
            except dumpcore.DumpError as error:
                codes.add(error.code)
    assert codes <= {"empty_dump", "truncated_dump", "file_unreadable"}
    CASE.copy(tmp_path)
    assert analyzer.analyze(copy.dump).stack_frames == dumpcore.analyze(CASE.dump).stack_frames


def test_a_pdb_that_shrinks_under_an_open_dump_is_named_in_the_error(tmp_path):
    with dumpcore.Analyzer().open(case("variables-x64-debug/full").copy(tmp_path).dump) as dump:
        (tmp_path / "variables.pdb").write_bytes(b"")
        with pytest.raises(dumpcore.DumpError, match=r"variables\.pdb changed after it was opened"):
            dump.add_variables()
        assert dump.read_memory(int(dump.report.registers["rsp"], 16), 8)

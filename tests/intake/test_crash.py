import os

from dumpcore.intake.crash import Crash, current_stamps


def test_a_stamp_covers_the_dump_and_its_companion(tmp_path):
    dump, context = tmp_path / "a.dmp", tmp_path / "a.xml"
    for file, size, seconds in ((dump, 3, 1000), (context, 5, 2000)):
        file.write_bytes(bytes(size))
        os.utime(file, (seconds, seconds))
    crashes = [
        Crash("s3://bucket/a.dmp", stamp="listed"),
        Crash(str(tmp_path / "gone.dmp"), companions=(Crash(str(dump)),)),
        Crash(str(dump), companions=(Crash(str(context)),)),
        Crash(str(dump)),
    ]
    alone = "3:1000000000000"
    assert current_stamps(crashes) == ["listed", None, f"{alone} 5:2000000000000", alone]

import shutil
import struct

import dumpcore
from dumpcore.blame.rules import Rules
from dumpcore.graph import Graph
from dumpcore.intake import Crash
from dumpcore.symbols import SymbolFinder
from dumpcore.triage.buckets import Tally
from dumpcore.triage.reading import Reader
from dumpcore.triage.traits import Traits
from tests.triage.fleet import GAME, fill
from tests.truth import cases

APPLY = "access violation | Combat::Apply"


def test_duplicates_count_once_and_the_counts_add_up(triage, tmp_path):
    night = fill(tmp_path / "night", null_owner=3, empty_squad=1)
    shutil.copy(night / "null_owner-0000.dmp", night / "again.dmp")
    (night / "text.dmp").write_text("hello")
    run = triage(night)
    totals = run.result.totals()
    assert [totals[key] for key in ("inputs", "dumps", "duplicates", "unreadable")] == [6, 4, 1, 1]
    bucket = run.buckets[APPLY]
    assert (bucket["count"], bucket["share"]) == (3, 0.75)
    assert (bucket["first_seen"], bucket["last_seen"]) == ("2026-09-21T14:13:20Z", "2026-09-21T14:15:20Z")


def test_the_verdict_is_the_samples_first_finding(triage):
    bucket = triage(GAME).buckets[APPLY]
    findings = dumpcore.analyze(bucket["sample"]["path"]).findings
    assert bucket["verdict"] == findings[0].summary
    assert "w->owner" in bucket["verdict"]


def test_missing_symbols_are_counted_by_dump(triage, tmp_path):
    run = triage(fill(tmp_path / "night", null_owner=3, shapeless_body=1), symbols=())
    missing = [(each["debug_file"], each["dumps"]) for each in run.result.missing_symbols()]
    assert missing == [("game.pdb", 4), ("physics.pdb", 1)]


def test_a_driver_that_only_one_bucket_has_is_over_represented(triage, tmp_path):
    night = fill(tmp_path / "night", null_owner=20, empty_squad=20)
    physics = next(
        each for each in dumpcore.analyze(GAME / "null_owner.dmp").modules if "phys" in each.module
    )
    place = struct.pack("<QI", int(physics.base, 16), physics.size)
    for file in night.glob("null_owner*"):
        content = file.read_bytes().replace(
            *(name.encode("utf-16-le") for name in ("physics.dll", "amdxc64.dll"))
        )
        at = content.index(place) + len(place)
        file.write_bytes(content[:at] + b"link" * 2 + content[at + 8 :])
    found = {(each["kind"], each["value"]) for each in triage(night).buckets[APPLY]["over_represented"]}
    assert found == {("module", "amdxc64.dll"), ("gpu", "AMD"), ("driver", "amdxc64.dll")}


def test_one_machine_that_crashes_often_makes_nothing_over_represented():
    def excesses(machines):
        tally = Tally()
        for name, gpu in (("null_owner", "A"), ("empty_squad", "B")):
            (entry,) = Reader(SymbolFinder(), Rules(), traits=False).read([Crash(str(GAME / f"{name}.dmp"))])
            tally.add(
                entry._replace(dump_id=f"{gpu}{n}", machine=f"{gpu}{n % machines}", traits=f"gpu: {gpu}")
                for n in range(30)
            )
        return [each["value"] for bucket in tally.ranked() for each in Traits(tally).excesses(bucket)]

    assert (excesses(1), excesses(30)) == ([], ["A", "B"])


def test_a_solved_crash_is_back_only_in_a_later_build(triage, tmp_path):
    first, later = cases("buckets-*/divide*")[:2]
    report = dumpcore.analyze(first.dump)
    graph = Graph(tmp_path)
    problem = graph.create("problem", "The average of no samples", report=report).node_id
    graph.create("solution", "Return zero", problem, {"verified": True})
    for each, is_back in ((first, False), (later, True)):
        night = fill(tmp_path / each.folder.name, each.folder, 2_100_000_000, **{each.dump.stem: 2})
        (earlier,) = triage(night, symbols=[each.folder]).buckets[report.signature]["earlier_problems"]
        assert (earlier["nodeId"], earlier["regression"]) == (problem, is_back)
        assert earlier["verifiedSolutions"][0]["content"] == "Return zero"

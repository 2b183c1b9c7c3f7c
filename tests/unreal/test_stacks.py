import pytest

import dumpcore
from tests.truth import addresses
from tests.unreal.crashes import CONTEXT, CRASHES, ROOT, copy, crash, edit_context, read_context, true_stack

ANALYZER = dumpcore.Analyzer(cdb="never")
WITH_SYMBOLS = dumpcore.Analyzer([ROOT], cdb="never")
each_crash = pytest.mark.parametrize("case", CRASHES, ids=lambda case: case.folder.name)


def places(frames):
    return [(frame.module.lower(), frame.module_offset) for frame in frames if not frame.inlined]


@each_crash
@pytest.mark.parametrize("analyzer", [ANALYZER, WITH_SYMBOLS], ids=["no symbols", "symbols"])
def test_the_stack_that_matters_is_exact_and_blames_the_right_function(tmp_path, case, analyzer):
    report = analyzer.analyze(copy(case.folder.name, tmp_path))
    thread = report.threads[report.crashing_thread]
    assert (report.kind, report.crashing_thread) == (case.expected["kind"], case.expected["thread"])
    assert addresses(thread) == addresses(case.threads[case.expected["thread"]])
    assert "scan" not in {frame.trust for frame in thread.stack_frames}
    assert thread.walk_end == "thread_start"
    assert report.signature.split(" | ")[1] == case.expected["function"]


@pytest.mark.parametrize("name", ["null_weapon", "hang", "fatal_426"])
def test_other_threads_follow_their_own_recorded_stacks(tmp_path, name):
    report = ANALYZER.analyze(copy(name, tmp_path))
    assert crash(name).score(report)[0] == 0
    assert [thread.role for thread in report.threads[:4]] == ["game", "render", "rhi", "worker"]
    assert report.threads[3].stack_frames[-1].trust == "unreal"


@each_crash
def test_xml_alone_gives_the_frames_from_the_failure_down(tmp_path, case):
    report = ANALYZER.analyze(copy(case.folder.name, tmp_path, without=["*.dmp"]))
    found, true = places(report.stack_frames), places(true_stack(case))
    assert found == true[-len(found) :]
    assert (report.kind, report.signature.split(" | ")[1]) == (
        case.expected["kind"],
        case.expected["function"],
    )
    assert {frame.trust for frame in report.stack_frames} == {"unreal"}


@pytest.mark.parametrize("without", [[], ["*xml"]], ids=["folder", "dump"])
def test_with_no_names_the_first_frame_past_the_reporting_code_is_blamed(tmp_path, without):
    folder, true = copy("ensure", tmp_path, without=without), true_stack(crash("ensure"))
    report = ANALYZER.analyze(folder if without else edit_context(folder, CallStack="", Threads=None))
    first = [frame.function for frame in true].index("AShooter::TakeDamage")
    assert report.signature.endswith(f"+{true[first].module_offset} | Damage >= 0")
    assert places(frame for frame in report.stack_frames if frame.role != "reporting") == places(true[first:])


@pytest.mark.parametrize(
    ("file", "is_reporting"),
    [
        (r"Runtime\AIModule\Private\Tree.cpp", True),
        (r"Runtime\Core\Private\Name.cpp", False),
        ("Runtime/Core/Public/Array.h", False),
    ],
)
def test_frames_in_core_only_report_a_check_that_is_written_elsewhere(tmp_path, file, is_reporting):
    message = rf"Ensure condition failed: Damage [File:D:\UE5\Engine\Source\{file}] [Line: 7]"
    folder = edit_context(copy("ensure", tmp_path), ErrorMessage=message, CallStack="")
    (dump,) = folder.glob("*.dmp")
    old, new = (name.encode("utf-16-le") for name in ("Shooter.exe", "UE-Core.dll"))
    dump.write_bytes(dump.read_bytes().replace(old, new))
    in_core = [frame for frame in ANALYZER.analyze(folder).stack_frames if frame.module == "UE-Core.dll"]
    assert in_core
    assert all(frame.role == "reporting" for frame in in_core) == is_reporting


def test_frames_from_the_engine_have_their_true_place_on_the_stack(tmp_path):
    """The ensure keeps copies of the addresses lower down. Only the live slots let exact steps go on."""
    folder = edit_context(copy("ensure", tmp_path), Threads=None)
    with WITH_SYMBOLS.open(folder) as dump:
        frames = dump.report.stack_frames
        assert [frame.trust for frame in frames if frame.function == "FEngineLoop::Tick"] == ["unwind_info"]
        main = next(frame for frame in frames if frame.function == "main")
        assert dump.evaluate("shooter.Health", frame=main.index).value == "100"


def test_a_stack_that_the_dump_no_longer_holds_is_shown_as_the_engine_saw_it(tmp_path):
    folder = copy("hang", tmp_path)
    base = next(module.base for module in ANALYZER.analyze(folder).modules if module.module == "Shooter.exe")
    edit_context(folder, PCallStack=f"Shooter {base} + 1111 Shooter {base} + 1222", CallStack="")
    report = ANALYZER.analyze(folder)
    assert [frame.module_offset for frame in report.stack_frames] == ["0x1111", "0x1222"]


def test_a_hung_thread_is_found_by_its_stack_where_the_xml_lists_no_threads(tmp_path):
    assert ANALYZER.analyze(edit_context(copy("hang", tmp_path), Threads=None)).crashing_thread == 0


def test_names_that_do_not_fit_the_frames_are_not_used(tmp_path):
    folder = edit_context(copy("null_weapon", tmp_path), CallStack="Other!Wrong()\nShooter!Wrong()")
    assert not any(frame.function for frame in ANALYZER.analyze(folder).stack_frames)


def test_a_version_with_names_only_shows_them_without_addresses(tmp_path):
    folder = copy("array_check", tmp_path, without=["*.dmp"])
    report = ANALYZER.analyze(edit_context(folder, PCallStack=None, Threads=None, CrashType=None))
    assert report.signature.startswith("assert | AShooter::SelectSlot")
    assert {(frame.address, frame.module_offset) for frame in report.stack_frames} == {("0x0", None)}
    assert report.stack_frames[0].module == "Shooter.exe"


def test_a_source_map_reaches_a_file_whose_user_is_hidden(tmp_path, fixtures):
    folder, root = copy("null_weapon", tmp_path), "C:\\Users\\dev\\Shooter\\Source"
    (folder / CONTEXT).write_bytes(read_context(folder).replace("C:\\dev\\src", root).encode())
    report = dumpcore.analyze(folder, source_path_map={root: str(fixtures / "src")})
    top = report.stack_frames[0]
    assert top.file == "C:\\Users\\<user>\\Shooter\\Source\\unreal\\main.cpp"
    assert top.local_file == str(fixtures / "src" / "unreal" / "main.cpp")
    assert report.unreal.project_frame == 0

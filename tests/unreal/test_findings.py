import subprocess
import sys

import pytest

import dumpcore
from tests.unreal.crashes import ROOT, copy, edit_context

ANALYZER = dumpcore.Analyzer([ROOT], cdb="never")


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("null_weapon", "null_dereference", ["AWeapon::Ammo", "AWeapon::Fire"]),
        ("null_weapon_420", "null_dereference", ["AWeapon::Ammo"]),
        ("array_check", "assertion", ["Index 5", "size 3", "`AShooter::SelectSlot` at main.cpp:18"]),
        ("ensure", "ensure", ["`Damage >= 0`", "AShooter::TakeDamage", '"Damage cannot heal"']),
        ("fatal_426", "assertion", ["Fatal error in `AShooter::LoadLevel`", "/Game/Maps/Arena"]),
        ("gpu_crash", "gpu_crash", ["DXGI_ERROR_DEVICE_HUNG", "GPU 9000", "555.85"]),
        ("out_of_memory", "out_of_memory", ["4,096 MiB", "AShooter::Spawn"]),
        ("hang", "hang", ["thread 0 (GameThread)", "waits for the render thread"]),
    ],
)
def test_each_kind_has_its_verdict(name, kind, words):
    verdict = ANALYZER.analyze(ROOT / name).findings[0]
    assert verdict.kind == kind
    assert [word for word in words if word not in verdict.summary] == []


def test_a_failed_check_is_taken_apart():
    unreal = ANALYZER.analyze(ROOT / "array_check").unreal
    assert (unreal.expression, unreal.line) == ("(Index >= 0) & (Index < ArrayNum)", 24)
    assert unreal.file.endswith("engine.h")
    assert unreal.description == "Array index out of bounds: 5 into an array of size 3"
    assert (unreal.changelist, unreal.build_configuration, unreal.gpu) == (1234567, "Development", "GPU 9000")


def test_a_hang_is_followed_to_the_gpu():
    evidence = ANALYZER.analyze(ROOT / "hang").findings[0].evidence
    assert [line.partition(",")[0] for line in evidence if " waits for " in line] == [
        "Thread 0 (GameThread) waits for the render thread",
        "Thread 1 (RenderThread 0) waits for the RHI thread",
        "Thread 2 (RHIThread) waits for the GPU",
    ]


def test_with_no_names_a_wait_is_told_by_its_modules(tmp_path):
    def thread(number, name, *modules):
        stack = " ".join(f"{module} 0x{sum(module.encode()):x}00000000 + 10" for module in modules)
        fields = f"<IsCrashed>{str(number == 1).lower()}</IsCrashed><ThreadID>{number}</ThreadID>"
        return f"<Thread><CallStack>{stack}</CallStack>{fields}<ThreadName>{name}</ThreadName></Thread>"

    threads = thread(1, "GameThread", "ntdll", "UnrealEditor-Core", "UnrealEditor-RenderCore")
    threads += thread(2, "RenderThread 0", "ntdll", "nvwgf2umx", "UnrealEditor-D3D11RHI")
    folder = edit_context(
        copy("hang", tmp_path, without=["*.dmp"]), CallStack="", PCallStack="", Threads=threads
    )
    verdict = ANALYZER.analyze(folder).findings[0]
    assert verdict.summary.endswith("waits for the render thread.")
    assert any("is in the graphics driver (nvwgf2umx.dll)" in line for line in verdict.evidence)


@pytest.mark.parametrize("name", ["hang", "ensure"])
def test_stalls_of_one_scope_share_a_bucket_wherever_they_were_caught(tmp_path, name):
    report = ANALYZER.analyze(
        edit_context(copy(name, tmp_path), CrashType="Stall", ErrorMessage="UWorld::Save")
    )
    assert report.signature == "hang | UWorld::Save"
    assert "thread 0 (GameThread) ran past its time in `UWorld::Save`" in report.findings[0].summary


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("Fatal error: [File:Unknown] [Line: 9] Ran out of memory allocating 64 bytes", "out_of_memory"),
        ("Fatal error: [File:a.cpp] [Line: 9] Exiting due to D3D device being lost.", "gpu_crash"),
        ("Assertion failed: Ok [File:a.cpp] [Line: 9] Ran out of memory allocating", "assert"),
        ("Ensure condition failed: Ok [File:a.cpp] [Line: 9]", "ensure"),
    ],
)
def test_a_version_without_a_crash_type_is_told_by_its_message(tmp_path, message, kind):
    folder = edit_context(copy("fatal_426", tmp_path), CrashType=None, ErrorMessage=message)
    assert ANALYZER.analyze(folder).kind == kind


def test_xml_alone_still_tells_a_null_pointer(tmp_path):
    verdict = ANALYZER.analyze(copy("null_weapon", tmp_path, without=["*.dmp"])).findings[0]
    assert verdict.summary == "Null pointer: read of 0x2a8 in `AWeapon::Fire` at main.cpp:9."


def test_the_page_shows_the_build_the_gpu_and_the_log():
    command = [sys.executable, "-m", "dumpcore", "analyze", ROOT / "ensure", "--cdb", "never"]
    page = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Unreal     Ensure, 5.4.4, changelist 1234567, Development, UE-Shooter" in page
    assert "GPU        GPU 9000, driver 555.85, D3D11" in page
    assert "[reporting, from Unreal]" in page
    assert "Last errors in Shooter.log" in page


@pytest.mark.parametrize("name", ["null_weapon", "null_weapon_420", "ensure", "gpu_crash"])
def test_xml_alone_shares_the_bucket_of_its_dump(tmp_path, name):
    alone = ANALYZER.analyze(copy(name, tmp_path, without=["*.dmp"]))
    assert alone.signature == ANALYZER.analyze(ROOT / name).signature


def test_a_crash_with_no_dump_still_warns_of_a_log_that_is_missing(tmp_path):
    folder = copy("array_check", tmp_path, without=["*.dmp"])
    warnings = ANALYZER.analyze(folder, log_paths=[tmp_path / "gone.log"]).warnings
    assert ["no usable dump" in warnings[0], "gone.log" in warnings[1]] == [True, True]

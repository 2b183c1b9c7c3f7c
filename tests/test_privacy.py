import pytest

import dumpcore
from dumpcore.privacy import Scrubber
from scripts.fixtures.unreal import ACCOUNT_ID, COMPUTER, MACHINE_ID, PASSWORD, USER
from tests.made import MadeDump
from tests.unreal.crashes import ROOT

PRIVATE = [ACCOUNT_ID, COMPUTER, MACHINE_ID, PASSWORD, USER]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"C:\Users\Mary Jane\a.cpp and c:/users/Bob/b", r"C:\Users\<user>\a.cpp and c:/users/<user>/b"),
        (r"../../Users/민준/x C:\\Users\\bob is gone", r"../../Users/<user>/x C:\\Users\\<user> is gone"),
        (
            '-AUTH_PASSWORD=a1 -epicuserid="b 2" -windowed',
            "-AUTH_PASSWORD=<hidden> -epicuserid=<hidden> -windowed",
        ),
        ("game --api-key s3cret -key=abc -Map=Arena", "game --api-key <hidden> -key=<hidden> -Map=Arena"),
        ("open Arena?Password=abc", "open Arena?Password=<hidden>"),
        ('{"access_token": "abc", "n": 1}', '{"access_token": <hidden>, "n": 1}'),
        ("Authorization: Bearer abc.def", "Authorization: <hidden>"),
        ("GET https://bob:pw@example.com/a", "GET https://<hidden>@example.com/a"),
        ("mail bob@example.com now", "mail <hidden> now"),
        ('DeviceId: 28A1, "deviceid":"0123456789abcdef"', 'DeviceId: 28A1, "deviceid":"<hidden>"'),
        ("LogInit: User: bob", "LogInit: User: <hidden>"),
    ],
)
def test_private_values_are_hidden(text, shown):
    assert Scrubber()(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        r"/Game/Users/Avatar.Avatar C:\Users\Public\x",
        "LogAuth: Error: FToken::Get failed",
        "LogLogin: the server is full",
        "Assertion failed: UserId == 3 && Token != nullptr",
        "Is Virtual User: 0",
        "RenderPass: BasePass bypass=on",
    ],
)
def test_ordinary_text_stays(text):
    assert Scrubber()(text) == text


def test_a_known_name_is_hidden_only_as_a_whole_word():
    assert Scrubber(["Ann", "admin", None])("ANN_PC cannot ask admin") == "<hidden>_PC cannot ask admin"


def test_annotations_are_hidden_by_their_names_and_their_values():
    annotations = {"user_id": "42", "prod": "Game", "switch-1": "--token=abc"}
    assert Scrubber().mapping(annotations) == {
        "user_id": "<hidden>",
        "prod": "Game",
        "switch-1": "--token=<hidden>",
    }


@pytest.mark.parametrize("personal_data", [False, True])
def test_a_report_and_its_log_hold_personal_data_only_when_asked(personal_data):
    with dumpcore.Analyzer(cdb="never").open(ROOT / "array_check", personal_data=personal_data) as dump:
        report, log = dump.report.model_dump_json(), "\n".join(dump.logs.read().lines)
    assert [value in report for value in PRIVATE] == [personal_data] * len(PRIVATE)
    assert [value in log for value in (COMPUTER, PASSWORD, USER)] == [personal_data] * 3


@pytest.mark.parametrize(("personal_data", "user"), [(False, "<user>"), (True, "bob")])
def test_any_dumps_module_paths_leave_out_the_user(personal_data, user):
    dump = bytes(MadeDump().module(r"C:\Users\bob\game.exe", 0x400000))
    assert dumpcore.analyze(dump, personal_data=personal_data).modules[0].path == rf"C:\Users\{user}\game.exe"


def test_a_megabyte_of_assignments_is_read_in_one_pass():
    assert Scrubber()("a=" * 500_000) == "a=" * 500_000
    assert Scrubber()("x " + "pwd=" * 100_000 + "Bearer secret") == "x pwd=<hidden>"

import json

from playwright.sync_api import expect


def tab(kind, storage, **more):
    return {
        "name": f"tab {kind}",
        "icon": "icon-x",
        "type": "blank",
        "componentIndex": kind,
        "storage": storage,
    } | more


def openmcp_file():
    echo = {
        "id": "c1",
        "index": 0,
        "type": "function",
        "function": {"name": "echo", "arguments": '{"text":"hi"}'},
    }
    info = {"created": 1, "state": "success", "serverName": "provider"}
    messages = [
        {"role": "user", "content": "Say hi", "extraInfo": info},
        {"role": "assistant", "content": "", "tool_calls": [echo], "extraInfo": info},
        {"role": "tool", "index": 0, "tool_call_id": "c1", "content": [{"type": "error", "text": "no"}]},
    ]
    tool = {"currentToolName": "echo", "formData": {"text": "old"}, "lastToolCallResponse": "Timed out"}
    read = {"contents": [{"uri": "notes://pages/x", "text": "A saved page"}]}
    template = {"currentType": "template", "currentResourceName": "note_page", "formData": {"title": "x"}}
    return {
        "clientId": "abc",
        "currentIndex": 0,
        "future": {"big": 2**63 + 1},
        "tabs": [
            tab(2, tool | {"stray": [1]}, pinned=True),
            tab(0, template | {"lastResourceReadResponse": read}),
            tab(1, {"currentPromptName": "greet", "formData": {"person": "Ada"}}),
            tab(3, {"messages": messages, "settings": {"temperature": 0.1, "enableXmlWrapper": True}}),
            tab(9, {"kind": "from a later version"}),
        ],
    }


def write(user, text):
    user.bench.tabs_file.parent.mkdir()
    user.bench.tabs_file.write_text(text, encoding="utf-8")


def saved(user):
    user.wait_until_saved()
    return json.loads(user.bench.tabs_file.read_bytes())


def test_tabs_come_back_on_the_next_start(user, launch, sample_command):
    user.call("echo", text="remember me")
    user.open("Prompts")
    user.field("person").fill("Ada")
    user.button("Close tab 1").click()
    document = saved(user)
    assert [each["componentIndex"] for each in document["tabs"]] == [2, 1]
    assert document["tabs"][0]["storage"]["lastToolCallResponse"]["content"][0]["text"] == "remember me"
    assert (user.bench.folder / ".openmcp" / ".gitignore").read_text() == "*\n"

    user.page.goto("about:blank")
    with launch(*sample_command, folder=user.bench.folder) as user.bench:
        user.visit()
        expect(user.field("person")).to_have_value("Ada")
        user.page.get_by_role("tab", name="echo").click()
        expect(user.field("text")).to_have_value("remember me")
        expect(user.result).to_contain_text("remember me")
        user.button("Close tab 1").click()
        user.button("Close tab 1").click()
        expect(user.page.get_by_role("tab")).to_have_text(["New tab"])


def test_an_openmcp_file_opens_and_keeps_its_unknown_keys(user):
    write(user, json.dumps(openmcp_file()))
    user.visit()
    expect(user.result).to_contain_text("Timed out")
    user.field("text").fill("new")
    tabs = user.page.get_by_role("tab")
    tabs.nth(1).click()
    expect(user.field("title")).to_have_value("x")
    expect(user.result).to_contain_text("A saved page")
    tabs.nth(2).click()
    expect(user.field("person")).to_have_value("Ada")
    tabs.nth(3).click()
    expect(user.field("Call of echo")).to_contain_text('{"text":"hi"}')
    tabs.nth(4).click()

    document, expected = saved(user), openmcp_file() | {"currentIndex": 4}
    expected["tabs"][0]["storage"]["formData"]["text"] = "new"
    settings = document["tabs"][3]["storage"].pop("settings")
    assert settings.items() >= expected["tabs"][3]["storage"].pop("settings").items()
    assert document.items() >= expected.items()


def test_an_unreadable_file_is_set_aside(user):
    write(user, '{"tabs": [')
    user.open("Tools")
    expect(user.page.get_by_role("alert")).to_contain_text("is not a tabs file")
    assert len(saved(user)["tabs"]) == 2
    (kept,) = user.bench.tabs_file.parent.glob("*.unreadable-*")
    assert kept.read_text() == '{"tabs": ['


def test_another_windows_change_is_overwritten_only_on_request(user):
    user.open("Tools", "echo")
    user.wait_until_saved()
    user.bench.tabs_file.write_text(json.dumps(openmcp_file()))
    user.field("text").fill("mine")
    user.button("Load theirs").click()
    expect(user.field("text")).to_have_value("old")

    user.bench.tabs_file.write_text("{}")
    user.field("text").fill("mine")
    user.button("Keep mine").click()
    assert saved(user)["tabs"][0]["storage"]["formData"] == {"text": "mine"}

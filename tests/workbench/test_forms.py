import re

from playwright.sync_api import expect

MARKUP = """<img src=x onerror="document.title='markup'">"""


def test_a_pydantic_tool_gets_only_what_was_filled_in(user):
    user.open("Tools")
    user.field("params.start").fill("here")
    user.field("params.end").fill("there")
    user.field("name").fill("walk")
    user.field("note").fill("second thoughts")
    user.field("note").fill("")
    user.run()
    required = {"params": {"start": "here", "end": "there"}, "name": "walk"}
    assert user.answer() == {"sent": required}

    user.field("via type").select_option(label="string[]")
    for index, stop in enumerate(["mill", "ford", "inn"]):
        user.button("Add to via").click()
        user.field(f"via.{index}").fill(stop)
    user.button("Remove via.1").click()
    user.run()
    assert user.answer() == {"sent": required | {"via": ["mill", "inn"]}}


def test_recursive_models_enums_unions_and_defaults(user):
    user.open("Tools", "grow")
    expect(user.field("depth")).to_have_attribute("placeholder", "default: 3")
    user.run()
    assert user.answer() == {"sent": {}}

    user.button("Set tree").click()
    user.field("tree.label").fill("oak")
    user.button("Add to tree.children").click()
    user.field("tree.children.0.label").fill("bough")
    user.button("Set tree.children.0.twin").click()
    user.field("tree.children.0.twin.label").fill("twig")
    user.field("tree.children.0.twin.colour").select_option(label="green")
    user.field("evergreen").select_option(label="false")
    user.field("shape type").select_option(label="Square")
    user.field("shape.side").press_sequentially("1.05")
    user.button("Add to corner").click()
    user.field("corner.1").fill("north")
    user.field("limit type").select_option(label="null")
    user.button("Add to sizes").click()
    user.field("sizes.0").fill("18446744073709551615")
    user.run()
    twig = {"label": "twig", "colour": "green"}
    assert user.answer()["sent"] == {
        "tree": {"label": "oak", "children": [{"label": "bough", "twin": twig}]},
        "evergreen": False,
        "shape": {"kind": "square", "side": 1.05},
        "corner": [0, "north"],
        "limit": None,
        "sizes": [2**64 - 1],
    }

    user.button("Reset").click()
    expect(user.button("Set tree")).to_be_visible()


def test_the_object_editor_completes_and_validates(user):
    user.open("Tools", "grow")
    user.button("Edit tree as JSON").click()
    editor, offered = user.field("tree as JSON"), user.page.get_by_role("listbox").get_by_role("option")
    editor.press_sequentially('{"la')
    expect(user.button("Run")).to_be_disabled()
    expect(user.page.get_by_text("Not JSON yet")).to_be_visible()
    editor.press("Tab")
    editor.press_sequentially("oak")
    editor.press("End")
    editor.press_sequentially(", ")
    expect(offered).to_have_text([re.compile(name) for name in ("colour", "children", "twin")])
    editor.press_sequentially('"children": [{"colour": "g')
    offered.click()
    editor.press_sequentially("}]}")
    expect(editor).to_have_value('{"label": "oak", "children": [{"colour": "green"}]}')
    expect(user.page.get_by_text("children.0: 'label' is a required property")).to_be_visible()

    user.button("Edit tree as JSON").click()
    expect(user.field("tree.label")).to_have_value("oak")


def test_a_value_outside_the_schema_warns_and_can_still_be_tried(user):
    user.open("Tools", "grow")
    user.field("depth").fill("1x")
    expect(user.button("Run")).to_be_disabled()
    user.field("depth").fill("0")
    expect(user.field("depth field")).to_contain_text("0 is less than the minimum of 1")
    user.run()
    expect(user.result).to_contain_text("greater than or equal to 1")


def test_time_size_and_raw_messages(user):
    user.call("echo", text="x" * 5000)
    # The text comes back twice: as content and as structured content.
    expect(user.result.locator(".stats")).to_have_text(re.compile(r"\d m?s · 10\.\d kB"))
    user.button("Messages").click()
    sent, received = user.result.locator("pre").all_inner_texts()
    assert '"method": "tools/call"' in sent
    assert '"result": {' in received


def test_progress_shows_and_cancel_reaches_the_server(user):
    user.open("Tools", "slow")
    user.button("Run").click()
    expect(user.page.get_by_role("status")).to_contain_text(re.compile(r"step \d"))
    user.open("Prompts")
    user.page.get_by_role("tab", name="slow").click()
    user.button("Cancel").click()
    expect(user.result).to_contain_text("Cancelled.")
    user.button("Log").click()
    expect(user.field("Log")).to_contain_text("notifications/cancelled")
    user.call("echo", text="still there")
    assert (user.bench.folder / "stopped.txt").exists()


def test_resources_and_prompts(user):
    user.open("Resources")
    user.run("Read")
    expect(user.result).to_contain_text("Measure twice.")
    user.button("note_page").click()
    user.field("title").fill("a b&c?")
    user.run("Read")
    expect(user.result).to_contain_text("The page of a b&c?.")

    user.open("Prompts")
    user.field("person").fill("Ada")
    expect(user.page.locator("datalist option[value=Alan]")).to_be_attached()
    user.run("Get")
    expect(user.result).to_contain_text("Greet Ada in a calm way.")
    user.button("Use in a chat").click()
    expect(user.field("Message")).to_have_value("Greet Ada in a calm way.")


def test_the_server_can_ask_the_user(user):
    user.open("Tools", "interview")
    user.button("Run").click()
    expect(user.page.get_by_role("dialog")).to_contain_text("From where to where?")
    user.field("start").fill("dawn")
    user.field("end").fill("dusk")
    user.button("Accept").click()
    expect(user.result).to_contain_text("dawn to dusk")


def test_markup_from_the_server_stays_text(user):
    user.call("echo", text=MARKUP + "{{ 6 * 7 }}")
    expect(user.result).to_contain_text(MARKUP + "{{ 6 * 7 }}")
    expect(user.page.locator(".about")).to_have_text(MARKUP)
    expect(user.page.locator("img")).to_have_count(0)

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

KEY = "sk-not-a-real-key-123"


def says(*parts):
    return [{"content": part} for part in parts]


def calls(*wanted):
    """Each call's arguments arrive in two pieces, as endpoints send them."""
    deltas = []
    for index, (name, arguments) in enumerate(wanted):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        start = {"index": index, "id": f"id{index}", "function": {"name": name, "arguments": text[:5]}}
        deltas += [
            {"tool_calls": [start]},
            {"tool_calls": [{"index": index, "function": {"arguments": text[5:]}}]},
        ]
    return deltas


class Scripted(BaseHTTPRequestHandler):
    """Plays the server's next reply: a list of deltas and of events to wait for, or an HTTP status."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"path": self.path, "key": self.headers["Authorization"]})
        reply = self.server.replies.pop(0)
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        if isinstance(reply, int):
            self.wfile.write(f"Refused {self.headers['Authorization']}".encode())
            return
        for delta in reply:
            if isinstance(delta, threading.Event):
                delta.wait(60)
            else:
                self.wfile.write(f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode())
        usage = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}
        self.wfile.write(f"data: {json.dumps(usage)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.requests, server.replies = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def configure(user, url, key=KEY):
    user.page.get_by_label("Address").fill(url)
    user.page.get_by_label("Model").fill("scripted")
    user.page.get_by_label("Key").fill(key)
    with user.page.expect_response("**/chat/configure"):
        user.button("Use endpoint").click()


@pytest.fixture
def chat(user, endpoint):
    user.open("Chat")
    configure(user, endpoint.url)
    (user.bench.folder / "written.txt").unlink(missing_ok=True)
    return user.field("Conversation")


def send(user, text):
    user.field("Message").fill(text)
    user.button("Send").click()


def test_without_an_endpoint_the_chat_says_so(user, chat):
    configure(user, "", "")
    expect(chat).to_contain_text("give the address of an OpenAI-compatible endpoint")
    expect(user.button("Send")).to_be_disabled()


def test_a_reply_streams_and_the_key_is_never_saved(user, endpoint, chat):
    rest = threading.Event()
    endpoint.replies = [[*says("<b>Hello"), rest, *says(" there")]]
    user.field("grow").uncheck()
    send(user, f"My key is {KEY}")
    expect(chat).to_contain_text("<b>Hello")
    rest.set()
    expect(chat).to_contain_text("<b>Hello there")
    expect(chat).to_contain_text("7 tokens in, 2 out")

    (request,) = endpoint.requests
    assert (request["path"], request["key"], request["model"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        "scripted",
    )
    tools = {each["function"]["name"]: each["function"]["parameters"] for each in request["tools"]}
    assert "grow" not in tools
    assert "Span" in tools["route"]["$defs"]
    user.wait_until_saved()
    assert "Hello there" in user.bench.tabs_file.read_text()
    assert not [file for file in user.bench.folder.rglob("*.json") if KEY in file.read_text()]


def test_only_read_only_tools_run_unasked(user, endpoint, chat):
    written = user.bench.folder / "written.txt"
    endpoint.replies = [
        calls(("echo", {"text": "free"}), ("files_write", {"text": "denied"})),
        calls(("files_write", {"text": "allowed", "user_confirmed": True})),
        says("Done."),
    ]
    send(user, "Go")
    user.button("Deny").click()
    expect(chat.locator("pre")).to_contain_text('"user_confirmed": true')
    assert not written.exists()
    user.button("Allow").click()
    expect(chat).to_contain_text("Done.")
    assert written.read_text() == "allowed"
    answers = [each["content"] for each in endpoint.requests[-1]["messages"] if each["role"] == "tool"]
    assert answers == ["free", "The user did not allow this call.", "written"]

    user.button("Debug").last.click()
    expect(user.field("text")).to_have_value("allowed")
    user.button("Edit Arguments as JSON").click()
    assert json.loads(user.field("Arguments as JSON").input_value()) == {"text": "allowed"}


def test_quick_debug_shows_the_models_arguments_as_they_were(user, endpoint, chat):
    arguments = {"depth": "4", "sizes": [1, 2], "shape": {"kind": "square", "side": 2}, "invented": True}
    endpoint.replies = [calls(("grow", arguments)), says("Grown.")]
    send(user, "Grow")
    expect(chat).to_contain_text("Grown.")
    user.button("Debug").click()
    expect(user.page.get_by_role("tab", selected=True)).to_have_text("grow")
    expect(user.page.get_by_text("This is the recorded answer.")).to_be_visible()
    expect(user.field("sizes.1")).to_have_value("2")
    expect(user.field("shape.side")).to_have_value("2")
    expect(user.field("depth field")).to_contain_text("'4' is not of type 'integer'")
    expect(user.field("invented field")).to_contain_text("not in the schema")
    user.run()
    expect(user.result).to_contain_text("The answer is the same as the recorded one.")
    assert user.answer() == {"sent": arguments}


def test_the_model_is_told_of_calls_that_cannot_be_made(user, endpoint, chat):
    endpoint.replies = [calls(("echo", '{"text": '), ("grow", {})), says("Sorry.")]
    user.field("grow").uncheck()
    send(user, "Go")
    expect(chat).to_contain_text("Sorry.")
    answers = [each["content"] for each in endpoint.requests[-1]["messages"][-2:]]
    assert answers == ["The arguments are not a JSON object.", "No tool named grow is enabled."]


def test_stopping_at_a_confirmation_runs_nothing(user, endpoint, chat):
    endpoint.replies = [calls(("files_write", {"text": "x"}), ("files_write", {"text": "y"}))]
    send(user, "Go")
    expect(user.button("Allow")).to_be_visible()
    user.button("Cancel").click()
    expect(user.button("Send")).to_be_enabled()
    assert not (user.bench.folder / "written.txt").exists()
    assert len(endpoint.requests) == 1


def test_a_refusal_is_shown_and_the_key_stays_with_its_address(user, endpoint, chat):
    endpoint.replies = [401, says("Welcome.")]
    send(user, "Hello")
    expect(chat).to_contain_text("HTTP 401: Refused Bearer [key]")
    configure(user, endpoint.url + "/other", "")
    user.button("Go on").click()
    expect(chat).to_contain_text("Welcome.")
    assert endpoint.requests[-1]["key"] is None
    assert endpoint.requests[-1]["messages"][-1] == {"role": "user", "content": "Hello"}


def test_a_chat_about_a_dump(user, endpoint, launch, fixtures):
    dump = str(fixtures / "game" / "null_owner.dmp")
    endpoint.replies = [calls(("analyze_dump", {"dump_path": dump})), says("A null owner.")]
    with launch() as user.bench:
        user.open("Chat")
        configure(user, endpoint.url)
        send(user, "Why did it crash?")
        expect(user.field("Conversation")).to_contain_text("A null owner.")
        assert "Combat::Apply" in endpoint.requests[-1]["messages"][-1]["content"]
        user.button("Debug").click()
        expect(user.field("dump_path")).to_have_value(dump)
        expect(user.field("Stack")).to_contain_text("Combat::Apply")

from dumpcore.triage.page import write_page
from tests.triage.fleet import fill
from tests.truth import FIXTURES

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_lead_searches_filters_and_opens_a_bucket(browser, triage, tmp_path):
    triage(fill(tmp_path / "base", null_owner=5), save="base")
    night = fill(tmp_path / "night", null_owner=5, empty_squad=2, quest_cycle=1)
    run = triage(night, baseline="base", save=MARKUP, source_root=FIXTURES / "src")
    write_page(run.result, tmp_path / "page.html")
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto((tmp_path / "page.html").as_uri())
    shown = page.locator("#buckets details:visible")
    assert (page.locator("h1").inner_text(), shown.count()) == (f"Crashes: {MARKUP}", 3)
    page.get_by_role("button", name="new 2").click()
    assert shown.count() == 2
    page.get_by_role("searchbox").fill("AI.cpp")
    shown.locator("summary").click()
    assert "AverageHealth" in shown.locator(".stack .blamed").inner_text()
    assert "/" in shown.locator("pre .blamed").inner_text()
    assert (requests, errors) == ([page.url], [])


def test_no_source_is_shown_without_a_source_root(triage, tmp_path):
    night = fill(tmp_path / "night", null_owner=1)
    triage(night, save="night", source_root=FIXTURES / "src")
    write_page(triage(night, save="night").result, tmp_path / "page.html")
    assert "<pre>" not in (tmp_path / "page.html").read_text(encoding="utf-8")

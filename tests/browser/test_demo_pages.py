"""An admin's work on the demo."""

import pytest
from playwright.sync_api import expect

from tests.browser.inspection import faults
from tests.support.layouts import as_array
from tests.support.resident import Resident

BENCHMARK = "/benchmarks/demo"
# A dropdown is cut off if it is narrower than it would be by itself.
CUT_OFF = """() => {
    for (const fold of document.querySelectorAll("details")) fold.open = true;
    return [...document.querySelectorAll("select")].filter((select) => {
        const width = select.offsetWidth;
        select.style.position = "fixed";
        select.style.width = "max-content";
        const needed = select.offsetWidth;
        select.style.position = select.style.width = "";
        return width < needed - 1;
    }).map((select) => select.name);
}"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    site = Resident(tmp_path_factory.mktemp("demo"), demo=True)
    with site.staying(), site.serving():
        yield site


def test_an_admin_goes_from_a_file_of_replies_to_a_review_of_the_suspects(demo, visit, tmp_path):
    script, file = "<script>throw 1</script>", tmp_path / "replies.json"
    file.write_bytes(as_array([{"id": "demo-19", "reply": "Four"}, {"id": "demo-01", "reply": script}]))
    page = visit(demo.run("signin")["link"])
    page.goto(f"{demo.url}{BENCHMARK}/")
    page.get_by_role("link", name="Models", exact=True).click()
    page.get_by_role("link", name="Add a run").click()
    page.get_by_label("Outputs or verdicts").set_input_files(file)
    page.get_by_label("Name of the run").fill("Mine")
    page.get_by_role("button", name="Import and score").click()
    page.get_by_role("link", name="Matched to an item").click()
    expect(page.locator(".reply-text").first).to_have_text(script)
    page.get_by_role("link", name="Models", exact=True).click()
    expect(page.locator("#results")).to_contain_text("2 items answered by all")
    page.get_by_text("Leave out").click()
    page.get_by_label("Mine", exact=True).check()
    expect(page.locator("#results")).not_to_contain_text("Mine")
    page.get_by_role("link", name="Find wrong answer keys").click()
    expect(page.locator("tbody tr").first).to_contain_text("Key: B. Three · Strongest other option: C. Four")
    page.get_by_role("button", name="Make an item review").click()
    expect(page.locator("h1")).to_contain_text("demo-suspects")


def test_an_admin_searches_plays_and_edits_an_item(demo, visit):
    page = visit(demo.run("signin")["link"])
    page.goto(f"{demo.url}/benchmarks/demo/items/")
    page.get_by_label("Search").fill("tones")
    page.locator("summary", has_text="Findings").click()
    page.get_by_label("Empty option").check()
    page.keyboard.press("Escape")
    expect(page.locator(".item-row")).to_have_count(1)
    page.get_by_role("button", name="Play").click()
    expect(page.locator("ear-player")).to_contain_class("is-heard")
    page.locator(".item-text a").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Option D", exact=True).fill("Five")
    page.get_by_label("Reason").fill("The last option was blank")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".history li").first).to_contain_text("The last option was blank")
    expect(page.get_by_text("Option D is empty")).to_have_count(0)


def test_a_figure_is_explained_without_leaving_the_page(demo, visit):
    page = visit(demo.run("signin")["link"])
    page.goto(f"{demo.url}/studies/demo-baseline/")
    link, dialog = page.locator("dt", has_text="Chance level").get_by_role("link"), page.get_by_role("dialog")
    link.press("Enter")
    expect(dialog).to_have_accessible_name("Chance level")
    expect(dialog).to_contain_text("What random guessing would score")
    expect(dialog).not_to_contain_text("Best constant letter")
    expect(dialog.get_by_role("link")).to_have_attribute("href", f"{demo.url}/help/reference/statistics#accuracy")
    assert faults(page) == []
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    expect(link).to_be_focused()
    link.click()
    dialog.get_by_role("button", name="Close").click()
    expect(dialog).to_have_count(0)
    assert faults(page) == []


def test_dropdowns_are_wide_enough_for_their_options(demo, visit):
    page = visit(demo.run("signin")["link"])
    for path in ("new-study/", "new-study/?kind=image", "translations/list/", "models/", "models/add/"):
        page.goto(f"{demo.url}{BENCHMARK}/{path}")
        assert page.evaluate(CUT_OFF) == [], path


def test_a_study_without_working_time_says_so(demo, visit):
    page = visit(demo.run("signin")["link"])
    page.goto(f"{demo.url}/studies/demo-review/time/")
    expect(page.get_by_role("heading", name="No working time has been measured")).to_be_visible()


def test_the_breakdown_follows_the_chosen_tag(demo, visit):
    page = visit(demo.run("signin")["link"])
    page.goto(f"{demo.url}/studies/demo-baseline/?by=")
    page.get_by_label("Tag", exact=True).select_option("skill")
    expect(page.get_by_role("rowheader", name="left and right")).to_be_visible()

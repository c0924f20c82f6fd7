"""An admin's work on the demo."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import add_demo
from tests.support.layouts import as_array

BENCHMARK = "/benchmarks/demo"


@pytest.fixture(scope="module")
def demo(site):
    site.call(add_demo)
    return site


def test_an_admin_goes_from_a_file_of_replies_to_a_review_of_the_suspects(demo, visit, tmp_path):
    script, file = "<script>throw 1</script>", tmp_path / "replies.json"
    file.write_bytes(as_array([{"id": "demo-19", "reply": "Four"}, {"id": "demo-01", "reply": script}]))
    page = visit(demo.run("signin")["link"])
    page.goto(f"{demo.url}{BENCHMARK}/")
    page.get_by_role("link", name="Models", exact=True).click()
    page.get_by_role("link", name="Add a run").click()
    page.get_by_label("Outputs or verdicts").set_input_files(file)
    page.get_by_label("Run", exact=True).fill("Mine")
    page.get_by_role("button", name="Import and score").click()
    page.get_by_role("link", name="Joined an item").click()
    expect(page.locator("pre").first).to_have_text(script)
    page.get_by_role("link", name="Models", exact=True).click()
    expect(page.locator("#results")).to_contain_text("2 items answered by all")
    page.get_by_text("Leave out").click()
    page.get_by_label("Mine", exact=True).check()
    expect(page.locator("#results")).not_to_contain_text("Mine")
    page.get_by_role("link", name="Suspect keys").click()
    expect(page.locator("tbody tr").first).to_contain_text("Key: B. Three · Rival: C. Four")
    page.get_by_role("button", name="Make an item review").click()
    expect(page.locator("h1")).to_contain_text("demo-suspects")


def test_an_admin_searches_plays_and_edits_an_item(demo, visit):
    page = visit(demo.run("signin")["link"])
    page.goto(f"{demo.url}/benchmarks/demo/items/")
    page.get_by_label("Search").fill("tones")
    page.locator("summary", has_text="Findings").click()
    page.get_by_label("Empty option").check()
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


def test_the_breakdown_follows_the_chosen_tag(demo, visit):
    page = visit(demo.run("signin")["link"])
    page.goto(f"{demo.url}/studies/demo-baseline/?by=")
    page.get_by_label("Tag", exact=True).select_option("skill")
    expect(page.get_by_role("rowheader", name="left and right")).to_be_visible()

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, PHONE, Desk
from tests.support.installation import Installation

PAGES = [
    *("/", "/import/", "/access/", "/nothing/", "/items/19/", "/items/19/edit/", "/items/19/decide/"),
    *(
        f"/benchmarks/demo/{page}"
        for page in ("", "items/", "disputes/", "people/", "export/", "new-study/", "add-media/")
    ),
    *(f"/studies/demo-baseline/{page}" for page in ("", "items/", "settings/", "routes/")),
]


@pytest.fixture(scope="module")
def demo(chromium, tmp_path_factory):
    earmark = Installation(tmp_path_factory.mktemp("demo"))
    with earmark.serving("--demo"):
        yield earmark


def faults(page, width):
    found = [f"{each['id']}: {each['nodes'][0]['html']}" for each in Axe().run(page).response["violations"]]
    return found + (["wider than the screen"] if page.evaluate("document.documentElement.scrollWidth") > width else [])


@pytest.mark.parametrize(("viewport", "scheme"), [(LAPTOP, "light"), (PHONE, "dark")], ids=["laptop", "dark phone"])
def test_every_screen_passes_axe_and_fits(demo, visit, viewport, scheme):
    page, found = visit(demo.run("signin")["link"], viewport=viewport, color_scheme=scheme), {}
    for path in PAGES:
        page.goto(demo.url + path)
        found[path] = faults(page, viewport["width"])
    page.goto(f"{demo.url}/benchmarks/demo/")
    page.get_by_role("button", name="Take the visitor's seat").click()
    page.wait_for_url(f"{demo.url}/")
    for study in ("demo-baseline", "demo-review"):
        page.goto(f"{demo.url}/annotate/{study}/")
        desk = Desk(page)
        desk.press("1")
        found[study] = faults(page, viewport["width"])
    desk.listen()
    desk.send()
    for key in "xe":
        desk.press(key)
        found[f"review, {key}"] = faults(page, viewport["width"])
    desk.press("Escape")
    desk.send("s")
    assert {path: each for path, each in found.items() if each} == {}


def test_an_admin_searches_plays_and_edits_an_item(demo, visit):
    page = visit(demo.run("signin")["link"])
    page.goto(f"{demo.url}/benchmarks/demo/items/")
    page.get_by_label("Search").fill("tones")
    page.get_by_label("Finding").select_option("empty-option")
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

import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.files import write_benchmark


def answer(site, token, study, choose, most=1000):
    seat = site.request(f"/api/v1/studies/{study}/next/", token, {}).json()
    while seat["seat"] and most:
        body = {"choice": choose([option["text"] for option in seat["options"]])}
        seat, most = site.request(f"/api/v1/seats/{seat['seat']}/answer/", token, body).json(), most - 1


def rightly(texts):
    return next(position for position, text in enumerate(texts) if text.startswith("right"))


@pytest.fixture(scope="module")
def crowd(site, tmp_path_factory):
    """Two simulated people who are always right and one who always takes the first option. Returns a fourth's token."""
    site.run("import", write_benchmark(tmp_path_factory.mktemp("b"), 14), "--name=agreed")
    site.run("study", "agreed", "--benchmark=agreed", "--kind=baseline", "--answers=4", "--set=listen=none")
    for name, choose in {"a": rightly, "b": rightly, "clicker": lambda texts: 0}.items():
        answer(site, site.run("invite", "agreed", name)["token"], "agreed", choose)
    return site.run("invite", "agreed", "late")["token"]


def test_new_answers_appear_and_the_reader_keeps_their_place(site, crowd, visit):
    page = visit(site.run("signin")["link"], has_clock=True)
    page.goto(f"{site.url}/studies/agreed/agreement/?by=")
    page.get_by_label("Tag", exact=True).select_option("task")
    row = page.locator("#by-tag tbody a").first
    row.focus()
    row.scroll_into_view_if_needed()
    top = row.bounding_box()["y"]
    answer(site, crowd, "agreed", rightly, 3)
    page.clock.fast_forward(5_000)
    expect(page.locator("#coefficients")).to_contain_text("45 ratings of 14 items by 4 people")
    expect(row).to_be_focused()
    assert row.bounding_box()["y"] == pytest.approx(top, abs=2)
    expect(page.get_by_label("Tag", exact=True)).to_have_value("task")


def test_an_owner_excludes_a_flagged_person_reads_it_in_the_download_and_reinstates_them(site, crowd, visit):
    page = visit(site.run("signin")["link"])
    page.goto(f"{site.url}/studies/agreed/agreement/")
    page.locator("#trouble").get_by_role("link", name="clicker").click()
    page.get_by_role("button", name="Exclude clicker").click()
    expect(page.locator("#excluded")).to_contain_text("Constant answers")
    page.get_by_role("link", name="For the paper").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the zip").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        methods = archive.read("methods.md").decode()
    assert "A further 1 annotator was excluded, and no figure includes" in methods
    assert "Constant answers" not in methods
    page.get_by_role("link", name="Annotators").click()
    page.get_by_role("button", name="Reinstate clicker").click()
    expect(page.get_by_role("button", name="Exclude clicker")).to_be_visible()

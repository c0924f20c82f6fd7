import csv
import io
import json

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, AnnotatorPage, new_name
from tests.browser.inspection import faults
from tests.support.browsing import hand_over
from tests.support.files import png_bytes, write_benchmark, zip_bytes
from tests.support.pictured import WORDS, pictured_record


@pytest.fixture
def reviewer(site, visit, tmp_path):
    def seat(items, *options):
        name = new_name()
        site.run("import", write_benchmark(tmp_path / name, list(map(pictured_record, range(items)))), "--name", name)
        site.run("study", name, "--benchmark", name, "--kind=image", *options)
        return AnnotatorPage(visit(site.run("invite", name, "a")["link"]), name)

    return seat


def shown(page, image):
    return page.request.get(image.evaluate("image => image.src")).body()


def fits(page):
    return page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]


def test_one_key_accepts_a_set_and_a_few_more_mark_replace_and_zoom(site, reviewer, tmp_path):
    annotator = reviewer(3)
    page, cards = annotator.page, annotator.page.locator(".image-card")
    assert fits(page)
    annotator.send()
    assert site.run("report", annotator.study)["stages"]["accepted"] == 1

    number = annotator.question.split()[1].rstrip("?")
    annotator.press("2", "Enter")
    expect(annotator.alert).to_contain_text("Give a reason")
    annotator.press("b", "m", "c")
    page.keyboard.type("3 cats, sad")
    annotator.press("Enter", "z", "ArrowRight")
    expect(page.locator(".image-zoom h2")).to_contain_text("bird")
    annotator.press("z")
    expect(page.locator("#item-view")).to_be_focused()
    page.on("filechooser", lambda chooser: chooser.set_files(tmp_path / "chosen.png"))
    annotator.press("1", "x")
    hand_over(page.locator("body"), "paste", b"not an image")
    expect(page.locator("[data-problem]")).to_contain_text("The image was not replaced.")
    hand_over(page.locator("body"), "paste", png_bytes("pasted"))
    hand_over(cards.nth(2), "drop", png_bytes("dropped"))
    annotator.press("o", "4", "g")
    (tmp_path / "chosen.png").write_bytes(png_bytes("chosen"))
    annotator.press("p")
    expect(page.locator("[data-replaced]:visible")).to_have_count(3)
    assert (fits(page), faults(page)) == (True, [])

    page.reload()
    expect(cards.nth(1)).to_contain_text("Unclear · Misleading")
    assert [shown(page, cards.nth(n).locator("img")) for n in (0, 2, 3)] == [
        png_bytes(name) for name in ("pasted", "dropped", "chosen")
    ]
    annotator.send()
    [row] = site.run("images", annotator.study)["to_regenerate"]
    assert (row["text"], row["reasons"], row["notes"]) == (f"cat {number}", "unclear; misleading", "3 cats, sad")

    annotator.send("Backspace")
    expect(page.locator("[data-replaced]:visible")).to_have_count(3)
    annotator.press("2", "2", "4", "Delete")
    annotator.send()
    site.run("export", annotator.study, "--all", "--to", tmp_path / "out")
    record = json.loads((tmp_path / "out/bench.jsonl").read_text().splitlines()[int(number)])
    assert [(tmp_path / "out" / option["media"][0]).read_bytes() for option in record["options"]] == [
        png_bytes(name) for name in ("pasted", f"images/{number}/cat.png", "dropped", f"images/{number}/rain.png")
    ]
    assert site.run("report", annotator.study)["stages"]["accepted"] == 2


def test_images_are_matched_blind_then_ruled_on_and_regenerated(site, reviewer, visit, tmp_path):
    annotator = reviewer(1, "--set=blind=yes")
    page, originals = annotator.page, [png_bytes(f"images/0/{word}.png") for word in WORDS]
    order = [originals.index(shown(page, image)) for image in page.locator(".image-card img").all()]
    annotator.press(*(str(label + 1) for label in order[:3]), "Enter")
    expect(annotator.alert).to_contain_text("Match every image")
    page.reload()
    expect(page.locator(".image-card select").first).to_have_value(str(order[0]))
    assert faults(page) == []
    annotator.press(str(order[0] + 1))
    annotator.send()
    expect(page.locator("[data-matched]:visible")).to_have_count(1)
    annotator.press(str(order.index(1) + 1), "x", str(order.index(2) + 1), "h")
    assert faults(page) == []
    annotator.send()
    assert site.run("report", annotator.study)["accuracy"]["value"] == 0.75

    staff = visit(site.run("signin")["link"])
    staff.goto(f"{site.url}/benchmarks/{annotator.study}/images/")
    staff.get_by_label("State", exact=True).select_option("marked")
    expect(staff.locator(".thumb")).to_have_count(2)
    staff.locator(".thumb").first.click()
    staff.locator("#case-B").get_by_label("Send back").check()
    staff.get_by_label("Note on image B").fill("A real cat")
    staff.locator("#case-C").get_by_label("Keep").check()
    assert faults(staff) == []
    staff.get_by_label("Reason").fill("The bird is harmless")
    staff.get_by_role("button", name="Save").click()
    staff.get_by_role("link", name="Images", exact=True).click()
    staff.get_by_role("link", name="Upload new images").click()
    with staff.expect_download() as download:
        staff.get_by_role("button", name="Download the list").click()
    [row] = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    (tmp_path / "new.zip").write_bytes(zip_bytes({row["file"]: png_bytes("a real cat"), "stray.png": png_bytes()}))
    staff.get_by_label("Zip of new images").set_input_files(tmp_path / "new.zip")
    staff.get_by_role("button", name="Upload").click()
    expect(staff.get_by_role("heading", name="1 image to replace")).to_be_visible()
    assert faults(staff) == []
    staff.get_by_role("button", name="Apply").click()
    expect(staff.get_by_text("Replaced 1 image in 1 item")).to_be_visible()
    assert faults(staff) == []

    page.reload()
    expect(page.locator(".image-card", has=page.locator("[data-new]:visible"))).to_contain_text("cat 0")
    annotator.send()
    expect(page.get_by_text("You have finished")).to_be_visible()

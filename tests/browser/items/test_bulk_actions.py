import io
import json
import zipfile

from playwright.sync_api import expect

from tests.support.files import write_benchmark


def test_an_owner_filters_tags_splits_studies_and_exports(site, visit, tmp_path):
    site.run("import", write_benchmark(tmp_path / "one", 90, seconds=0.05), "--name", "parts")
    page = visit(site.run("signin")["link"])
    items = f"{site.url}/benchmarks/parts/items/"

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.goto(items)
    page.locator("summary", has_text="Tags").click()
    for task in ("sound", "music"):
        page.get_by_label(task, exact=True).check()
    expect(page.get_by_text("With all 60 items that match:")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_label("speech", exact=True)).to_be_hidden()
    press("Set a tag")
    page.get_by_label("Tag", exact=True).fill("part")
    page.get_by_label("Value").fill("first")
    press("Tag 60 items")
    expect(page.get_by_text("Changed the tag part on 60 items.")).to_be_visible()

    for number in (1, 4):
        page.get_by_label(f"Select item {number}", exact=True).check()
    expect(page.get_by_text("With the ticked items:")).to_be_visible()
    press("Start a study")
    page.get_by_role("link", name="Item review").click()
    expect(page.get_by_role("link", name="2 items")).to_be_visible()
    page.get_by_label("Name").fill("two-parts")
    press("Make the study")
    expect(page.locator("main")).to_contain_text("chosen items with task: music or sound")

    page.goto(items)
    press("Split into train and test")
    page.get_by_label("Stratify by").select_option("task")
    press("Assign the splits")
    expect(page.locator(".legend li")).to_have_text(["test18", "train72"])

    page.goto(items + '?tag=["part","first"]')
    press("Export")
    page.get_by_label("Format").select_option("chat")
    page.get_by_text("Hide the answer keys").click()
    page.get_by_role("group", name="these splits only").get_by_label("test").check()
    page.get_by_label("All items that are not dropped").check()
    with page.expect_download() as started:
        press("Download a zip with media")
    archive = zipfile.ZipFile(io.BytesIO(started.value.path().read_bytes()))
    for split, rows, messages in (("train", 48, 2), ("test", 12, 1)):
        lines = archive.read(f"data/{split}.jsonl").splitlines()
        assert [len(json.loads(line)["messages"]) for line in lines] == [messages] * rows

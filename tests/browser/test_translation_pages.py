from playwright.sync_api import expect

from tests.browser.inspection import faults
from tests.support.files import write_benchmark
from tests.support.languages import ANIMAL, MUSIC, translated_record
from tests.support.layouts import as_csv


def test_an_owner_adds_a_language_and_a_glossary(site, visit, tmp_path):
    records = [translated_record(0), translated_record(1, MUSIC, de=[*MUSIC["de"][:2], "ein klavier", "None of these"])]
    site.run("import", write_benchmark(tmp_path / "b", records), "--name", "glossed")
    page = visit(site.run("signin")["link"])

    def press(role, name, then):
        page.get_by_role(role, name=name).first.click()
        expect(page.locator("main")).to_contain_text(then)

    page.goto(f"{site.url}/benchmarks/glossed/")
    page.get_by_role("link", name="Translations", exact=True).click()
    press("link", "Download a worklist", "does not need to have translations yet")
    page.get_by_label("Language").fill("ar")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_text("utf-8-sig").startswith("id,state,note,question,question_ar,")

    press("link", "upload the file", "File of translations")
    rows = [("item-0", ANIMAL["ar"]), ("item-1", MUSIC["ar"]), ("<i>lost</i>", MUSIC["ar"])]
    file = tmp_path / "ar.csv"
    file.write_bytes(as_csv([{"id": id, "question_ar": row[0], "choices_ar": "|".join(row[1:])} for id, row in rows]))
    page.get_by_label("File of translations").set_input_files(file)
    page.get_by_label("Show what would change").check()
    press("button", "Upload", "<i>lost</i>")
    press("button", "Apply", "See the progress of each language")
    press("link", "See the progress", "Arabic")

    press("link", "0 terms in the Arabic glossary", "No terms yet")
    page.get_by_label("Term in the source").fill("dog")
    page.get_by_label("Term in the translation").fill("جرو")
    press("button", "Add", "1 translation does not follow it")
    press("link", "does not follow it", "should translate “dog”")
    page.get_by_label("Language").select_option("")
    page.get_by_label("Finding").select_option("any")
    expect(page.locator("#results")).to_contain_text("Select all 3")
    page.get_by_label("Select all").check()
    press("button", "Dismiss every warning", "Dismissed 4 warnings")
    press("link", "Item 2 · German", "are the same here")
    assert faults(page) == []

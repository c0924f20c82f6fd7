"""A pictured benchmark in six languages and Arabic, from its upload to its export."""

import io
import json
import zipfile

from playwright.sync_api import expect

from tests.browser.conftest import AnnotatorPage
from tests.support.browsing import hand_over
from tests.support.files import png_bytes, write_benchmark, zip_of
from tests.support.languages import ANIMAL, MUSIC, translated_record

LANGUAGES = ("de", "es", "ja", "ms", "zh")
LEFT_EDGE = """(element, word) => {
  const [range, node] = [new Range(), element.firstChild];
  range.setStart(node, node.data.indexOf(word));
  range.setEnd(node, node.data.indexOf(word) + word.length);
  return range.getBoundingClientRect().left;
}"""


def rows(annotator):
    return annotator.page.locator(".pair textarea")


def test_from_import_through_every_review_to_export(site, visit, tmp_path):
    records = [translated_record(n, wording, LANGUAGES, pictured=True) for n, wording in enumerate([ANIMAL, MUSIC])]
    path = write_benchmark(tmp_path / "exam", records)
    (tmp_path / "media.zip").write_bytes(zip_of(path.parent))
    arabic = {"id": "item-1", "question": MUSIC["ar"][0], "choices": MUSIC["ar"][1:]}
    (tmp_path / "ar.jsonl").write_text(json.dumps(arabic) + "\n")

    owner, base = visit(site.run("signin")["link"]), f"{site.url}/benchmarks/exam"
    owner.goto(f"{site.url}/import/")
    owner.locator("[name=name]").fill("exam")
    owner.locator("[name=data_file]").set_input_files(path)
    owner.locator("[name=media_file]").set_input_files(tmp_path / "media.zip")
    owner.locator("main button.primary").click()
    owner.wait_for_url(f"{base}/")
    # The page reloads when the media check ends, and that would interrupt the next step.
    expect(owner.locator("main:not(:has(.job))")).to_be_visible(timeout=60_000)
    assert site.run("translations", "exam", tmp_path / "ar.jsonl", "--language=ar")["translations"] == 1
    owner.goto(f"{base}/export/")
    owner.once("dialog", lambda dialog: dialog.accept())
    owner.get_by_role("button", name="Skip question review").click()
    expect(owner.get_by_text("Question review is skipped.")).to_be_visible()

    def make_study(name, kind, answers, *untick):
        owner.goto(f"{base}/new-study/?kind={kind}")
        owner.get_by_label("Name").fill(name)
        owner.get_by_label("Answers per item").fill(str(answers))
        for language in untick:
            owner.get_by_label(language).uncheck()
        owner.get_by_role("button", name="Make the study").click()
        owner.wait_for_url(f"{site.url}/studies/{name}/")

    def seat(name, study, language=""):
        owner.goto(f"{base}/people/?study={study}")
        owner.get_by_label("Names").fill(name)
        if language:
            owner.get_by_label("Languages", exact=True).fill(language)
        owner.get_by_role("button", name="Make links").click()
        return AnnotatorPage(visit(owner.locator(".highlight input").input_value()))

    def work(annotator, on_animal):
        for _ in records:
            if annotator.page.get_by_text(ANIMAL["en"][0]).count():
                on_animal(annotator)
            annotator.send()

    def retype(text):
        def edit(annotator):
            annotator.press("1", "Control+a")
            annotator.page.keyboard.type(text)
            annotator.press("Enter")

        return edit

    def compose(annotator):
        annotator.press("1", "Control+a")
        keyboard = annotator.page.context.new_cdp_session(annotator.page)
        keyboard.send("Input.imeSetComposition", {"text": "こいぬ", "selectionStart": 3, "selectionEnd": 3})
        for _ in range(2):
            keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "code": "Enter"})
        expect(rows(annotator).nth(1)).to_be_focused()
        keyboard.send("Input.insertText", {"text": "子犬"})
        expect(rows(annotator).nth(1)).to_have_value("子犬")
        annotator.press("Enter")

    def replace_image(annotator):
        annotator.press("2", "m")
        hand_over(annotator.page.locator("body"), "paste", png_bytes("a better cat"))
        expect(annotator.page.locator("[data-replaced]:visible")).to_have_count(1)

    make_study("one", "translation", 1, "Spanish")
    make_study("two", "translation", 2, "Arabic", "German", "Japanese", "Malay", "Chinese")
    make_study("images", "image", 1)
    german = seat("de", "one", "de:native")
    expect(german.page.locator("html")).to_have_attribute("lang", "de")
    work(german, retype("Ein Jagdhund"))
    work(seat("ja", "one", "ja:native"), compose)
    for language in ("ms", "zh"):
        work(seat(language, "one", f"{language}:8"), lambda annotator: None)
    reader = seat("ar", "one", "ar:native")
    ink = reader.page.locator(".inked > div").first
    assert ink.evaluate(LEFT_EDGE, "Jazz") > ink.evaluate(LEFT_EDGE, "تُعزف") > ink.evaluate(LEFT_EDGE, "موسيقية")
    reader.send()
    work(seat("images", "images"), replace_image)
    work(seat("es 1", "two", "es:native"), retype("Un cachorro"))
    work(seat("es 2", "two", "es:native"), retype("Un can"))

    owner.goto(f"{base}/disputes/")
    owner.get_by_role("link", name="Start deciding").click()
    expect(owner.locator(".side-by-side ins")).to_have_text(["cachorro", "can"])
    owner.get_by_role("link", name="Edit before accepting: es 1's edit").click()
    owner.get_by_label("Reason").fill("It is a puppy")
    owner.get_by_role("button", name="Save").click()
    expect(owner.get_by_text("There are no disputes to decide")).to_be_visible()

    def download(language):
        owner.goto(f"{base}/export/")
        owner.get_by_label("Language").select_option(language)
        with owner.expect_download() as started:
            owner.get_by_role("button", name="Download a zip with media").click()
        archive = zipfile.ZipFile(io.BytesIO(started.value.path().read_bytes()))
        return archive, [json.loads(line) for line in archive.read("bench.jsonl").splitlines()]

    archive, (animal, music) = download("all")
    first_options = {code: texts["options"][0] for code, texts in animal["translations"].items()}
    assert first_options == {"de": "Ein Jagdhund", "es": "Un cachorro", "ja": "子犬", "ms": "Seekor anjing", "zh": "狗"}
    assert archive.read(animal["options"][1]["media"][0]) == png_bytes("a better cat")
    assert music["translations"]["ar"]["turns"] == MUSIC["ar"][:1]
    assert [record["options"][record["answer"]]["text"] for record in download("ja")[1]] == ["子犬", "ピアノ"]

    owner.goto(f"{base}/items/")
    owner.get_by_role("link", name=ANIMAL["en"][0]).click()
    owner.get_by_role("link", name="Edit", exact=True).click()
    owner.get_by_label("Question").fill("Which pet can be heard?")
    owner.get_by_label("Reason").fill("Narrower")
    owner.get_by_role("button", name="Save").click()
    expect(owner.locator(".badge.stale")).to_have_count(len(LANGUAGES))
    owner.goto(f"{base}/items/")
    owner.get_by_role("link", name=MUSIC["en"][0]).click()
    expect(owner.locator(".rows .badge")).to_have_text(["Accepted"] * (len(LANGUAGES) + 1))
    assert [record["id"] for record in download("de")[1]] == ["item-1"]

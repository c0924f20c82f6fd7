"""The screen on which a translation is reviewed."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, AnnotatorPage, new_name
from tests.browser.inspection import faults
from tests.support.files import write_benchmark
from tests.support.languages import ANIMAL, MUSIC, translated_record
from tests.support.marked_errors import MARKED_EDITS


@pytest.fixture
def reviewer(site, visit, tmp_path):
    def seat(records, language="de", answers=1):
        name = new_name()
        site.run("import", write_benchmark(tmp_path / name, records), "--name", name)
        site.run("study", name, "--benchmark", name, "--kind=translation", f"--answers={answers}")
        link = site.run("invite", name, "a", f"--language={language}:native")["link"]
        page = visit(link)
        with page.expect_navigation():
            page.get_by_role("button", name="English").click()
        return AnnotatorPage(page, name, link)

    return seat


def field(annotator, row):
    return annotator.page.locator(".pair textarea").nth(row)


def select(annotator, row, start, end):
    field(annotator, row).evaluate(f"field => {{ field.focus(); field.setSelectionRange({start}, {end}) }}")
    annotator.press("Escape")


def last_form(site):
    [(data,)] = site.query("SELECT data FROM annotation_answer ORDER BY id DESC LIMIT 1")
    return json.loads(data)["form"]


def test_a_correct_translation_costs_one_key(reviewer, site):
    annotator = reviewer([translated_record(0), translated_record(1, MUSIC)])
    annotator.send()
    annotator.send()
    expect(annotator.page.get_by_text("You have finished")).to_be_visible()
    assert site.run("report", annotator.study)["stages"]["accepted"] == 2


def test_the_screen_names_its_languages_warns_of_forbidden_terms_and_keeps_to_one_style_of_digits(
    site, visit, tmp_path
):
    name, dog = new_name(), ANIMAL["ar"][1]
    site.run("import", write_benchmark(tmp_path / name, [translated_record(0, ANIMAL, ("ar",))]), "--name", name)
    site.run("glossary", name, "--language=ar", f"--forbid=dog={dog}", f"--require=cat={ANIMAL['ar'][2]}")
    site.run("study", name, "--benchmark", name, "--kind=translation")
    link = site.run("invite", name, "a", "--language=ar:native")["link"]
    page = AnnotatorPage(visit(link, locale="ar-EG"), name, link).page
    expect(page.locator("[data-languages] p")).to_have_text(["Source: English", "Translation: Arabic"])
    expect(page.locator("#progress")).to_contain_text("0 done, up to 1 left")
    expect(page.locator(".remarks bdi.blocked")).to_have_text(dog)
    expect(page.locator(".inked mark.warn")).to_have_text(dog)
    expect(page.locator(".term")).to_have_text(["cat", ANIMAL["ar"][2], ANIMAL["ar"][2]])


def test_findings_follow_the_typing_and_a_draft_survives_a_reload(reviewer, site):
    annotator = reviewer(
        [translated_record(0, de=["Which animal can be heard?", "Ein Hund", "Ein Hund", "Nichts davon"])]
    )
    expect(annotator.page.locator(".inked mark.bad")).to_have_count(2)
    annotator.press("Enter")
    expect(annotator.alert).to_contain_text("Correct what is marked in red")
    annotator.press("2", "Control+a")
    annotator.page.keyboard.type("Eine Katze")
    expect(annotator.page.locator(".finding.bad")).to_have_count(0)
    expect(annotator.page.locator("[data-diff] ins")).to_have_text("Eine Katze")
    annotator.press("Enter", "m", "1", "j", "Enter", "d", "g", "2", "0", "5", "c")
    annotator.page.keyboard.type("Doppelt")
    assert annotator.page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]

    annotator.page.reload()
    expect(field(annotator, 2)).to_have_value("Eine Katze")
    expect(annotator.page.locator(".marked li")).to_contain_text("Major · Mistranslation")
    annotator.send("s")
    annotator.press("Backspace")
    expect(annotator.page.get_by_label("Comment")).to_have_value("Doppelt")
    annotator.send()
    form = last_form(site)
    assert (form["rows"][2], form["errors"][0]["text"]) == ("Eine Katze", "Ein Hund")
    assert (form["ratings"], form["dismissed"]) == ({"correctness": 2, "appropriateness": 5}, ["untranslated"])
    annotator.press("Backspace")
    expect(field(annotator, 2)).to_have_value("Eine Katze")


def test_a_dismissed_warning_comes_back_for_a_fault_typed_since(reviewer):
    annotator = reviewer([translated_record(0, de=["Welches Tier ist zu hören?", "3 Hunde", *ANIMAL["de"][2:]])])
    warning = annotator.page.locator(".finding.warn")
    expect(warning).to_have_count(1)
    annotator.press("d")
    expect(warning).to_have_count(0)
    field(annotator, 2).fill("7 Katzen")
    expect(warning).to_contain_text("Option B has “7”")


def test_error_spans_stay_right_around_emoji_and_combining_marks(reviewer, site):
    family, words = "👨‍👩‍👧", "Welches Tier ist zu ho\u0308ren?"
    annotator = reviewer([translated_record(0, de=[f"{family} {words}", *ANIMAL["de"][1:]])])
    # The family is eight UTF-16 units and five code points.
    select(annotator, 0, 17, 21)
    annotator.press("m", "1", "Enter")
    select(annotator, 0, 29, 31)
    annotator.press("m", "6", "Enter")
    select(annotator, 0, 3, 5)
    annotator.press("m", "3", "Enter")
    field(annotator, 0).fill(f"Sag: {words}")
    select(annotator, 0, 18, 21)
    annotator.press("m", "5", "Enter")
    annotator.send()
    assert [(error["start"], error["end"], error["text"]) for error in last_form(site)["errors"]] == [
        *((14, 18, "Tier"), (26, 29, "ho\u0308"), (0, 5, family), (19, 22, "ist"))
    ]


def test_a_fix_is_offered_where_its_string_recurs_and_a_rejection_needs_an_error(reviewer, site):
    annotator = reviewer([translated_record(0), translated_record(1, MUSIC), translated_record(2)])
    field(annotator, 3).fill("Keines davon")
    annotator.press("Enter")
    annotator.send()
    annotator.press("o")
    expect(field(annotator, 3)).to_have_value("Keines davon")
    annotator.press("b")
    expect(field(annotator, 3)).to_have_value("Nichts davon")
    annotator.send()
    annotator.press("x", "Escape", "Enter")
    expect(annotator.alert).to_contain_text("Mark at least one error")
    annotator.press("m", "x", "Enter")
    annotator.send()
    assert (last_form(site)["verdict"], last_form(site)["errors"][0]["category"]) == ("reject", "non-translation")


def test_two_edits_that_differ_are_laid_side_by_side(reviewer, site, visit):
    rows = ["Jazz wird auf 2 Instrumenten gespielt?", "A piano", *MUSIC["de"][2:]]
    annotator = reviewer([translated_record(0, MUSIC, pictured=True, de=rows)], answers=2)
    field(annotator, 1).fill("Ein Klavier")
    annotator.press("Escape", "m", "4", "j")
    annotator.press("Enter")
    assert faults(annotator.page) == []
    annotator.send()
    other = AnnotatorPage(visit(site.run("invite", annotator.study, "b", "--language=de:9")["link"]))
    field(other, 0).fill(MUSIC["de"][0])
    other.press("Escape")
    other.send()
    owner = visit(site.run("signin")["link"])
    owner.goto(f"{site.url}/benchmarks/{annotator.study}/disputes/")
    owner.get_by_role("link", name="Start deciding").click()
    owner.get_by_role("link", name="Edit before accepting: b's edit").click()
    expect(owner.locator(".side-by-side")).to_contain_text("Klavier")
    assert faults(owner) == []


def test_an_edit_is_held_back_until_the_text_of_a_major_error_changes(reviewer, site):
    annotator = reviewer([translated_record(0)])
    question = field(annotator, 0).input_value()
    select(annotator, 0, 8, 12)
    annotator.press("m", "1", "j", "Enter")
    field(annotator, 0).fill(question + " ")
    annotator.press("Escape", "Enter")
    expect(annotator.page.get_by_text("marked as a major error is still there").locator("visible=true")).to_be_visible()
    assert site.run("report", annotator.study)["answers"] == 0
    field(annotator, 0).fill(question.replace("Tier", "Lebewesen"))
    annotator.press("Escape")
    annotator.send()
    assert site.run("report", annotator.study)["stages"]["accepted"] == 1


def test_the_page_and_the_server_agree_on_what_mends_an_error(reviewer):
    script = """async (edits) => {
      const beside = document.querySelector("script[src*=translation]").src;
      const { isStillThere } = await import(new URL("marked-errors.js", beside));
      return edits.map((edit) => isStillThere(...edit));
    }"""
    found = reviewer([translated_record(0)]).page.evaluate(script, [list(edit[:3]) for edit in MARKED_EDITS])
    assert found == [edit[3] for edit in MARKED_EDITS]

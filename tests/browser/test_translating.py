"""The screen on which a translation is reviewed."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, Desk, new_name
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
        return Desk(page, name, link)

    return seat


def field(desk, row):
    return desk.page.locator(".pair textarea").nth(row)


def select(desk, row, start, end):
    field(desk, row).evaluate(f"field => {{ field.focus(); field.setSelectionRange({start}, {end}) }}")
    desk.press("Escape")


def last_form(site):
    [(data,)] = site.query("SELECT data FROM annotation_answer ORDER BY id DESC LIMIT 1")
    return json.loads(data)["form"]


def test_a_correct_translation_costs_one_key(reviewer, site):
    desk = reviewer([translated_record(0), translated_record(1, MUSIC)])
    desk.send()
    desk.send()
    expect(desk.page.get_by_text("You have finished")).to_be_visible()
    assert site.run("report", desk.study)["stages"]["accepted"] == 2


def test_findings_follow_the_typing_and_a_draft_survives_a_reload(reviewer, site):
    desk = reviewer([translated_record(0, de=["Which animal can be heard?", "Ein Hund", "Ein Hund", "Nichts davon"])])
    expect(desk.page.locator(".inked mark.bad")).to_have_count(2)
    desk.press("Enter")
    expect(desk.alert).to_contain_text("Mend what is marked in red")
    desk.press("2", "Control+a")
    desk.page.keyboard.type("Eine Katze")
    expect(desk.page.locator(".finding.bad")).to_have_count(0)
    expect(desk.page.locator("[data-diff] ins")).to_have_text("Eine Katze")
    desk.press("Enter", "m", "1", "j", "Enter", "d", "g", "2", "0", "5", "c")
    desk.page.keyboard.type("Doppelt")
    assert desk.page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]

    desk.page.reload()
    expect(field(desk, 2)).to_have_value("Eine Katze")
    expect(desk.page.locator(".marked li")).to_contain_text("Major · Mistranslation")
    desk.send("s")
    desk.press("Backspace")
    expect(desk.page.get_by_label("Comment")).to_have_value("Doppelt")
    desk.send()
    form = last_form(site)
    assert (form["rows"][2], form["errors"][0]["text"]) == ("Eine Katze", "Ein Hund")
    assert (form["ratings"], form["dismissed"]) == ({"correctness": 2, "appropriateness": 5}, ["untranslated"])
    desk.press("Backspace")
    expect(field(desk, 2)).to_have_value("Eine Katze")


def test_a_dismissed_warning_comes_back_for_a_fault_typed_since(reviewer):
    desk = reviewer([translated_record(0, de=["Welches Tier ist zu hören?", "3 Hunde", *ANIMAL["de"][2:]])])
    warning = desk.page.locator(".finding.warn")
    expect(warning).to_have_count(1)
    desk.press("d")
    expect(warning).to_have_count(0)
    field(desk, 2).fill("7 Katzen")
    expect(warning).to_contain_text("Option B has “7”")


def test_error_spans_stay_right_around_emoji_and_combining_marks(reviewer, site):
    family, words = "👨‍👩‍👧", "Welches Tier ist zu ho\u0308ren?"
    desk = reviewer([translated_record(0, de=[f"{family} {words}", *ANIMAL["de"][1:]])])
    # The family is eight UTF-16 units and five code points.
    select(desk, 0, 17, 21)
    desk.press("m", "1", "Enter")
    select(desk, 0, 29, 31)
    desk.press("m", "6", "Enter")
    select(desk, 0, 3, 5)
    desk.press("m", "3", "Enter")
    field(desk, 0).fill(f"Sag: {words}")
    select(desk, 0, 18, 21)
    desk.press("m", "5", "Enter")
    desk.send()
    assert [(error["start"], error["end"], error["text"]) for error in last_form(site)["errors"]] == [
        *((14, 18, "Tier"), (26, 29, "ho\u0308"), (0, 5, family), (19, 22, "ist"))
    ]


def test_a_fix_is_offered_where_its_string_recurs_and_a_rejection_needs_an_error(reviewer, site):
    desk = reviewer([translated_record(0), translated_record(1, MUSIC), translated_record(2)])
    field(desk, 3).fill("Keines davon")
    desk.press("Enter")
    desk.send()
    desk.press("o")
    expect(field(desk, 3)).to_have_value("Keines davon")
    desk.press("b")
    expect(field(desk, 3)).to_have_value("Nichts davon")
    desk.send()
    desk.press("x", "Escape", "Enter")
    expect(desk.alert).to_contain_text("Mark at least one error")
    desk.press("m", "x", "Enter")
    desk.send()
    assert (last_form(site)["verdict"], last_form(site)["errors"][0]["category"]) == ("reject", "non-translation")


def test_two_edits_that_differ_are_laid_side_by_side(reviewer, site, visit):
    rows = ["Jazz wird auf 2 Instrumenten gespielt?", "A piano", *MUSIC["de"][2:]]
    desk = reviewer([translated_record(0, MUSIC, pictured=True, de=rows)], answers=2)
    field(desk, 1).fill("Ein Klavier")
    desk.press("Escape", "m", "4", "j")
    desk.press("Enter")
    assert faults(desk.page) == []
    desk.send()
    other = Desk(visit(site.run("invite", desk.study, "b", "--language=de:9")["link"]))
    field(other, 0).fill(MUSIC["de"][0])
    other.press("Escape")
    other.send()
    owner = visit(site.run("signin")["link"])
    owner.goto(f"{site.url}/benchmarks/{desk.study}/disputes/")
    owner.get_by_role("link", name="Start deciding").click()
    owner.get_by_role("link", name="Start from b's edit").click()
    expect(owner.locator(".side-by-side")).to_contain_text("Klavier")
    assert faults(owner) == []


def test_an_edit_is_held_back_until_the_text_of_a_major_error_changes(reviewer, site):
    desk = reviewer([translated_record(0)])
    question = field(desk, 0).input_value()
    select(desk, 0, 8, 12)
    desk.press("m", "1", "j", "Enter")
    field(desk, 0).fill(question + " ")
    desk.press("Escape", "Enter")
    expect(desk.page.get_by_text("marked as a major error is still there").locator("visible=true")).to_be_visible()
    assert site.run("report", desk.study)["answers"] == 0
    field(desk, 0).fill(question.replace("Tier", "Lebewesen"))
    desk.press("Escape")
    desk.send()
    assert site.run("report", desk.study)["stages"]["accepted"] == 1


def test_the_page_and_the_server_agree_on_what_mends_an_error(reviewer):
    script = """async (edits) => {
      const beside = document.querySelector("script[src*=translation]").src;
      const { isStillThere } = await import(new URL("marked-errors.js", beside));
      return edits.map((edit) => isStillThere(...edit));
    }"""
    found = reviewer([translated_record(0)]).page.evaluate(script, [list(edit[:3]) for edit in MARKED_EDITS])
    assert found == [edit[3] for edit in MARKED_EDITS]

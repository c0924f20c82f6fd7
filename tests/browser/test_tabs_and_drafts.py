"""What is stored is what the person last meant, across tabs, reloads and sends that fail."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import AnnotatorPage, new_name
from tests.support.browsing import ANSWERS, ELSEWHERE, FAULTS, FREE, figures, rows, verdict_file
from tests.support.files import write_benchmark
from tests.support.languages import translated_record
from tests.support.pictured import pictured_record

REVIEW = ("--kind=item-review", FREE)
each_fault = pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)


def fail_to_send(annotator, fault, key="Enter", route=ANSWERS):
    annotator.intercept_once(route, fault)
    annotator.press(key)
    expect(annotator.alert).to_contain_text("cannot be reached")


def chosen(annotator):
    return annotator.page.locator(".option:has(:checked)")


def type_after(annotator, key, words):
    annotator.press(key)
    annotator.page.keyboard.type(words)
    annotator.press("Escape")


def last_answer(site):
    [(data, note)] = site.query("SELECT data, note FROM annotation_answer ORDER BY id DESC LIMIT 1")
    return json.loads(data), note


@pytest.mark.parametrize("key", ["Enter", "s", "u"])
def test_a_stale_tab_leaves_the_answer_alone_moves_on_and_says_why(seated, site, key):
    first = seated(2, FREE)
    stale = first.in_another_tab()
    first.choose("right")
    first.send()
    stale.choose("wrong")
    stale.send(key)
    assert (figures(site, first), len(rows(site, first))) == ((1, 1), 1)
    expect(stale.alert).to_contain_text(ELSEWHERE)
    expect(stale.page.locator("#progress")).to_contain_text("1 done, up to 1 left")
    assert stale.question == first.question
    stale.send("Backspace")
    expect(chosen(stale)).to_contain_text("right")


def test_a_tab_that_went_back_does_not_replace_a_change_that_it_never_showed(seated, site):
    first = seated(2, FREE)
    first.choose("wrong")
    first.send()
    stale = first.in_another_tab()
    for tab, word in ((first, "right"), (stale, "odd")):
        tab.send("Backspace")
        tab.choose(word)
        tab.send()
    assert figures(site, first) == (1, 1)
    expect(stale.alert).to_contain_text(ELSEWHERE)


def test_what_a_stale_tab_had_typed_for_a_skipped_item_is_there_on_going_back(seated, site):
    first = seated(2, *REVIEW)
    first.press("1")
    first.send()
    stale = first.in_another_tab()
    first.send("s")
    stale.press("y")
    type_after(stale, "c", "Fine")
    stale.send()
    assert rows(site, first) == [("skipped", "")]
    expect(stale.alert).to_contain_text("To change it, press Back")
    stale.send("Backspace")
    stale.send()
    assert rows(site, first) == [("skipped", ""), ("answered", "Fine")]


@each_fault
def test_a_choice_made_after_a_failed_send_is_the_one_on_screen_after_a_reload(seated, site, fault):
    annotator = seated(2, FREE)
    question = annotator.question
    annotator.choose("wrong")
    fail_to_send(annotator, fault)
    annotator.choose("right")
    stored = rows(site, annotator)
    annotator.reload()
    assert (rows(site, annotator), annotator.question) == (stored, question)
    expect(annotator.alert).to_contain_text("not saved yet")
    expect(chosen(annotator)).to_contain_text("right")
    annotator.send()
    assert figures(site, annotator) == (1, 1)


@pytest.mark.parametrize("items", [2, 3], ids=["finished", "more to do"])
def test_a_change_that_can_no_longer_be_sent_is_not_dropped_in_silence(seated, site, items):
    first = seated(items, FREE)
    other = first.in_another_tab()
    first.choose("wrong")
    fail_to_send(first, FAULTS["reply is lost"])
    first.choose("right")
    other.send("s")
    other.choose("right")
    other.send()
    first.reload()
    expect(first.alert).to_contain_text("earlier item was not saved", timeout=1000)
    first.reload()
    expect(first.alert).to_be_empty(timeout=1000)


def test_a_failed_skip_is_not_sent_by_itself_once_an_option_is_chosen(seated, site):
    annotator = seated(2, FREE, has_clock=True)
    fail_to_send(annotator, FAULTS["never arrives"], "s")
    annotator.choose("right")
    annotator.page.clock.fast_forward(11_000)
    annotator.settle()
    assert rows(site, annotator) == []
    annotator.send()
    assert figures(site, annotator) == (1, 1)


def test_another_tab_does_not_discard_an_answer_that_waits_to_be_sent(seated, site):
    first = seated(3, FREE, has_clock=True)
    first.page.clock.pause_at(first.page.evaluate("Date.now()") / 1000 + 60)
    first.send("s")
    other = first.in_another_tab()
    first.choose("right")
    fail_to_send(first, FAULTS["never arrives"])
    other.send("Backspace")
    first.reload()
    assert figures(site, first) == (1, 1)


def test_the_choice_cannot_change_while_it_is_being_sent(seated, site):
    annotator, held = seated(2, FREE), []
    annotator.intercept_once(ANSWERS, lambda route: held.append(route))
    annotator.choose("right")
    annotator.press("Enter", "ArrowDown")
    annotator.page.locator(".option", has_text="odd").click(force=True)
    expect(chosen(annotator)).to_contain_text("right", timeout=1000)
    held[0].continue_()
    annotator.settle()
    assert figures(site, annotator) == (1, 1)


def test_an_answer_that_was_locked_before_the_key_is_not_replaced_in_silence(seated):
    annotator = seated(2, *REVIEW)
    annotator.choose("wrong")
    fail_to_send(annotator, FAULTS["reply is lost"], route="**/step/")
    annotator.choose("right")
    annotator.send()
    expect(annotator.page.locator(".option", has_text="Your answer")).to_contain_text("wrong")
    expect(annotator.alert).to_contain_text("cannot be changed", timeout=1000)


@each_fault
def test_a_review_can_go_on_after_a_skip_that_failed(seated, site, fault):
    annotator = seated(2, *REVIEW)
    question = annotator.question
    fail_to_send(annotator, fault, "s")
    annotator.choose("right")
    annotator.send()
    annotator.reload()
    assert annotator.question == question
    annotator.press("y")
    annotator.send()
    assert figures(site, annotator) == (1, 1)


def test_an_item_reviews_draft_survives_a_reload_at_each_step(seated, site):
    annotator = seated(2, "--kind=item-review", seconds=1)
    annotator.listen()
    annotator.press("x")
    type_after(annotator, "f", "It crackles")
    annotator.reload()
    expect(annotator.page.get_by_label("No option is right")).to_be_checked(timeout=1000)
    annotator.send()
    annotator.press("x", "3", "e", "Control+a")
    annotator.page.keyboard.type("Which one?")
    annotator.press("Escape")
    type_after(annotator, "c", "Shorter")
    annotator.page.wait_for_function("() => document.querySelector('audio').readyState")
    annotator.press("ArrowRight", "[")
    annotator.reload()
    annotator.send()
    data, note = last_answer(site)
    assert (data["choice"], data["form"]["edit"]["turns"], note) == (None, ["Which one?"], "Shorter\nIt crackles")
    assert data["form"]["span"] == {"clip": 0, "start": 0.2, "end": 1}


@pytest.fixture
def reviewer(site, visit, tmp_path):
    """An annotator in a study of that kind, at the last step of their first item."""

    def seat(kind):
        name = new_name()
        make = {"translation": translated_record, "image": pictured_record}.get(kind)
        site.run("import", write_benchmark(tmp_path / name, [make(0), make(1)] if make else 5), "--name", name)
        options = []
        if kind == "judge-audit":
            site.run("outputs", name, verdict_file(tmp_path / "verdicts.json"), "--name=m")
            options = ["--run=m"]
        site.run("study", name, "--benchmark", name, f"--kind={kind}", "--answers=1", FREE, *options)
        languages = ["--language=en:native", "--language=de:9"]
        annotator = AnnotatorPage(visit(site.run("invite", name, "a", *languages)["link"]), name)
        if kind == "item-review":
            annotator.press("1")
            annotator.send()
            annotator.press("y")
        return annotator

    return seat


@pytest.mark.parametrize("kind", ["item-review", "translation"])
def test_going_back_keeps_the_comment_and_the_flags_note_apart(reviewer, site, kind):
    annotator = reviewer(kind)
    type_after(annotator, "c", "Well put")
    type_after(annotator, "f", "It crackles")
    annotator.send()
    annotator.send("Backspace")
    expect(annotator.page.get_by_label("Comment")).to_have_value("Well put", timeout=1000)
    expect(annotator.page.locator(".flag-note input")).to_have_value("It crackles")
    annotator.press("f")
    annotator.send()
    assert rows(site, annotator) == [("answered", "Well put\nIt crackles"), ("answered", "Well put")]


@pytest.mark.parametrize(("kind", "key"), [("translation", "Enter"), ("image", "Enter"), ("judge-audit", "1")])
def test_in_the_other_kinds_a_flag_survives_a_reload_and_a_stale_tab_changes_nothing(reviewer, site, kind, key):
    first = reviewer(kind)
    stale = first.in_another_tab()
    type_after(first, "f", "It crackles")
    first.reload()
    first.send(key)
    stale.send("s")
    assert rows(site, first) == [("answered", "It crackles")]
    expect(stale.alert).to_contain_text(ELSEWHERE)

"""What is stored is what the person last meant, across tabs, reloads and sends that fail."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import Desk, new_name
from tests.browser.test_auditing import verdict_file
from tests.browser.test_desk import ANSWERS, FREE, figures, rows
from tests.support.files import write_benchmark
from tests.support.languages import translated_record
from tests.support.pictured import pictured_record

ELSEWHERE = "in another tab"
REVIEW = ("--kind=item-review", FREE)
FAULTS = {"never arrives": lambda route: route.abort(), "reply is lost": lambda route: (route.fetch(), route.abort())}
each_fault = pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)


def fail_to_send(desk, fault, key="Enter", route=ANSWERS):
    desk.intercept_once(route, fault)
    desk.press(key)
    expect(desk.alert).to_contain_text("cannot be reached")


def chosen(desk):
    return desk.page.locator(".option:has(:checked)")


def type_after(desk, key, words):
    desk.press(key)
    desk.page.keyboard.type(words)
    desk.press("Escape")


def last_answer(site):
    [(data, note)] = site.query("SELECT data, note FROM annotation_answer ORDER BY id DESC LIMIT 1")
    return json.loads(data), note


@pytest.mark.parametrize("key", ["Enter", "s", "u"])
def test_a_stale_tab_leaves_the_answer_alone_moves_on_and_says_why(desk, site, key):
    first = desk(2, FREE)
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


def test_a_tab_that_went_back_does_not_replace_a_change_that_it_never_showed(desk, site):
    first = desk(2, FREE)
    first.choose("wrong")
    first.send()
    stale = first.in_another_tab()
    for tab, word in ((first, "right"), (stale, "odd")):
        tab.send("Backspace")
        tab.choose(word)
        tab.send()
    assert figures(site, first) == (1, 1)
    expect(stale.alert).to_contain_text(ELSEWHERE)


def test_what_a_stale_tab_had_typed_for_a_skipped_item_is_there_on_going_back(desk, site):
    first = desk(2, *REVIEW)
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
def test_a_choice_made_after_a_failed_send_is_the_one_on_screen_after_a_reload(desk, site, fault):
    desk = desk(2, FREE)
    question = desk.question
    desk.choose("wrong")
    fail_to_send(desk, fault)
    desk.choose("right")
    stored = rows(site, desk)
    desk.reload()
    assert (rows(site, desk), desk.question) == (stored, question)
    expect(desk.alert).to_contain_text("not saved yet")
    expect(chosen(desk)).to_contain_text("right")
    desk.send()
    assert figures(site, desk) == (1, 1)


@pytest.mark.parametrize("items", [2, 3], ids=["finished", "more to do"])
def test_a_change_that_can_no_longer_be_sent_is_not_dropped_in_silence(desk, site, items):
    first = desk(items, FREE)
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


def test_a_failed_skip_is_not_sent_by_itself_once_an_option_is_chosen(desk, site):
    desk = desk(2, FREE, has_clock=True)
    fail_to_send(desk, FAULTS["never arrives"], "s")
    desk.choose("right")
    desk.page.clock.fast_forward(11_000)
    desk.settle()
    assert rows(site, desk) == []
    desk.send()
    assert figures(site, desk) == (1, 1)


def test_another_tab_does_not_discard_an_answer_that_waits_to_be_sent(desk, site):
    first = desk(3, FREE, has_clock=True)
    first.page.clock.pause_at(first.page.evaluate("Date.now()") / 1000 + 60)
    first.send("s")
    other = first.in_another_tab()
    first.choose("right")
    fail_to_send(first, FAULTS["never arrives"])
    other.send("Backspace")
    first.reload()
    assert figures(site, first) == (1, 1)


def test_the_choice_cannot_change_while_it_is_being_sent(desk, site):
    desk, held = desk(2, FREE), []
    desk.intercept_once(ANSWERS, lambda route: held.append(route))
    desk.choose("right")
    desk.press("Enter", "ArrowDown")
    desk.page.locator(".option", has_text="odd").click(force=True)
    expect(chosen(desk)).to_contain_text("right", timeout=1000)
    held[0].continue_()
    desk.settle()
    assert figures(site, desk) == (1, 1)


def test_an_answer_that_was_locked_before_the_key_is_not_replaced_in_silence(desk):
    desk = desk(2, *REVIEW)
    desk.choose("wrong")
    fail_to_send(desk, FAULTS["reply is lost"], route="**/step/")
    desk.choose("right")
    desk.send()
    expect(desk.page.locator(".option", has_text="Your answer")).to_contain_text("wrong")
    expect(desk.alert).to_contain_text("cannot be changed", timeout=1000)


@each_fault
def test_a_review_can_go_on_after_a_skip_that_failed(desk, site, fault):
    desk = desk(2, *REVIEW)
    question = desk.question
    fail_to_send(desk, fault, "s")
    desk.choose("right")
    desk.send()
    desk.reload()
    assert desk.question == question
    desk.press("y")
    desk.send()
    assert figures(site, desk) == (1, 1)


def test_an_item_reviews_draft_survives_a_reload_at_each_step(desk, site):
    desk = desk(2, "--kind=item-review", seconds=1)
    desk.listen()
    desk.press("x")
    type_after(desk, "f", "It crackles")
    desk.reload()
    expect(desk.page.get_by_label("No option is right")).to_be_checked(timeout=1000)
    desk.send()
    desk.press("x", "3", "e", "Control+a")
    desk.page.keyboard.type("Which one?")
    desk.press("Escape")
    type_after(desk, "c", "Shorter")
    desk.page.wait_for_function("() => document.querySelector('audio').readyState")
    desk.press("ArrowRight", "[")
    desk.reload()
    desk.send()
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
        desk = Desk(visit(site.run("invite", name, "a", *languages)["link"]), name)
        if kind == "item-review":
            desk.press("1")
            desk.send()
            desk.press("y")
        return desk

    return seat


@pytest.mark.parametrize("kind", ["item-review", "translation"])
def test_going_back_keeps_the_comment_and_the_flags_note_apart(reviewer, site, kind):
    desk = reviewer(kind)
    type_after(desk, "c", "Well put")
    type_after(desk, "f", "It crackles")
    desk.send()
    desk.send("Backspace")
    expect(desk.page.get_by_label("Comment")).to_have_value("Well put", timeout=1000)
    expect(desk.page.locator(".flag-note input")).to_have_value("It crackles")
    desk.press("f")
    desk.send()
    assert rows(site, desk) == [("answered", "Well put\nIt crackles"), ("answered", "Well put")]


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

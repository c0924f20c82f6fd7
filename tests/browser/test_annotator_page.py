import pytest
from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, PHONE, AnnotatorPage
from tests.support.browsing import ANSWERS, FREE, figures, rows
from tests.support.files import earmark_record, mmau_record


def test_seeking_to_the_end_is_not_hearing_the_clip(seated, site):
    annotator = seated(1, seconds=1)
    annotator.choose("right")
    annotator.press(*["ArrowRight"] * 4)
    assert annotator.media("currentTime") == pytest.approx(0.8, abs=0.01)
    annotator.press("Space")
    annotator.page.wait_for_function("() => document.querySelector('audio').ended")
    annotator.press("Enter")
    expect(annotator.alert).to_contain_text("Listen to every clip")
    annotator.press("r")
    expect(annotator.page.locator("ear-player")).to_contain_class("is-heard")
    annotator.send()
    assert figures(site, annotator) == (1, 1)


def test_a_click_seeks_a_loop_goes_round_and_only_one_clip_sounds(seated):
    annotator = seated([earmark_record(0, turns=[{"text": "?", "media": ["a.wav", "b.wav"]}])], seconds=1)
    annotator.page.locator(".track").first.click()
    assert annotator.media("currentTime") == pytest.approx(0.5, abs=0.03)
    annotator.press("l", "Space")
    expect(annotator.page.locator("ear-player").first).to_contain_class("is-heard")
    assert not annotator.media("paused")
    annotator.press("l", "n")
    expect(annotator.page.locator("ear-player").last).to_contain_class("is-active")
    assert annotator.media("paused")


def test_going_back_changes_the_last_answer_and_keeps_the_present_one(seated, site):
    annotator = seated(2)
    first = annotator.question
    annotator.listen()
    annotator.choose("wrong")
    annotator.send()
    annotator.listen()
    annotator.choose("right")
    annotator.send("Backspace")
    assert annotator.question == first
    expect(annotator.page.locator(".option:has(:checked)")).to_contain_text("wrong")
    annotator.choose("right")
    annotator.send()
    expect(annotator.page.locator("#progress")).to_contain_text("1 done, up to 1 left")
    annotator.send()
    assert (figures(site, annotator), len(rows(site, annotator))) == ((2, 1), 3)


def test_skip_flag_and_could_not_hear_by_keyboard(seated, site):
    annotator = seated(3, FREE)
    annotator.send("u")
    annotator.press("f", "Escape", "s")
    expect(annotator.alert).to_contain_text("Write what is wrong")
    annotator.press("f", "f")
    annotator.page.keyboard.type("sounds 1 off")
    annotator.press("Enter")
    annotator.send("s")
    annotator.choose("right")
    annotator.send()
    assert rows(site, annotator) == [("unheard", ""), ("skipped", "sounds 1 off"), ("answered", "")]
    assert figures(site, annotator) == (1, 1)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda route: route.abort(), "cannot be reached"),
        (lambda route: route.fulfill(status=502, body="Bad gateway"), "had a problem"),
        (lambda route: route.fulfill(status=200, body="<p>Hotel wifi</p>"), "cannot be reached"),
    ],
    ids=["offline", "server error", "captive portal"],
)
def test_an_answer_that_was_not_saved_stays_on_screen_and_can_be_sent_again(seated, site, fault, message):
    annotator = seated(2, FREE)
    annotator.intercept_once(ANSWERS, fault)
    annotator.choose("right")
    annotator.press("Enter")
    expect(annotator.alert).to_contain_text(message)
    expect(annotator.page.locator(".option:has(:checked)")).to_contain_text("right")
    expect(annotator.page.get_by_role("button", name="Send again")).to_be_visible()
    assert rows(site, annotator) == []
    annotator.send()
    assert figures(site, annotator) == (1, 1)


def test_a_change_after_a_lost_reply_is_not_taken_for_a_retry(seated, site):
    annotator = seated(2, FREE)
    annotator.intercept_once(ANSWERS, lambda route: (route.fetch(), route.abort()))
    annotator.choose("wrong")
    annotator.press("Enter")
    expect(annotator.alert).to_contain_text("not saved yet")
    annotator.choose("right")
    annotator.send()
    assert (figures(site, annotator), len(rows(site, annotator))) == ((1, 1), 2)


@pytest.mark.parametrize("same_tab", [False, True])
def test_an_answer_survives_an_expired_sign_in(seated, site, same_tab):
    annotator = seated(2, FREE)
    annotator.choose("right")
    annotator.page.context.clear_cookies()
    annotator.press("Enter")
    expect(annotator.alert).to_contain_text("no longer signed in")
    tab = annotator.page if same_tab else annotator.page.context.new_page()
    tab.goto(annotator.link)
    tab.get_by_role("button", name="Continue").click()
    expect(tab.locator("#alert")).to_contain_text("is saved now")
    if not same_tab:
        annotator.send()
    assert (figures(site, annotator), len(rows(site, annotator))) == ((1, 1), 1)


def test_a_playback_error_is_shown_and_the_clip_can_be_tried_again(seated):
    is_down = True
    annotator = seated(1, routes={"**/media/**": lambda route: route.abort() if is_down else route.continue_()})
    expect(annotator.page.locator("ear-player .error")).to_contain_text("could not be loaded")
    is_down = False
    annotator.listen()
    expect(annotator.page.locator("ear-player .error")).to_be_hidden()


def test_the_next_clip_is_loaded_before_it_is_needed(seated):
    annotator = seated(2, FREE)
    annotator.page.wait_for_function(
        "() => performance.getEntriesByType('resource').filter(r => r.name.includes('/media/')).length > 1"
    )
    annotator.page.route("**/media/**", lambda route: route.abort())
    annotator.choose("right")
    annotator.send()
    annotator.listen()
    assert annotator.media("ended")


def test_someone_for_whom_there_was_nothing_is_told_so_and_not_thanked_for_answers(seated, site, visit):
    first = seated(1, FREE)
    first.page.keyboard.press("1")
    first.page.keyboard.press("Enter")
    expect(first.page.get_by_text("all your answers are saved")).to_be_visible()
    late = visit(site.run("invite", first.study, "b")["link"])
    expect(late.get_by_text("This study has no items for you")).to_be_visible()
    expect(late.get_by_text("all your answers are saved")).to_be_hidden()


def test_waiting_for_others_is_not_called_finished_and_ends_by_itself(seated, site, visit):
    holder = seated(1, FREE)
    other = visit(site.run("invite", holder.study, "b")["link"], has_clock=True)
    expect(other.get_by_text("Other people are working on the remaining items")).to_be_visible()
    expect(other.get_by_text("You have finished")).to_be_hidden()
    holder.send("s")
    other.clock.fast_forward(10_000)
    assert AnnotatorPage(other).question == "Question 0?"


def test_markup_in_an_item_is_shown_as_text(seated):
    markup = "<img src=x><b>bold</b>"
    annotator = seated([mmau_record(0, question=markup, choices=[markup, "other"], answer=markup)])
    assert (annotator.question, markup in annotator.options) == (markup, True)


CLIP_OPTIONS = [{"media": [f"{n}.wav"]} for n in range(5)]
SHAPES = {
    "eight options": earmark_record(
        0, options=[{"text": f"A rather long option, number {n} of eight"} for n in range(8)]
    ),
    "six clips": earmark_record(
        0, turns=[{"text": "Which is most like this?", "media": ["r.wav"]}], options=CLIP_OPTIONS
    ),
    "three turns": earmark_record(0, turns=[{"text": f"Turn {n}", "media": [f"{n}.wav"]} for n in range(3)]),
    "pictures": earmark_record(0, options=[{"text": f"Picture {n}", "media": [f"{n}.png"]} for n in range(4)]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_item_fits_a_laptop_and_a_phone_and_can_be_answered(seated, site, shape):
    annotator = seated([SHAPES[shape]])
    assert annotator.page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]
    annotator.page.set_viewport_size(PHONE)
    assert annotator.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    annotator.listen()
    annotator.press("1")
    annotator.send()
    assert figures(site, annotator)[0] == 1


def test_a_double_click_spends_one_item(seated, site):
    annotator = seated(3, FREE)
    annotator.page.get_by_role("button", name="I could not hear").dblclick(delay=150)
    expect(annotator.page.locator("#progress")).to_contain_text("1 done")
    assert rows(site, annotator) == [("unheard", "")]


def test_three_turns_come_one_at_a_time_and_stay_gone_after_a_reload(seated, site):
    annotator = seated([SHAPES["three turns"]], "--set=turns=forward")
    annotator.press("Enter")
    expect(annotator.alert).to_contain_text("Listen to every clip")
    for number in range(3):
        expect(annotator.page.locator(".turn")).to_have_count(1)
        assert (annotator.question, bool(annotator.options)) == (f"Turn {number}", number == 2)
        annotator.listen()
        if number == 2:
            annotator.choose("right")
        annotator.send()
        annotator.page.reload()
    assert figures(site, annotator) == (1, 1)


def test_switching_clips_can_keep_the_position(seated):
    annotator = seated([SHAPES["six clips"]], seconds=5)
    annotator.press("ArrowRight", "ArrowRight", "Space")
    expect(annotator.page.locator("ear-player").first).to_contain_class("is-playing")
    annotator.press("k", "n")
    expect(annotator.page.locator("ear-player").nth(1)).to_contain_class("is-active")
    annotator.page.wait_for_function("() => document.querySelectorAll('audio')[1].played.length")
    assert annotator.media("played.start(0)", 1) >= 2
    annotator.press("k", "n")
    assert annotator.media("currentTime", 2) < 2

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP, PHONE, Desk
from tests.support.files import earmark_record, mmau_record

FREE = "--set=listen=none"
ANSWERS = "**/answer/"


def figures(site, desk):
    report = site.run("report", desk.study)
    return report["answers"], report["accuracy"]["value"]


def rows(site, desk):
    joined = """annotation_answer a JOIN annotation_assignment h ON h.id = a.assignment_id
        JOIN annotation_unit u ON u.id = h.unit_id JOIN annotation_study s ON s.id = u.study_id"""
    return site.query(f"SELECT a.outcome, a.note FROM {joined} WHERE s.name = '{desk.study}' ORDER BY a.id")


def test_seeking_to_the_end_is_not_hearing_the_clip(desk, site):
    desk = desk(1, seconds=1)
    desk.choose("right")
    desk.press(*["ArrowRight"] * 4)
    assert desk.media("currentTime") == pytest.approx(0.8, abs=0.01)
    desk.press("Space")
    desk.page.wait_for_function("() => document.querySelector('audio').ended")
    desk.press("Enter")
    expect(desk.alert).to_contain_text("Hear every clip")
    desk.press("r")
    expect(desk.page.locator("ear-player")).to_contain_class("is-heard")
    desk.send()
    assert figures(site, desk) == (1, 1)


def test_a_click_seeks_a_loop_goes_round_and_only_one_clip_sounds(desk):
    desk = desk([earmark_record(0, turns=[{"text": "?", "media": ["a.wav", "b.wav"]}])], seconds=1)
    desk.page.locator(".track").first.click()
    assert desk.media("currentTime") == pytest.approx(0.5, abs=0.03)
    desk.press("l", "Space")
    expect(desk.page.locator("ear-player").first).to_contain_class("is-heard")
    assert not desk.media("paused")
    desk.press("l", "n")
    expect(desk.page.locator("ear-player").last).to_contain_class("is-active")
    assert desk.media("paused")


def test_going_back_changes_the_last_answer_and_keeps_the_present_one(desk, site):
    desk = desk(2)
    first = desk.question
    desk.listen()
    desk.choose("wrong")
    desk.send()
    desk.listen()
    desk.choose("right")
    desk.send("Backspace")
    assert desk.question == first
    expect(desk.page.locator(".option:has(:checked)")).to_contain_text("wrong")
    desk.choose("right")
    desk.send()
    expect(desk.page.locator("#progress")).to_contain_text("1 done, up to 1 left")
    desk.send()
    assert (figures(site, desk), len(rows(site, desk))) == ((2, 1), 3)


def test_skip_flag_and_could_not_hear_by_keyboard(desk, site):
    desk = desk(3, FREE)
    desk.send("u")
    desk.press("f", "Escape", "s")
    expect(desk.alert).to_contain_text("Say what is wrong")
    desk.press("f", "f")
    desk.page.keyboard.type("sounds 1 off")
    desk.press("Enter")
    desk.send("s")
    desk.choose("right")
    desk.send()
    assert rows(site, desk) == [("unheard", ""), ("skipped", "sounds 1 off"), ("answered", "")]
    assert figures(site, desk) == (1, 1)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda route: route.abort(), "cannot be reached"),
        (lambda route: route.fulfill(status=502, body="Bad gateway"), "had a problem"),
        (lambda route: route.fulfill(status=200, body="<p>Hotel wifi</p>"), "cannot be reached"),
    ],
    ids=["offline", "server error", "captive portal"],
)
def test_an_answer_that_was_not_saved_stays_on_screen_and_can_be_sent_again(desk, site, fault, message):
    desk = desk(2, FREE)
    desk.intercept_once(ANSWERS, fault)
    desk.choose("right")
    desk.press("Enter")
    expect(desk.alert).to_contain_text(message)
    expect(desk.page.locator(".option:has(:checked)")).to_contain_text("right")
    expect(desk.page.get_by_role("button", name="Send again")).to_be_visible()
    assert rows(site, desk) == []
    desk.send()
    assert figures(site, desk) == (1, 1)


def test_a_change_after_a_lost_reply_is_not_taken_for_a_retry(desk, site):
    desk = desk(2, FREE)
    desk.intercept_once(ANSWERS, lambda route: (route.fetch(), route.abort()))
    desk.choose("wrong")
    desk.press("Enter")
    expect(desk.alert).to_contain_text("not saved yet")
    desk.choose("right")
    desk.send()
    assert (figures(site, desk), len(rows(site, desk))) == ((1, 1), 2)


@pytest.mark.parametrize("same_tab", [False, True])
def test_an_answer_survives_an_expired_sign_in(desk, site, same_tab):
    desk = desk(2, FREE)
    desk.choose("right")
    desk.page.context.clear_cookies()
    desk.press("Enter")
    expect(desk.alert).to_contain_text("no longer signed in")
    tab = desk.page if same_tab else desk.page.context.new_page()
    tab.goto(desk.link)
    tab.get_by_role("button", name="Continue").click()
    expect(tab.locator("#alert")).to_contain_text("is saved now")
    if not same_tab:
        desk.send()
    assert (figures(site, desk), len(rows(site, desk))) == ((1, 1), 1)


def test_a_playback_error_is_shown_and_the_clip_can_be_tried_again(desk):
    is_down = True
    desk = desk(1, routes={"**/media/**": lambda route: route.abort() if is_down else route.continue_()})
    expect(desk.page.locator("ear-player .error")).to_contain_text("could not be loaded")
    is_down = False
    desk.listen()
    expect(desk.page.locator("ear-player .error")).to_be_hidden()


def test_the_next_clip_is_loaded_before_it_is_needed(desk):
    desk = desk(2, FREE)
    desk.page.wait_for_function(
        "() => performance.getEntriesByType('resource').filter(r => r.name.includes('/media/')).length > 1"
    )
    desk.page.route("**/media/**", lambda route: route.abort())
    desk.choose("right")
    desk.send()
    desk.listen()
    assert desk.media("ended")


def test_someone_for_whom_there_was_nothing_is_told_so_and_not_thanked_for_answers(desk, site, visit):
    first = desk(1, FREE)
    first.page.keyboard.press("1")
    first.page.keyboard.press("Enter")
    expect(first.page.get_by_text("all your answers are saved")).to_be_visible()
    late = visit(site.run("invite", first.study, "b")["link"])
    expect(late.get_by_text("This study has no item for you")).to_be_visible()
    expect(late.get_by_text("all your answers are saved")).to_be_hidden()


def test_waiting_for_others_is_not_called_finished_and_ends_by_itself(desk, site, visit):
    holder = desk(1, FREE)
    other = visit(site.run("invite", holder.study, "b")["link"], has_clock=True)
    expect(other.get_by_text("Others are holding the rest")).to_be_visible()
    expect(other.get_by_text("You have finished")).to_be_hidden()
    holder.send("s")
    other.clock.fast_forward(10_000)
    assert Desk(other).question == "Question 0?"


def test_markup_in_an_item_is_shown_as_text(desk):
    markup = "<img src=x><b>bold</b>"
    desk = desk([mmau_record(0, question=markup, choices=[markup, "other"], answer=markup)])
    assert (desk.question, markup in desk.options) == (markup, True)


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
def test_every_shape_of_item_fits_a_laptop_and_a_phone_and_can_be_answered(desk, site, shape):
    desk = desk([SHAPES[shape]])
    assert desk.page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]
    desk.page.set_viewport_size(PHONE)
    assert desk.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    desk.listen()
    desk.press("1")
    desk.send()
    assert figures(site, desk)[0] == 1


def test_a_double_click_spends_one_item(desk, site):
    desk = desk(3, FREE)
    desk.page.get_by_role("button", name="I could not hear").dblclick(delay=150)
    expect(desk.page.locator("#progress")).to_contain_text("1 done")
    assert rows(site, desk) == [("unheard", "")]


def test_three_turns_come_one_at_a_time_and_stay_gone_after_a_reload(desk, site):
    desk = desk([SHAPES["three turns"]], "--set=turns=forward")
    desk.press("Enter")
    expect(desk.alert).to_contain_text("Hear every clip")
    for number in range(3):
        expect(desk.page.locator(".turn")).to_have_count(1)
        assert (desk.question, bool(desk.options)) == (f"Turn {number}", number == 2)
        desk.listen()
        if number == 2:
            desk.choose("right")
        desk.send()
        desk.page.reload()
    assert figures(site, desk) == (1, 1)


def test_switching_clips_can_keep_the_position(desk):
    desk = desk([SHAPES["six clips"]], seconds=5)
    desk.press("ArrowRight", "ArrowRight", "Space")
    expect(desk.page.locator("ear-player").first).to_contain_class("is-playing")
    desk.press("k", "n")
    expect(desk.page.locator("ear-player").nth(1)).to_contain_class("is-active")
    desk.page.wait_for_function("() => document.querySelectorAll('audio')[1].played.length")
    assert desk.media("played.start(0)", 1) >= 2
    desk.press("k", "n")
    assert desk.media("currentTime", 2) < 2

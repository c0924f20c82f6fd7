"""With the waveform hidden, nothing on the screen tells how long a clip is."""

import json

from playwright.sync_api import expect

from tests.browser.inspection import faults
from tests.support import media
from tests.support.files import earmark_record, wav_bytes

HIDE = "--set=waveform=hide"


def benchmark(folder, clips):
    for name, data in clips.items():
        (folder / name).write_bytes(data)
    record = earmark_record(0, turns=[{"text": "Which is longer?", "media": list(clips)}])
    (folder / "bench.jsonl").write_text(json.dumps(record))
    return folder / "bench.jsonl"


def looks(player):
    """All of a player but its clip's address: texts, labels, styles and the values of its controls."""
    parts = "[...player.querySelectorAll(':scope > :not(audio)')].map((part) => part.outerHTML)"
    values = "[...player.querySelectorAll('input')].map((input) => input.value)"
    return player.evaluate(f"(player) => [player.getAttribute('duration'), {parts}, {values}]")


def test_a_short_and_a_long_clip_look_the_same_before_and_while_they_play(desk, tmp_path):
    clips = {"a.wav": wav_bytes("a", seconds=7), "b.wav": wav_bytes("b", seconds=40)}
    desk = desk(1, HIDE, path=benchmark(tmp_path, clips))
    short, long = desk.page.locator("ear-player").all()
    assert looks(short) == looks(long)
    assert faults(desk.page) == []
    for index, player in enumerate((short, long)):
        player.get_by_role("button", name="Forward 2 seconds").click()
        assert desk.media("currentTime", index) == 2
        player.get_by_role("button", name="Play", exact=True).click()
        expect(player).to_contain_class("is-playing")
        player.get_by_role("button", name="Pause").click()
        expect(player).not_to_contain_class("is-playing")
    assert looks(short) == looks(long)


def test_the_listening_rule_holds_and_a_video_is_enlarged_without_the_browsers_controls(desk, site, tmp_path):
    clips = {"a.wav": wav_bytes("a"), "b.mp4": media.clip("mp4", "aac", video="libx264")}
    desk = desk(1, HIDE, path=benchmark(tmp_path, clips))
    sound, video = desk.page.locator("ear-player").all()
    desk.choose("right")
    desk.press("l", "Space")
    expect(sound).to_contain_class("is-heard")
    expect(sound).to_contain_class("is-playing")
    desk.press("Enter")
    expect(desk.alert).to_contain_text("Hear every clip")
    desk.press("n")
    expect(video).to_contain_class("is-heard")
    desk.page.locator("video").click()
    # A video that fills the screen by itself gets the browser's controls, with a clock.
    assert desk.page.wait_for_function("() => document.fullscreenElement?.localName").json_value() == "ear-player"
    assert desk.page.locator("video").bounding_box()["height"] > 600
    desk.send()
    assert site.run("report", desk.study)["answers"] == 1


def test_an_item_review_reaches_its_verdict_and_can_mark_a_span(desk, site):
    desk = desk(1, "--kind=item-review", HIDE, "--set=listen=none", seconds=3)
    desk.press("1", "Enter")
    expect(desk.page.get_by_label("Comment")).to_be_visible(timeout=5000)
    desk.page.wait_for_function("() => document.querySelector('audio').readyState")
    desk.press("ArrowRight", "]", "y")
    expect(desk.page.locator("[data-clear]")).to_contain_text("0.0–2.0 s")
    desk.send()
    assert site.run("report", desk.study)["answers"] == 1

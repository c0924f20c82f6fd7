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


def test_a_short_and_a_long_clip_look_the_same_before_and_while_they_play(seated, tmp_path):
    clips = {"a.wav": wav_bytes("a", seconds=7), "b.wav": wav_bytes("b", seconds=40)}
    annotator = seated(1, HIDE, path=benchmark(tmp_path, clips))
    short, long = annotator.page.locator("ear-player").all()
    assert looks(short) == looks(long)
    assert faults(annotator.page) == []
    for index, player in enumerate((short, long)):
        player.get_by_role("button", name="Forward 2 seconds").click()
        assert annotator.media("currentTime", index) == 2
        player.get_by_role("button", name="Play", exact=True).click()
        expect(player).to_contain_class("is-playing")
        player.get_by_role("button", name="Pause").click()
        expect(player).not_to_contain_class("is-playing")
    assert looks(short) == looks(long)


def test_the_listening_rule_holds_and_a_video_is_enlarged_without_the_browsers_controls(seated, site, tmp_path):
    clips = {"a.wav": wav_bytes("a"), "b.mp4": media.clip("mp4", "aac", video="libx264")}
    annotator = seated(1, HIDE, path=benchmark(tmp_path, clips))
    sound, video = annotator.page.locator("ear-player").all()
    annotator.choose("right")
    annotator.press("l", "Space")
    expect(sound).to_contain_class("is-heard")
    expect(sound).to_contain_class("is-playing")
    annotator.press("Enter")
    expect(annotator.alert).to_contain_text("Listen to every clip")
    annotator.press("n")
    expect(video).to_contain_class("is-heard")
    annotator.page.locator("video").click()
    # A video that fills the screen by itself gets the browser's controls, with a clock.
    assert annotator.page.wait_for_function("() => document.fullscreenElement?.localName").json_value() == "ear-player"
    assert annotator.page.locator("video").bounding_box()["height"] > 600
    annotator.send()
    assert site.run("report", annotator.study)["answers"] == 1


def test_an_item_review_reaches_its_verdict_and_can_mark_a_span(seated, site):
    annotator = seated(1, "--kind=item-review", HIDE, "--set=listen=none", seconds=3)
    annotator.press("1", "Enter")
    expect(annotator.page.get_by_label("Comment")).to_be_visible(timeout=5000)
    annotator.page.wait_for_function("() => document.querySelector('audio').readyState")
    annotator.press("ArrowRight", "]", "y")
    expect(annotator.page.locator("[data-clear]")).to_contain_text("0.0–2.0 s")
    annotator.send()
    assert site.run("report", annotator.study)["answers"] == 1

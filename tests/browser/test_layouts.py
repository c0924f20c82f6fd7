import json

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import LAPTOP
from tests.support.files import png_bytes, wav_bytes
from tests.support.layouts import as_parquet, clip
from tests.support.media import clip as encoded


def fits(annotator):
    return annotator.page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]


def modality(annotator, part):
    tags = annotator.page.locator(f"{part} :is(audio, video, img)").evaluate_all(
        "all => all.map(each => each.localName)"
    )
    return tags[0] if tags else "text"


@pytest.mark.parametrize(("subtask", "vision"), [("02_spatial/panaroma", "video"), ("03_speech/translation", "img")])
def test_an_xmodbench_item_is_answered_in_each_of_the_six_directions(
    seated, site, reference, tmp_path, subtask, vision
):
    folder = tmp_path / "tasks"
    folder.mkdir()
    video = encoded("mp4", "aac", video="libx264", seconds=0.4)
    for source in (reference / "xmodbench" / "tasks" / subtask).glob("*.json"):
        records = json.loads(source.read_text())[:6]
        (folder / source.name).write_text(json.dumps(records))
        for part in (part for record in records for part in (record["conditions"], *record["options"].values())):
            if part["modality"] != "Text":
                name = part["input"].removeprefix("/srv/author/")
                marked = video + (len(name.encode()) + 8).to_bytes(4) + b"free" + name.encode()
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(
                    {"Audio": wav_bytes(name), "Image": png_bytes(name), "Video": marked}[part["modality"]]
                )

    annotator, asked = seated(None, "--set=directions=one", path=folder), set()
    for _ in range(6):
        asked.add((modality(annotator, ".turns"), modality(annotator, ".options")))
        annotator.listen()
        annotator.page.wait_for_function(
            "() => [...document.querySelectorAll('.item-view img')].every(each => each.naturalWidth)"
        )
        assert annotator.page.evaluate(
            "[...document.querySelectorAll('video')].every(each => each.videoWidth && each.ended)"
        )
        assert annotator.page.locator(".option .letter").all_text_contents() == list("ABCD")
        assert fits(annotator)
        annotator.press("1")
        annotator.send()
    expect(annotator.page.get_by_text("You have finished")).to_be_visible()
    kinds = ("audio", vision, "text")
    assert asked == {(context, options) for context in kinds for options in kinds if context != options}
    assert site.run("report", annotator.study)["answers"] == 6


def test_a_mugen_item_with_six_clips_fits_one_screen_and_is_answered(seated, site, tmp_path):
    instruction = (
        "Listen to the reference, then to the five candidates. Which has the same speaker as the reference? " * 2
    )
    clips = {name: clip(name) for name in ("reference_audio", *(f"audio{n}" for n in range(1, 6)))}
    (tmp_path / "test.parquet").write_bytes(as_parquet([{"instruction": instruction, "answer": "(B)", **clips}]))
    annotator = seated(None, "--set=shuffle=no", path=tmp_path / "test.parquet")
    expect(annotator.page.locator("ear-player")).to_have_count(6)
    assert fits(annotator)
    annotator.listen()
    annotator.press("2")
    annotator.send()
    assert site.run("report", annotator.study)["accuracy"]["value"] == 1

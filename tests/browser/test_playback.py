"""Every kind of file, through the annotator's own page and route."""

import json

import numpy as np
import pytest

from tests.support import media
from tests.support.files import earmark_record
from tests.support.media import CHANGED_CLIPS, EXACT_CLIPS, SECRET

PLAY_AND_SEEK = """async ({ media }) => {
  const until = (event) => new Promise((resolve, reject) => {
    media.addEventListener(event, resolve, { once: true });
    media.addEventListener("error", () => reject(media.error), { once: true });
    setTimeout(() => reject(new Error(`no ${event}`)), 15000);
  });
  try {
    await Promise.all([media.play(), until("playing")]);
    const { duration } = media;
    const target = duration - 0.15;
    media.pause();
    media.currentTime = target;
    await until("seeked");
    const missed = Math.abs(media.currentTime - target);
    await Promise.all([media.play(), until("ended")]);
    const size = media.videoWidth ? [media.videoWidth, media.videoHeight] : null;
    return { duration, missed, size, hasSound: media.webkitAudioDecodedByteCount > 0 };
  } catch (error) {
    return { error: error.message };
  }
}"""
DECODE = """async ({ media }, rate) => {
  const bytes = await (await fetch(media.src)).arrayBuffer();
  const sound = await new OfflineAudioContext(1, 1, rate).decodeAudioData(bytes);
  return Array.from(sound.getChannelData(0));
}"""
CORNER = """async (image) => {
  await image.decode();
  const [width, height] = [image.naturalWidth, image.naturalHeight];
  const canvas = new OffscreenCanvas(width, height).getContext("2d");
  canvas.drawImage(image, 0, 0);
  const [red, green] = canvas.getImageData(width - 3, 3, 1, 1).data;
  return [width, height, red > 200 && green < 60];
}"""


@pytest.fixture
def page_with(seated, tmp_path):
    """An annotator's page with one item that shows these files, in order."""

    def show(files):
        for name, data in files.items():
            (tmp_path / name).write_bytes(data)
        record = earmark_record(0, turns=[{"text": "?", "media": list(files)}])
        (tmp_path / "bench.jsonl").write_text(json.dumps(record) + "\n")
        return seated(path=tmp_path / "bench.jsonl").page

    return show


def assert_all_play(page, clips):
    for (name, data), player in zip(clips.items(), page.locator("ear-player").all(), strict=True):
        probe, seen = media.served(data)[1].probe, player.evaluate(PLAY_AND_SEEK)
        assert seen == {
            "duration": pytest.approx(probe.duration, abs=0.1),
            "missed": pytest.approx(0, abs=0.01),
            "size": probe.width and pytest.approx([probe.width, probe.height], abs=1),
            "hasSound": bool(probe.channels),
        }, name
        assert SECRET not in page.request.get(player.evaluate("({ media }) => media.src")).body(), name


def test_every_generated_kind_plays_seeks_and_keeps_its_secret(page_with):
    clips = {name: make() for name, make in EXACT_CLIPS.items()}
    clips |= {name: make() for name, (make, _) in CHANGED_CLIPS.items()}
    clips |= {f"cut-{name}": clips[name][:-1500] for name in ("cover.flac", "no-id3.mp3", "opus.webm", "pcm_s24le.wav")}
    images = {f"turned.{kind}": media.image(kind, orientation=6) for kind in ("PNG", "JPEG", "WEBP")}
    speech = np.random.default_rng(1).integers(-20000, 20000, (24000, 1))
    clips = {"16-khz.wav": media.clip("wav", "pcm_s16le", samples=speech / 2**15)} | clips
    page = page_with(clips | images)

    received = np.array(page.locator("ear-player").first.evaluate(DECODE, 16000))
    # Chromium may scale the positive half by 32767, and not 32768.
    assert any(
        np.array_equal(np.round(received * np.where(received > 0, top, 2**15)), speech[:, 0]) for top in (32767, 32768)
    )
    assert [image.evaluate(CORNER) for image in page.locator("img.picture").all()] == [[48, 64, True]] * 3
    assert_all_play(page, clips)


def test_every_reference_file_plays_and_seeks(page_with, reference):
    clips = {
        path.name: path.read_bytes() for kind in ("audio", "video") for path in (reference / "media" / kind).iterdir()
    }
    images = {path.name: path.read_bytes() for path in (reference / "media" / "images").iterdir()}
    page = page_with(clips | images)
    probes = [media.served(data)[1].probe for data in images.values()]
    sizes = [image.evaluate(CORNER)[:2] for image in page.locator("img.picture").all()]
    assert sizes == [[probe.width, probe.height] for probe in probes]
    assert_all_play(page, clips)

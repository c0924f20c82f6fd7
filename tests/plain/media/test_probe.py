import io
import random
import tracemalloc

import numpy as np
import pytest

from annotation.media import facts
from annotation.media.facts import BrokenMedia
from annotation.media.levels import Peaks
from annotation.media.probe import prepared, probe
from annotation.media.synthesis import panned, silence, tone, write_wav
from tests.support.files import png_bytes, wav_bytes
from tests.support.media import (
    EXACT_CLIPS,
    OPUS,
    SECRET,
    STEREO,
    clip,
    id3,
    image,
    plain_wav,
    png_that_claims,
    samples_of,
    served,
    tones,
    trailing_tags,
    webp_that_claims,
)


def test_the_waveform_shows_sound_where_it_is_in_any_channel(tmp_path):
    write_wav(tmp_path / "a.wav", np.concatenate([silence(3), panned(tone(440, 1), 1, 1)]))
    with (tmp_path / "a.wav").open("rb") as file:
        result = probe(file)
    assert (result.type, result.duration, result.sample_rate, result.channels) == ("audio", 4, 22050, 2)
    assert (len(result.peaks), max(result.peaks[:299])) == (400, 0)
    assert min(result.peaks[305:390]) > 240


def test_a_click_in_a_long_clip_keeps_its_place():
    peaks, levels = Peaks(), np.zeros(5_000_000, np.float32)
    levels[2_506_000] = 1
    for block in np.array_split(levels, 777):
        peaks.add(block)
    assert [bar for bar, height in enumerate(peaks.to_bytes()) if height] == [200]


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"<svg></svg>",
        b"#EXTM3U\nother.wav",
        wav_bytes()[:30],
        wav_bytes()[:44],
        png_bytes()[:60],
        b"ID3" + bytes(99),
    ],
    ids=["empty", "svg", "playlist", "cut header", "no samples", "cut image", "only a tag"],
)
def test_what_cannot_be_decoded_is_broken(data):
    with pytest.raises(BrokenMedia):
        probe(io.BytesIO(data))


def test_real_files_are_recognised(reference):
    results = {}
    for path in (reference / "media").glob("*/*"):
        with path.open("rb") as file:
            results[path.name] = probe(file)
        assert results[path.name].type == path.parent.name.removesuffix("s"), path
        assert results[path.name].warnings == {}, path
    assert results["spoken_channels_5.1.flac"].channels == 6


def warnings_of(data):
    return probe(io.BytesIO(data)).warnings


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'<?xml version="1.0"?>\n<!-- x -->\n<svg xmlns="http://www.w3.org/2000/svg"/>', "an SVG image"),
        ("<svg/>".encode("utf-16"), "an SVG image"),
        (b"\xef\xbb\xbf\n<!DOCTYPE html><body><svg/>", "an HTML page"),
        (b"GIF89a" + bytes(20), "a GIF image"),
        (b"\0\0\0\x18ftypheic" + bytes(20), "a HEIC image"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        (png_that_claims(30_000, 20_000), "30,000 by 20,000 pixels, and the limit is 100 million"),
        (webp_that_claims(16_000, 16_000), "limit of 100 million pixels"),
    ],
    ids=["svg", "wide svg", "html", "gif", "heic", "pointer", "huge png", "huge webp"],
)
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(BrokenMedia, match=cause):
        probe(io.BytesIO(data))


def test_a_clip_that_says_it_is_too_long_is_refused_on_its_word():
    flac = bytearray(clip("flac", "flac"))
    flac[22:26] = (13 * 3600 * 16000).to_bytes(4)
    with pytest.raises(BrokenMedia, match="limit of 12 hours"):
        probe(io.BytesIO(flac))


@pytest.mark.parametrize("name", ["live.webm", "no-id3.mp3", "adts.aac"])
def test_a_clip_that_states_no_length_is_stopped_at_the_limit(name, monkeypatch):
    monkeypatch.setattr(facts, "MAX_HOURS", 1 / 3600)
    with pytest.raises(BrokenMedia, match="longer than the limit"):
        probe(io.BytesIO(EXACT_CLIPS[name]()))


def test_a_rate_that_changes_part_way_is_named():
    with pytest.raises(BrokenMedia, match="changes part-way"):
        probe(io.BytesIO(clip("mp3", "libmp3lame") + clip("mp3", "libmp3lame", **STEREO)))


def test_two_hours_are_prepared_in_little_memory(tmp_path):
    minute = samples_of(plain_wav(seconds=60, rate=3000)).ravel()
    with (tmp_path / "long.wav").open("w+b") as file:
        file.write(plain_wav(rate=3000)[:40] + (120 * 2 * len(minute)).to_bytes(4, "little"))
        file.writelines([(minute * 2**15).astype("<i2").tobytes()] * 120 + [SECRET])
        tracemalloc.start()
        with prepared(file) as result:
            size = sum(map(len, iter(lambda: result.playback.file.read(2**18), b"")))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (result.probe.duration, result.probe.warnings, size) == (7200, {}, 44 + 7200 * 3000 * 2)
    assert peak < size / 5


@pytest.mark.parametrize("samples", [tones(level=0), tones(level=0.0003), tones(level=0) + 0.3, tones(level=0) + 1])
def test_silence_is_noticed(samples):
    assert warnings_of(plain_wav(samples)) == {"silent-audio": "is silent"}


@pytest.mark.parametrize(
    ("muxer", "codec"), [("wav", "pcm_s16le"), ("wav", "pcm_u8"), ("wav", "pcm_f32le"), ("mp3", "libmp3lame")]
)
def test_clipping_in_one_channel_is_noticed(muxer, codec):
    samples = np.clip(tones(rate=44100, channels=2) * [1, 4], -1, 1)
    assert list(warnings_of(clip(muxer, codec, samples=samples, **STEREO, bit_rate=320_000))) == ["clipped-audio"]


def test_the_clipped_share_is_counted():
    samples = tones(1)
    samples[1000:1800] = 1
    # 800 of 16,000.
    assert warnings_of(plain_wav(samples))["clipped-audio"].startswith("is clipped: 5.0% ")


@pytest.mark.parametrize(
    "samples",
    [tones(rate=44100, channels=2) * scale for scale in (2, 0.01, [0, 1])],
    ids=["full scale", "quiet", "one side"],
)
def test_sound_that_is_only_loud_or_quiet_raises_no_alarm(samples):
    assert warnings_of(plain_wav(samples, **STEREO)) == {}


@pytest.mark.parametrize(
    ("muxer", "codec", "settings"),
    [
        ("wav", "pcm_s24le", STEREO),
        ("wav", "adpcm_ms", {}),
        ("wav", "pcm_s16le", {"options": {"rf64": "always"}}),
        ("aiff", "pcm_s16be", {}),
        ("flac", "flac", {}),
        ("mp3", "libmp3lame", {}),
        ("mp3", "libmp3lame", {"options": {"write_xing": "0"}}),
        ("ogg", "vorbis", STEREO),
        ("opus", "libopus", OPUS),
        ("webm", "libopus", OPUS),
        ("mp4", "aac", {"options": {"movflags": "frag_keyframe+empty_moov"}}),
    ],
)
def test_a_file_that_was_cut_short_is_usable_with_a_warning(muxer, codec, settings):
    whole = clip(muxer, codec, seconds=6, **settings)
    data, result = served(whole[: len(whole) * 2 // 3 + 1])
    assert list(result.probe.warnings) == ["truncated-audio"]
    assert 2 < result.probe.duration < 4.5
    heard = samples_of(data)[: 2 * result.probe.sample_rate]
    assert np.array_equal(heard, samples_of(whole)[: 2 * result.probe.sample_rate])
    assert SECRET not in data


def test_a_tag_after_the_break_is_not_taken_for_sound():
    for whole in (plain_wav(), clip("mp3", "libmp3lame"), clip("flac", "flac")):
        data, result = served(whole[: len(whole) // 2] + trailing_tags())
        assert (SECRET in data, list(result.probe.warnings)) == (False, ["truncated-audio"])


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_that_was_written_to_a_pipe_is_whole(length):
    wav = plain_wav()
    data, result = served(wav[:40] + length.to_bytes(4, "little") + wav[44:])
    assert (data, result.probe.warnings) == (wav, {})


def test_two_joined_files_lose_the_tags_between_them():
    for one in (id3() + clip("mp3", "libmp3lame") + trailing_tags(), clip("opus", "libopus", **OPUS)):
        data, result = served(one + one)
        assert (SECRET in data, result.probe.duration) == (False, pytest.approx(3, abs=0.3))


@pytest.mark.parametrize("name", [*EXACT_CLIPS, "PNG", "JPEG", "WEBP"])
@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_a_damaged_file_is_prepared_or_refused_and_never_crashes(name):
    whole, chance = EXACT_CLIPS[name]() if name in EXACT_CLIPS else image(name), random.Random(name)
    for attempt in range(8):
        data = bytearray(whole[: chance.randrange(len(whole))] if attempt % 4 == 0 else whole)
        for _ in range(min(4, len(data))):
            reach = min(len(data), chance.choice([100, 1000, len(data)]))
            data[chance.randrange(-reach, reach)] = chance.choice([0, 255, chance.randrange(256)])
        try:
            outcome = served(bytes(data))[0]
        except BrokenMedia as fault:
            outcome = str(fault)
        assert outcome

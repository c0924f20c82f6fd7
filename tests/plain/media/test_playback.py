import io
import struct

import av
import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.support.files import png_bytes, wav_bytes
from tests.support.media import (
    CHANGED_CLIPS,
    EXACT_CLIPS,
    OPUS,
    SECRET,
    STEREO,
    clip,
    image,
    pictures_of,
    plain_wav,
    samples_of,
    served,
    tones,
)

LOSSY = ("mp3", "aac", "opus", "vorbis")


def shown(data):
    return ImageOps.exif_transpose(Image.open(io.BytesIO(data)))


@pytest.mark.parametrize("name", EXACT_CLIPS)
def test_a_clip_loses_its_tags_and_nothing_else(name):
    original = EXACT_CLIPS[name]()
    data, result = served(original)
    assert (SECRET in original, SECRET in data, result.probe.warnings) == (True, False, {})
    assert np.array_equal(samples_of(data), samples_of(original))
    if result.probe.type == "video":
        assert pictures_of(data) == pictures_of(original)
    if result.probe.codec.endswith(LOSSY):
        assert "ecoded" not in result.playback.note


@pytest.mark.parametrize("name", CHANGED_CLIPS)
def test_what_cannot_be_kept_exactly_is_said(name):
    make, words = CHANGED_CLIPS[name]
    data, result = served(make())
    copy = served(data)[1].probe
    assert words in result.playback.note
    assert (SECRET in data, result.probe.warnings) == (False, {})
    assert copy.channels == {9: 10, 16: 1}.get(result.probe.channels, result.probe.channels)
    assert copy.duration == pytest.approx(result.probe.duration, abs=0.05)


def test_doubles_become_the_nearest_floats():
    data, _ = served(plain_wav(tones(), "pcm_f64le"))
    assert np.array_equal(samples_of(data), tones().astype(np.float32))


def test_a_number_of_channels_that_browsers_refuse_is_padded_or_else_averaged():
    nine, sixteen = (CHANGED_CLIPS[name][0]() for name in ("nine.wav", "sixteen.wav"))
    assert np.array_equal(samples_of(served(nine)[0]), np.pad(samples_of(nine), ((0, 0), (0, 1))))
    assert np.allclose(samples_of(served(sixteen)[0]).ravel(), samples_of(sixteen).mean(axis=1), atol=1e-7)


def test_a_flac_file_gets_a_seek_table_whose_points_lead_to_their_samples():
    original = clip("flac", "flac", tags={}, seconds=7)
    data, result = served(original)
    assert (data[42], result.playback.note) == (3, "A seek table was added. The samples are unchanged.")
    points = list(struct.iter_unpack(">QQH", data[46 : 46 + int.from_bytes(data[43:46])]))
    first = original.index(b"\xff\xf8", 42)
    assert len(points) == 4
    for sample, offset, _ in points:
        assert np.array_equal(samples_of(original[:first] + original[first + offset :]), samples_of(original)[sample:])


def test_a_converted_video_keeps_its_rotation_and_every_picture():
    data, result = served(CHANGED_CLIPS["mpeg4.mp4"][0]())
    assert [rotation for rotation, _ in pictures_of(data)] == [90] * 15
    assert (result.probe.width, result.probe.height) == (47, 65)


@pytest.mark.parametrize("name", ["wide.flac", "three.wav", "24-surround.aiff", "alac-24.m4a"])
def test_each_channel_stays_with_its_speaker(name):
    original = EXACT_CLIPS[name]()
    with av.open(io.BytesIO(original)) as before, av.open(io.BytesIO(served(original)[0])) as after:
        assert after.streams.audio[0].layout.name == before.streams.audio[0].layout.name


@pytest.mark.parametrize("muxer", ["mp4", "webm"])
def test_a_track_does_not_tell_its_language(muxer):
    original = clip(muxer, "libopus", tags={"language": "fin"}, **OPUS)
    with av.open(io.BytesIO(original)) as before, av.open(io.BytesIO(served(original)[0])) as after:
        assert (before.streams[0].language, after.streams[0].language or "und") == ("fin", "und")


@pytest.mark.parametrize(
    "make",
    [
        wav_bytes,
        png_bytes,
        lambda: plain_wav(codec="pcm_f32le", layout="5.1"),
        lambda: plain_wav(tones()[:999], "pcm_u8"),
        lambda: served(clip("flac", "flac"))[0],
        lambda: clip("mp3", "libmp3lame", tags={}, options={"id3v2_version": "0"}),
        lambda: served(clip("ogg", "vorbis", **STEREO))[0],
        lambda: served(clip("opus", "libopus", **OPUS))[0],
        lambda: served(clip("mp4", "aac", video="libx264"))[0],
        lambda: served(image("JPEG", orientation=6))[0],
        lambda: image("JPEG", tagged=False, progressive=True),
        lambda: image("WEBP", tagged=False),
    ],
)
def test_a_file_with_nothing_to_remove_needs_no_copy(make):
    assert served(make())[1].playback is None


def test_a_webm_with_an_index_and_no_tags_needs_no_copy():
    webm = clip("webm", "libopus", tags={}, **OPUS)
    tags = webm.rindex(b"\x12\x54\xc3\x67")
    length = 5 + (webm[tags + 4] & 0x7F)
    void = bytes([0xEC, 0x80 | length - 2]).ljust(length, b"\0")
    assert served(webm[:tags] + void + webm[tags + length :])[1].playback is None
    assert SECRET[:9] not in served(webm[:tags] + void[:-9] + SECRET[:9] + webm[tags + length :])[0]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_an_image_loses_its_tags_and_keeps_its_pixels_colours_and_rotation(kind, orientation):
    original = image(kind, orientation=orientation, size=(640, 480))
    data, result = served(original)
    before, after, small = shown(original), shown(data), shown(result.thumbnail)
    assert SECRET not in data + result.thumbnail
    assert (after.size, after.tobytes()) == ((result.probe.width, result.probe.height), before.tobytes())
    assert after.info["icc_profile"] == small.info["icc_profile"] == before.info["icc_profile"]
    assert np.abs(np.asarray(small, float) - np.asarray(before.reduce(2))).mean() < 3


@pytest.mark.parametrize(
    ("kind", "mode"),
    [*(("PNG", mode) for mode in ("1", "L", "LA", "P", "RGBA", "I;16")), ("JPEG", "L"), ("JPEG", "CMYK")],
)
def test_every_kind_of_pixel_is_kept_and_gets_a_thumbnail(kind, mode):
    original = image(kind, mode=mode, size=(3000, 4))
    data, result = served(original)
    assert (SECRET in data, shown(data).tobytes()) == (False, shown(original).tobytes())
    assert shown(result.thumbnail).size == (320, 1)


def test_real_files_keep_their_samples_and_pixels(reference):
    paths = sorted((reference / "media").glob("*/*"))
    assert paths
    for path in paths:
        original = path.read_bytes()
        data, result = served(original)
        read = {"audio": samples_of, "video": pictures_of, "image": shown}[result.probe.type]
        assert np.array_equal(read(data), read(original)), path
        assert not result.playback or result.playback.content_type == result.probe.content_type, path

import io

import numpy as np
import pytest

from annotation.media.peaks import Peaks
from annotation.media.probe import BrokenMedia, probe
from annotation.media.synthesis import panned, silence, tone, write_wav
from tests.support.files import png_bytes, wav_bytes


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
    assert results["spoken_channels_5.1.flac"].channels == 6

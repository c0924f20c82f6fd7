import io
import wave

import numpy as np
import pytest

from annotation.media.headphone_check import LEVEL, RATE, volume_noise


def test_the_volume_is_set_by_a_broad_noise_with_the_power_of_a_tone():
    with wave.open(io.BytesIO(volume_noise())) as file:
        left, right = np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2).T / 32767
    assert np.array_equal(left, right)
    assert left[RATE:-RATE].std() == pytest.approx(LEVEL / 2**0.5, rel=0.05)
    assert np.abs(left).max() < 1
    power, hertz = np.abs(np.fft.rfft(left)) ** 2, np.fft.rfftfreq(len(left), 1 / RATE)
    octaves = [power[(low < hertz) & (hertz <= 2 * low)].sum() for low in (125, 250, 500, 1000, 2000, 4000)]
    assert max(octaves) < 1.5 * min(octaves)

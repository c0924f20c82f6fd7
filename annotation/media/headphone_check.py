"""Sounds that tell headphones from loudspeakers, and left from right.

The first kind is the test of Woods, Siegel, Traer and McDermott (2017). Of three tones one is 6 dB softer, and another
has its channels in antiphase. Loudspeakers cancel that one, so that it is taken for the softest.
"""

import io
import wave
from collections.abc import Sequence
from functools import cache
from itertools import permutations
from random import Random

import numpy as np
from numpy.typing import NDArray

RATE = 44_100
HERTZ, TONE_SECONDS, RAMP_SECONDS, GAP_SECONDS = 200, 1.0, 0.1, 0.5
LEVEL, NOISE_SECONDS = 0.3, 5
TONE_TRIALS, TONES_TO_PASS, SIDE_TRIALS = 6, 5, 4
_SOFT = 10 ** (-6 / 20)
_GAINS = {"plain": (1, 1), "soft": (_SOFT, _SOFT), "antiphase": (1, -1), "left": (1, 0), "right": (0, 1)}
_SIDES = ("left", "right")

Trial = Sequence[str]
"""One trial of the check: the names of three tones in order, or of one side."""


def draw_trials(random: Random) -> list[Trial]:
    """Draw the trials of one check at random. Both sides occur, so that one earpiece alone cannot pass."""
    orders = list(permutations(["plain", "soft", "antiphase"]))
    sides = [random.choice(_SIDES) for _ in range(SIDE_TRIALS)]
    while len(set(sides)) == 1:
        sides = [random.choice(_SIDES) for _ in range(SIDE_TRIALS)]
    return [*(random.choice(orders) for _ in range(TONE_TRIALS)), *([side] for side in sides)]


def right_answer(trial: Trial) -> int:
    return trial.index("soft") if len(trial) > 1 else _SIDES.index(trial[0])


def failure_of(trials: Sequence[Trial], replies: Sequence[int]) -> str:
    """Return why the check failed ("tones", "swapped" or "sides"), or an empty string if it passed."""
    right = [right_answer(trial) == reply for trial, reply in zip(trials, replies, strict=True)]
    tones, sides = right[:TONE_TRIALS], right[TONE_TRIALS:]
    if sum(tones) < TONES_TO_PASS:
        return "tones"
    return "" if all(sides) else "sides" if any(sides) else "swapped"


def as_wav(trial: Trial) -> bytes:
    """Return a trial's sound as a WAV file. Trials of one kind give files of one size."""
    time = np.arange(int(TONE_SECONDS * RATE)) / RATE
    tone, gap = LEVEL * _ramp(time) * np.sin(2 * np.pi * HERTZ * time), np.zeros((int(GAP_SECONDS * RATE), 2))
    return _as_wav(np.concatenate([piece for name in trial for piece in (gap, np.outer(tone, _GAINS[name]))]))


@cache
def volume_noise() -> bytes:
    """Return a pink noise by which to set the volume, as a WAV file. It has the same power as the plain tone.

    A low tone sounds quiet, so a volume that was set by the tones would be too high for the clips that follow.
    """
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(NOISE_SECONDS * RATE))
    hertz = np.fft.rfftfreq(NOISE_SECONDS * RATE, 1 / RATE)
    noise = np.fft.irfft(spectrum * ((hertz > 50) & (hertz < 8000)) / np.sqrt(np.maximum(hertz, 1)))
    noise *= LEVEL / np.sqrt(2) / noise.std() * _ramp(np.arange(len(noise)) / RATE)
    return _as_wav(np.outer(noise.clip(-1, 1), (1, 1)))


def _ramp(time: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.sin(np.pi / 2 * np.minimum(1, np.minimum(time, time[::-1]) / RAMP_SECONDS)) ** 2


def _as_wav(sound: NDArray[np.float64]) -> bytes:
    output = io.BytesIO()
    with wave.open(output, "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.round(sound * 32767).astype("<i2").tobytes())
    return output.getvalue()

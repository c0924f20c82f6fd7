"""Generate simple sounds, such as tones, hiss and knocks."""

import wave
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RATE = 22_050
Sound = NDArray[np.float64]
"""Samples from -1 to 1, with a column for each of two channels."""


def silence(seconds: float) -> Sound:
    return np.zeros((int(seconds * RATE), 2))


def tone(hertz: float, seconds: float = 0.35, *, to_hertz: float | None = None) -> Sound:
    phase = 2 * np.pi * np.cumsum(np.geomspace(hertz, to_hertz or hertz, int(seconds * RATE))) / RATE
    return _shaped(0.3 * np.sin(phase) + 0.08 * np.sin(2 * phase))


def hiss(seconds: float = 0.5) -> Sound:
    return _shaped(np.random.default_rng(1).uniform(-0.2, 0.2, int(seconds * RATE)))


def knock() -> Sound:
    time = np.arange(int(0.18 * RATE)) / RATE
    return _shaped(
        np.exp(-time * 35) * (0.55 * np.sin(2 * np.pi * 190 * time) + 0.3 * np.sin(2 * np.pi * 470 * time)), 0.001
    )


def panned(sound: Sound, start: float, end: float) -> Sound:
    """Move a sound from `start` to `end` between the speakers, where 0 is left and 1 is right."""
    angle = np.linspace(start, end, len(sound)) * np.pi / 2
    gains: Sound = np.column_stack([np.cos(angle), np.sin(angle)])
    return np.multiply(sound, gains, out=gains)


def in_sequence(*sounds: Sound, gap: float = 0.3) -> Sound:
    return np.concatenate([silence(0.2), *(piece for sound in sounds for piece in (sound, silence(gap)))])


def write_wav(path: Path, sound: Sound) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())


def _shaped(samples: NDArray[np.float64], attack: float = 0.015) -> Sound:
    """Return the samples in two channels, faded in and out, because a sudden start or stop clicks."""
    steps = np.arange(len(samples))
    faded = samples * np.minimum(1, np.minimum(steps / (attack * RATE), steps[::-1] / (0.04 * RATE)))
    return np.column_stack([faded, faded])

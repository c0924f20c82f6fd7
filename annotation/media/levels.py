"""Measure a clip block by block, for its waveform and for silence and clipping."""

import numpy as np
from numpy.typing import NDArray

SILENT_BELOW = 0.001
"""The level below which a clip is silent: -60 dB of full scale."""
CLIPPED_SHARE = 0.001
# The loudest that mu-law can say is 0.98.
_FULL_SCALE = 0.98
BARS = 400
# Below this a clip is drawn as the near-silence it is, not magnified to full height.
_QUIETEST_FULL_SCALE = 0.02


class Levels:
    def __init__(self, channels: int) -> None:
        self.peaks = Peaks()
        self.samples = 0
        self._lowest = np.full(channels, np.inf)
        self._highest = np.full(channels, -np.inf)
        self._clipped = np.zeros(channels, np.int64)

    def add(self, block: NDArray[np.float32]) -> None:
        """Measure a block of samples, which has a row for each channel."""
        lowest, highest = block.min(axis=1), block.max(axis=1)
        if not (np.isfinite(lowest).all() and np.isfinite(highest).all()):
            block = np.nan_to_num(block, posinf=0.0, neginf=0.0)
            lowest, highest = block.min(axis=1), block.max(axis=1)
        self.samples += block.shape[1]
        self._lowest = np.minimum(self._lowest, lowest)
        self._highest = np.maximum(self._highest, highest)
        levels = np.abs(block)
        self.peaks.add(levels.max(axis=0))
        if max(highest.max(), -lowest.min()) >= _FULL_SCALE:
            # A wave that only touches full scale is not clipped. It must stay there, or beyond, for three samples.
            is_flat = (block[:, 1:] == block[:, :-1]) & (levels[:, 1:] >= _FULL_SCALE)
            is_stuck = is_flat | ((levels[:, 1:] > 1) & (levels[:, :-1] > 1))
            in_run = np.pad(is_stuck[:, 1:] & is_stuck[:, :-1], ((0, 0), (2, 2)))
            self._clipped += (in_run[:, 2:] | in_run[:, 1:-1] | in_run[:, :-2]).sum(axis=1)

    @property
    def is_silent(self) -> bool:
        """Whether the samples hardly swing. Their level would not tell, since a constant offset makes no sound."""
        return bool((self._highest - self._lowest).max() / 2 < SILENT_BELOW)

    @property
    def clipped_share(self) -> float:
        """The share of samples that are clipped in the worst channel."""
        return float(self._clipped.max() / self.samples)


class Peaks:
    """The loudest sample in each stretch of a clip, gathered in constant memory whatever its length."""

    def __init__(self) -> None:
        self._width = 1
        self._maxima = np.zeros(0, np.float32)
        self._rest = np.zeros(0, np.float32)

    def add(self, levels: NDArray[np.float32]) -> None:
        """Add the next samples. `levels` is each sample's absolute value in its loudest channel, and must be finite."""
        levels = np.concatenate([self._rest, levels])
        whole = len(levels) - len(levels) % self._width
        maxima = levels[:whole]
        # The width is a power of two, and halving is far quicker than reducing many short rows.
        for _ in range(self._width.bit_length() - 1):
            maxima = np.maximum(maxima[::2], maxima[1::2])
        self._maxima = np.concatenate([self._maxima, maxima])
        self._rest = levels[whole:]
        while len(self._maxima) > 32 * BARS:
            if len(self._maxima) % 2:
                self._rest = np.concatenate([np.full(self._width, self._maxima[-1]), self._rest])
                self._maxima = self._maxima[:-1]
            self._maxima = np.maximum(self._maxima[::2], self._maxima[1::2])
            self._width *= 2

    def to_bytes(self) -> bytes:
        """Return the waveform as one byte for each bar, with the loudest at 255."""
        maxima = np.append(self._maxima, self._rest.max()) if len(self._rest) else self._maxima
        if not len(maxima):
            return b""
        bars = np.maximum.reduceat(maxima, np.arange(BARS) * len(maxima) // BARS)
        return bytes(np.round(bars / max(float(bars.max()), _QUIETEST_FULL_SCALE) * 255).astype(np.uint8))

"""Measure a clip block by block, for its waveform and for silence and clipping."""

import numpy as np
from numpy.typing import NDArray

from annotation.media.peaks import Peaks

SILENT_BELOW = 0.001
"""The level below which a clip is silent: -60 dB of full scale."""
CLIPPED_SHARE = 0.001
# The loudest that mu-law can say is 0.98.
_FULL_SCALE = 0.98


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

import numpy as np
from numpy.typing import NDArray

BARS = 400
# Below this a clip is drawn as the near-silence it is, not magnified to full height.
_QUIETEST_FULL_SCALE = 0.02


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

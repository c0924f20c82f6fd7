from dataclasses import dataclass
from math import sqrt
from typing import Any, Self

Z_95 = 1.959963984540054
# A standard error below this is rounding error around zero.
ZERO_ERROR = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A figure with its n and 95% interval, or the reason why it lacks a value or an interval."""

    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    reason: str = ""
    error: float | None = None
    """The standard error, where the interval was built on one."""
    groups: int = 0
    """The number of independent groups, if the data show no variation and the interval rests on fewer groups than n."""

    @classmethod
    def undefined(cls, reason: str, n: int = 0) -> Self:
        return cls(None, n=n, reason=reason)

    def to_json(self) -> dict[str, Any]:
        bounds = {} if self.value is None else {"low": self.low, "high": self.high}
        return {"value": self.value, **bounds, "n": self.n, **({"reason": self.reason} if self.reason else {})}


def wilson(share: float, size: float) -> tuple[float, float]:
    spread = Z_95**2 / size
    centre = (share + spread / 2) / (1 + spread)
    half = Z_95 * sqrt(share * (1 - share) / size + spread / (4 * size)) / (1 + spread)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


def with_t_interval(value: float, error: float, degrees: int, n: int, floor: float, ceiling: float = 1.0) -> Estimate:
    """Give a figure a t interval, cut to the range from `floor` to `ceiling`."""
    from scipy.special import stdtrit

    if error < ZERO_ERROR:
        return Estimate(value, n=n, reason="No interval: the standard error is zero.")
    half = float(stdtrit(degrees, 0.975)) * error
    return Estimate(value, max(value - half, min(floor, value)), min(value + half, ceiling), n, error=error)

from collections.abc import Iterable
from math import sqrt

MIN_EXPECTED = 10
# Both must hold: a large set makes any small lean significant, and a small set makes any lean large.
MIN_STANDARD_ERRORS, MIN_RATIO = 3.5, 1.2


def expected_if_exceeded(hits: int, chances: Iterable[tuple[float, int]]) -> float | None:
    """Return the hits expected by chance, if `hits` is well above that. `chances` holds (probability, items) pairs."""
    pairs = list(chances)
    expected = sum(chance * items for chance, items in pairs)
    spread = sqrt(sum(chance * (1 - chance) * items for chance, items in pairs))
    is_clear = expected >= MIN_EXPECTED and hits > max(MIN_RATIO * expected, expected + MIN_STANDARD_ERRORS * spread)
    return expected if is_clear else None

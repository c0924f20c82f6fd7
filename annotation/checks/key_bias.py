"""Checks of a whole benchmark's keys, for patterns by which a model could find them without listening."""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import sqrt

from annotation.domain.findings import KeyShape, Skew, set_check
from annotation.domain.text import letter

MIN_EXPECTED = 10
# Both must hold: a large set makes any small lean significant, and a small set makes any lean large.
MIN_STANDARD_ERRORS, MIN_RATIO = 3.5, 1.2


@set_check("key-position-bias", "The key is too often in the same position")
def key_position_bias(shapes: Mapping[KeyShape, int]) -> Skew | None:
    keys: Counter[int] = Counter()
    for shape, items in shapes.items():
        if shape.key_position is not None:
            keys[shape.key_position] += items
    for position, hits in keys.most_common():
        chances = [
            (1 / s.option_count, n)
            for s, n in shapes.items()
            if s.key_position is not None and s.option_count > position
        ]
        if expected := _expected_if_exceeded(hits, chances):
            message = (
                f"The key is option {letter(position)} in {hits:,} items, "
                f"but only about {expected:,.0f} are expected by chance."
            )
            return Skew(message, "key_position", position, hits)
    return None


@set_check("longest-option-bias", "The key is too often the longest option")
def longest_option_bias(shapes: Mapping[KeyShape, int]) -> Skew | None:
    hits = sum(items for shape, items in shapes.items() if shape.key_is_longest)
    chances = [(1 / shape.option_count, items) for shape, items in shapes.items() if shape.key_is_longest is not None]
    if expected := _expected_if_exceeded(hits, chances):
        message = (
            f"The key is the longest option in {hits:,} items, but only about {expected:,.0f} are expected by chance."
        )
        return Skew(message, "key_is_longest", True, hits)
    return None


def _expected_if_exceeded(hits: int, chances: Iterable[tuple[float, int]]) -> float | None:
    """Return the hits expected by chance, if `hits` is well above that. `chances` holds (probability, items) pairs."""
    pairs = list(chances)
    expected = sum(chance * items for chance, items in pairs)
    spread = sqrt(sum(chance * (1 - chance) * items for chance, items in pairs))
    is_clear = expected >= MIN_EXPECTED and hits > max(MIN_RATIO * expected, expected + MIN_STANDARD_ERRORS * spread)
    return expected if is_clear else None

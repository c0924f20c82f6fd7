from collections.abc import Mapping

from annotation.domain.above_chance import expected_if_exceeded
from annotation.domain.findings import KeyShape, SetCheck, Skew


def notice(shapes: Mapping[KeyShape, int]) -> Skew | None:
    hits = sum(items for shape, items in shapes.items() if shape.key_is_longest)
    chances = [(1 / shape.option_count, items) for shape, items in shapes.items() if shape.key_is_longest is not None]
    if expected := expected_if_exceeded(hits, chances):
        message = (
            f"The key is the longest option in {hits:,} items, but only about {expected:,.0f} are expected by chance."
        )
        return Skew(message, "key_is_longest", True, hits)
    return None


SET_CHECK = SetCheck("longest-option-bias", "The key is too often the longest option", notice)

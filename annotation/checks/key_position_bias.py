from collections import Counter
from collections.abc import Mapping

from annotation.domain.above_chance import expected_if_exceeded
from annotation.domain.findings import KeyShape, SetCheck, Skew
from annotation.domain.text import letter


def notice(shapes: Mapping[KeyShape, int]) -> Skew | None:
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
        if expected := expected_if_exceeded(hits, chances):
            message = (
                f"The key is option {letter(position)} in {hits:,} items, "
                f"but only about {expected:,.0f} are expected by chance."
            )
            return Skew(message, "key_position", position, hits)
    return None


SET_CHECK = SetCheck("key-position-bias", "The key is too often in the same position", notice)

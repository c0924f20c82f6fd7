"""Options that a file gives as the right answer and its distractors, and so in no order."""

import hashlib
from collections.abc import Sequence

from annotation.domain.item import Option, source_option_id


def seeded_order(seed: str, texts: Sequence[str]) -> list[int]:
    """Return the texts' indexes in the order in which they are shown.

    It depends on the seed and the texts alone. If it depended on which is the key, a hidden split would tell that.
    """
    return sorted(range(len(texts)), key=lambda n: hashlib.sha256(f"{seed}\n{texts[n]}".encode()).digest())


def in_file_order(options: Sequence[Option], order: Sequence[int], keys: int, key: str | None) -> list[Option]:
    """Put edited options back in the file's order, in which the first `keys` were the right ones.

    A new key changes places with the old one, so that the other distractors stay in their columns.
    """
    places = {source_option_id(position): index for position, index in enumerate(order)}
    if keys == 1 and key is not None:
        places |= {source_option_id(order.index(0)): places.get(key, len(order)), key: 0}
    return sorted(options, key=lambda option: places.get(option.id, len(order)))

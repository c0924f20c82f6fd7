"""A benchmark's splits, such as train and test. An item's split is its tag `split`."""

import re
from collections.abc import Sequence
from fractions import Fraction

from annotation.domain.errors import Refusal
from annotation.domain.item import Content

SPLIT = "split"
TEST, TRAIN, UNASSIGNED = "test", "train", "unassigned"
MAX_SPLITS = 20
_EXAMPLE = "train=0.8 test=0.2"


def split_of(content: Content) -> str:
    return content.tags.get(SPLIT, "").strip()


def exported_name(value: str) -> str:
    """Return a split's name as it can stand in a file's name and in Hugging Face `datasets`, which reserves "all"."""
    name = "_".join(re.findall(r"[^\W_]+", value.lower()))[:40] or UNASSIGNED
    return "all_items" if name == "all" else name


def clips_of(content: Content) -> set[str]:
    """Return what identifies each of an item's clips and videos: its hash, or its path while the file is missing."""
    return {media.identity for media in content.all_media() if media.identity and not media.is_image}


def read_shares(typed: Sequence[tuple[str, str]], items: int) -> dict[str, Fraction]:
    """Return each split's share of 1. They may be typed as fractions, as percentages, or as numbers of items."""
    if not 1 <= len(typed) <= MAX_SPLITS:
        raise Refusal(f"Name from 1 to {MAX_SPLITS} splits with their shares, as in {_EXAMPLE}.", field="shares")
    shares: dict[str, Fraction] = {}
    for name, text in typed:
        number = re.fullmatch(r"(\d{1,9}(?:[.,]\d{1,18})?|[.]\d{1,18}|\d{1,9}/[1-9]\d{0,8}) ?(%?)", text.strip())
        share = number and Fraction(number[1].replace(",", "."))
        if not (name and share):
            raise Refusal(f"{name}={text} needs a name and a share above 0, as in {_EXAMPLE}.", field="shares")
        if exported_name(name) in map(exported_name, shares):
            raise Refusal(f"The split {name} was given twice. Give it once.", field="shares")
        shares[name] = share / 100 if text.strip().endswith("%") else share
    total = sum(shares.values(), Fraction())
    # Three thirds may be typed as 0.33 each.
    if total not in (10, items) and not any(abs(total / whole - 1) <= Fraction(1, 100) for whole in (1, 100)):
        raise Refusal(
            f"The shares add up to {float(total):g}. They must add up to 1, to 100, or to the number of items "
            f"({items}), as in {_EXAMPLE}.",
            field="shares",
        )
    return {name: share / total for name, share in shares.items()}

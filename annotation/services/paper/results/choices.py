"""What a user can choose about a table of results, and what its rows and columns can be."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from annotation.domain.errors import Refusal
from annotation.domain.selection import ALL_ITEMS, Selection
from annotation.models import Status

MODEL, VARIANT, LANGUAGE, DIRECTION, OPTION_COUNT = "model", "variant", "language", "direction", "option-count"
TITLES = {
    MODEL: "model",
    VARIANT: "variant",
    LANGUAGE: "language",
    DIRECTION: "direction",
    OPTION_COUNT: "number of options",
}
TAG_PREFIX = "tag:"
MAX_COLUMN_LEVELS = 2


class Average(StrEnum):
    MICRO = "micro"
    MACRO = "macro"

    @property
    def heading(self) -> str:
        return f"{self.capitalize()} average"


AVERAGES = {"micro": (Average.MICRO,), "macro": (Average.MACRO,), "both": tuple(Average), "none": ()}
SAME_FOR_MODELS, SAME_FOR_ALL, ANSWERED = "same-for-models", "same-for-all", "answered"
ITEM_RULES = {
    SAME_FOR_MODELS: "The items that every model answered",
    SAME_FOR_ALL: "The items that every model and the humans answered",
    ANSWERED: "For each model, all the items that it answered",
}


@dataclass(frozen=True)
class TableChoices:
    rows: str = MODEL
    columns: Sequence[str] = ()
    selection: Selection = ALL_ITEMS
    average: str = "micro"
    items: str = SAME_FOR_MODELS
    models: Collection[str] = ()
    """The runs or models to show. If empty, all are shown."""


class Dimension(NamedTuple):
    name: str
    is_tag: bool = False

    @property
    def title(self) -> str:
        return self.name if self.is_tag else TITLES[self.name]

    @property
    def divides_items(self) -> bool:
        return self.is_tag or self.name not in (MODEL, VARIANT)


def needs_present_keys(selection: Selection) -> bool:
    """Return whether only validated items are selected. What was validated is their present wording and key."""
    return set(selection.statuses) == {Status.VALIDATED}


def dimensions_of(choices: TableChoices, tags: Collection[str], idle: Collection[str]) -> list[Dimension]:
    """Return what the rows are, and then the columns. A tag may take a name in `idle`, which would divide nothing."""
    for name, known in (("average", AVERAGES), ("items", ITEM_RULES)):
        if (given := getattr(choices, name)) not in known:
            raise Refusal(f"{name.capitalize()} must be one of {', '.join(known)}, not {given!r}.", field=name)
    if len(choices.columns) > MAX_COLUMN_LEVELS:
        raise Refusal(
            f"The columns can be divided in at most {MAX_COLUMN_LEVELS} ways, not {len(choices.columns)}. "
            "For a third, select some of the items and make a table for each selection.",
            field="columns",
        )
    found: list[Dimension] = []
    for name in (choices.rows, *choices.columns):
        is_tag = name not in TITLES or (name in tags and name in idle)
        dimension = Dimension(name if name in tags else name.removeprefix(TAG_PREFIX), is_tag)
        if is_tag and dimension.name not in tags:
            raise Refusal(
                f"A table cannot be divided by {name!r}. Choose from: {', '.join(TITLES)}, or a tag. "
                f"The tags are: {', '.join(tags) or 'none'}."
            )
        if dimension in found:
            raise Refusal(f"{name!r} was chosen twice. Use it for either the rows or the columns, once.")
        found.append(dimension)
    return found


def natural_order(value: str) -> tuple[bool, list[tuple[int, str]], str]:
    """Return a key that sorts "level 2" before "level 10", and the empty value last."""
    pieces = re.split(r"([0-9]+)", value.casefold())
    return not value, [(len(piece) * (place % 2), piece) for place, piece in enumerate(pieces)], value

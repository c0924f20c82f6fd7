from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from annotation.kinds.responses import Response
from annotation.stats.arrays import Floats, Ints, Mask, coded, renumbered

Facts = Mapping[str, Any]
H = TypeVar("H", bound=Hashable)


@dataclass(frozen=True, eq=False)
class AnswerColumns:
    """A study's counted answers as columns, with one row for each answer, in the order in which they were given."""

    answer: Ints
    unit: Ints
    group: Ints
    person: Ints
    subject: Ints
    """Equal for the answers about one thing, such as an item in a language, in all its rounds."""
    round: Ints
    """Where people answer the question, round 1 is the first form of an item that has a counted answer."""
    is_present: Mask
    """Whether the item is still in the benchmark, with the wording that was shown."""
    present_key: Ints
    """The label of the item's present key. It is -1 if that was not on offer, or unless `is_present`."""
    has_changed_items: bool
    """Whether any of the study's answered items was changed or dropped. If not, `present_key` is not filled in."""
    is_edited: Mask
    """Whether the answer is about a translation that someone had edited in Earmark."""
    seconds: Floats
    heard: Floats
    """The mean share of the clips that was heard, or NaN if none was reported."""
    wording: Ints
    offer: Ints
    choice: Ints
    """`wording`, `offer` and `choice` are hashes. See AnswerSummary."""
    answer_summary: Ints
    summaries: Sequence[Facts]
    """The distinct summaries. `answer_summary` holds indices into this list."""
    load: Callable[[Sequence[int]], list[Response]]
    """Loads the full responses for the given answer ids."""

    def __len__(self) -> int:
        return len(self.answer)

    def where(self, rows: Ints | Mask) -> Self:
        columns: dict[str, Any] = {name: each[rows] for name, each in vars(self).items() if type(each) is np.ndarray}
        return replace(self, **columns)

    def in_round(self, number: int) -> Self:
        return self if (rows := self.round == number).all() else self.where(rows)

    @property
    def later_rounds(self) -> list[int]:
        return list(np.unique(self.round[self.round > 1]).tolist())

    def responses(self) -> list[Response]:
        """Load the full responses, with their items. Each costs about as much as fifty rows of the columns."""
        return self.load(self.answer.tolist())

    def numbers(self, read: Callable[[Facts], int], dtype: type = np.int64) -> Ints:
        return self._column(read, dtype)

    def scores(self, read: Callable[[Facts], float]) -> Floats:
        return self._column(read, float)

    def having(self, read: Callable[[Facts], object]) -> Mask:
        return self._column(lambda facts: bool(read(facts)), bool)

    def coded(self, read: Callable[[Facts], H]) -> tuple[list[H], Ints]:
        """Return the distinct values that `read` gives, and the index of each answer's value among them."""
        summaries, answer_summary = self._occurring
        values, value = coded(map(read, summaries))
        return values, value[answer_summary]

    def units_where(self, rows: Mask) -> set[int]:
        return set(renumbered(self.unit[rows])[0].tolist())

    @cached_property
    def _occurring(self) -> tuple[list[Facts], Ints]:
        numbers, answer_summary = renumbered(self.answer_summary)
        return [self.summaries[number] for number in numbers.tolist()], answer_summary

    def _column(self, read: Callable[[Facts], object], dtype: Any) -> "np.ndarray[Any, Any]":
        summaries, answer_summary = self._occurring
        return np.array(list(map(read, summaries)), dtype)[answer_summary]

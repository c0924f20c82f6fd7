"""People and models, as far as a leaderboard needs to know them: what each was asked, and what they got right."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np

from annotation.stats import position_bias
from annotation.stats.contrasts import Series, paired_difference
from annotation.stats.estimate import Estimate
from annotation.stats.proportions import mean_share

Asked = tuple[int, str]
"""An item and a language."""


class Attempt(NamedTuple):
    """One answer or output."""

    item: int
    language: str
    group: int
    version: str
    """Equal for two attempts that met the same question and key."""
    is_right: bool
    options: int
    key: int | None
    """As it was shown, like the choice."""
    choice: int | None
    is_shuffled: bool = False


class Cell(NamedTuple):
    right: int
    attempts: int
    group: int
    versions: tuple[str, ...]


@dataclass(frozen=True)
class Positions:
    chosen: list[int]
    """How often each position was chosen."""
    accuracy: list[Estimate]
    """With the key in each position."""
    is_shuffled: bool
    test: position_bias.ChiSquare
    """After a shuffle, of the choices against uniform. Otherwise, of accuracy against the key's position."""


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    label: str
    """The name, and whether it is simulated."""
    attempts: Sequence[Attempt]
    model: str
    """Shared by one entrant under several protocols."""
    inputs: str
    options: str
    is_simulated: bool
    run: int | None = None
    scorer: str = ""
    studies: Sequence[str] = ()

    @property
    def protocol(self) -> tuple[str, str]:
        return self.inputs, self.options

    def chance(self, asked: Iterable[Asked] | None = None) -> float | None:
        options = {(each.item, each.language): each.options for each in self.attempts}
        levels = [1 / options[each] if options[each] else 0 for each in (options if asked is None else asked)]
        return fmean(levels) if any(levels) else None

    @cached_property
    def cells(self) -> dict[Asked, Cell]:
        return cells_of(self.attempts)

    def series(self, asked: Iterable[Asked]) -> Series:
        return _series([self.cells[each] for each in asked])

    def accuracy(self, asked: Iterable[Asked] | None = None) -> Estimate:
        return accuracy_of(self.cells.values() if asked is None else [self.cells[each] for each in asked])

    def minus(self, other: "Entrant", asked: Collection[Asked] = ()) -> Estimate:
        """On these items, or else on all that the two share."""
        asked = asked or shared_by([self, other])
        return paired_difference(self.series(asked), other.series(asked))

    def positions(self) -> Positions:
        shuffled = [each for each in self.attempts if each.is_shuffled]
        attempts = shuffled if 2 * len(shuffled) >= len(self.attempts) else self.attempts
        places = range(max((each.options for each in attempts), default=0))
        chosen = Counter(each.choice for each in attempts)
        by_key = [[each for each in attempts if each.key == place] for place in places]
        if attempts is shuffled:
            test = position_bias.chosen_positions(
                *np.array([(a.choice, a.options) for a in attempts if a.choice is not None], int).reshape(-1, 2).T
            )
        else:
            right = [sum(each.is_right for each in part) for part in by_key]
            test = position_bias.accuracy_by_position(right, list(map(len, by_key)), _design_effect(by_key))
        accuracy = [accuracy_of(cells_of(part).values()) for part in by_key]
        return Positions([chosen[place] for place in places], accuracy, attempts is shuffled, test)


def cells_of(attempts: Iterable[Attempt]) -> dict[Asked, Cell]:
    cells: dict[Asked, Cell] = {}
    for item, language, group, version, is_right, *_ in attempts:
        if cell := cells.get((item, language)):
            versions = tuple(sorted({*cell.versions, version}))
            cells[item, language] = Cell(cell.right + is_right, cell.attempts + 1, group, versions)
        else:
            cells[item, language] = Cell(int(is_right), 1, group, (version,))
    return cells


def accuracy_of(cells: Collection[Cell]) -> Estimate:
    shares, groups = _series(cells)
    return mean_share(shares, sum(cell.attempts for cell in cells), groups)


def shared_by(entrants: Sequence[Entrant], *, in_any_version: bool = False) -> list[Asked]:
    """What all were asked. An item that was edited or re-keyed between them is not the same item."""
    if not entrants:
        return []
    first, *others = sorted((entrant.cells for entrant in entrants), key=len)
    return [
        asked
        for asked, cell in first.items()
        if all(asked in other and (in_any_version or other[asked].versions == cell.versions) for other in others)
    ]


def split(asked: Iterable[Asked], value_of: Callable[[Asked], str]) -> dict[str, list[Asked]]:
    parts = defaultdict(list)
    for each in asked:
        parts[value_of(each)].append(each)
    return dict(sorted(parts.items(), key=lambda part: (not part[0], part[0])))


def _series(cells: Collection[Cell]) -> Series:
    return Series([cell.right / cell.attempts for cell in cells], [cell.group for cell in cells])


def _design_effect(parts: Sequence[Sequence[Attempt]]) -> float:
    """How much more the answers vary than independent ones would: a group's items share their key and difficulty."""
    sums, squares = defaultdict[tuple[int, int], float](float), 0.0
    for number, part in enumerate(parts):
        mean = sum(each.is_right for each in part) / (len(part) or 1)
        for each in part:
            sums[number, each.group] += each.is_right - mean
            squares += (each.is_right - mean) ** 2
    return max(sum(total**2 for total in sums.values()) / squares, 1.0) if squares else 1.0

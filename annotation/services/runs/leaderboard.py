"""People and models on the same items, for the Models page and for `earmark leaderboard`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from annotation.domain.errors import Refusal
from annotation.domain.replies.scorers import SCORERS
from annotation.domain.text import ITEM_IN_A_LANGUAGE
from annotation.models import Benchmark, Role, Tag
from annotation.services.accounts.access import Actor, require_role
from annotation.services.items.browsing import require_tag
from annotation.services.runs.entrants import (
    HUMANS,
    PEOPLE,
    WHOLE,
    OptionIds,
    baselines_of,
    people_entrants,
    run_entrant,
)
from annotation.services.runs.gains import UNSCORED, VariantRow, variant_rows
from annotation.services.runs.graders import Grader, graders_of, own_grader
from annotation.services.runs.human_choices import Chosen
from annotation.services.runs.runs import runs_of
from annotation.services.runs.score_boards import ScoreBoard, score_boards
from annotation.services.runs.score_changes import Moves, moves_of
from annotation.stats import modalities
from annotation.stats.contrasts import mean_of_means
from annotation.stats.entrants import Asked, Entrant, Positions, shared_by, split
from annotation.stats.estimate import Estimate

MOST_TAG_VALUES = 200


@dataclass(frozen=True)
class BoardChoices:
    scorer: str = ""
    """The scorer to use for every run, in place of its own."""
    by_present_keys: bool = False
    language: str = ""
    without: Collection[str] = ()
    against: str = ""
    tag: str = ""


@dataclass(frozen=True)
class BoardRow:
    entrant: Entrant
    shared: Estimate
    own: Estimate
    difference: Estimate | None
    """The difference in accuracy from the reference. None for the reference itself."""


@dataclass(frozen=True)
class BoardGroup:
    """The items with one tag value or language."""

    value: str
    items: int
    accuracy: list[Estimate | None]
    """The accuracy for each row of the board. None for an entrant that has no such item."""


@dataclass(frozen=True)
class Directions:
    accuracy: dict[str, Estimate]
    disparity: dict[str, Estimate]
    imbalance: dict[str, Estimate]


@dataclass(frozen=True)
class Board:
    benchmark: Benchmark
    choices: BoardChoices
    everyone: Sequence[Entrant]
    """All entrants, in every language, including those that are left out."""
    entrants: Sequence[Entrant]
    graders: Mapping[int, Grader]
    """Each run's grader, by run id."""
    baselines: Mapping[tuple[str, str], Chosen]
    """People's choices, by protocol."""

    @cached_property
    def moves(self) -> Moves:
        entrants = [*self.ranked, *(row.entrant for row in self.variants if row.entrant.protocol != WHOLE)]
        return moves_of(self.benchmark, entrants, self.graders, self.baselines, self.choices.language)

    @cached_property
    def scores(self) -> list[ScoreBoard]:
        runs = [run for run in runs_of(self.benchmark) if run.name not in self.choices.without]
        return score_boards(runs, self.choices.language, self.choices.against, self.choices.tag)

    @cached_property
    def compared(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.protocol == WHOLE and entrant.cells]

    @cached_property
    def shared(self) -> list[Asked]:
        return shared_by(self.compared)

    @cached_property
    def noun(self) -> str:
        """Return the word for what is compared: an item, unless someone was asked one in several languages."""
        repeats = (len({item for item, _ in entrant.cells}) < len(entrant.cells) for entrant in self.compared)
        return ITEM_IN_A_LANGUAGE if any(repeats) else "item"

    @cached_property
    def changed_between(self) -> set[Asked]:
        """Items that all answered, but not with the same question and key."""
        return set(shared_by(self.compared, in_any_version=True)).difference(self.shared)

    @cached_property
    def ranked(self) -> list[Entrant]:
        return sorted(self.compared, key=lambda entrant: -(entrant.accuracy(self.shared or None).value or 0))

    @cached_property
    def reference(self) -> Entrant | None:
        named = (entrant for entrant in self.ranked if entrant.name == (self.choices.against or PEOPLE))
        return next(named, next(iter(self.ranked), None))

    @cached_property
    def rows(self) -> list[BoardRow]:
        apart, rows = Estimate.undefined("No item was answered by all."), []
        for entrant in self.ranked:
            other = None if entrant is self.reference else self.reference
            shared = entrant.accuracy(self.shared) if self.shared else apart
            difference = entrant.minus(other, self.shared) if other else None
            rows.append(BoardRow(entrant, shared, entrant.accuracy(), difference))
        unscored = (entrant for entrant in self.entrants if entrant.protocol == WHOLE and not entrant.cells)
        return rows + [BoardRow(entrant, UNSCORED, UNSCORED, None) for entrant in unscored]

    @cached_property
    def tag_parts(self) -> dict[str, list[Asked]]:
        if not self.choices.tag:
            return {}
        tags = Tag.objects.filter(item__benchmark=self.benchmark, name=self.choices.tag)
        values = dict(tags.values_list("item", "value"))
        return split(self.shared, lambda asked: values.get(asked[0], ""))

    @cached_property
    def by_tag(self) -> list[BoardGroup]:
        parts = self.tag_parts.items()
        return [BoardGroup(value, len(part), [each.accuracy(part) for each in self.ranked]) for value, part in parts]

    @cached_property
    def tag_means(self) -> list[Estimate]:
        parts = [part for value, part in self.tag_parts.items() if value]
        return [mean_of_means([each.series(part) for part in parts]) for each in self.ranked] if parts else []

    @cached_property
    def languages(self) -> list[str]:
        return sorted({code for entrant in self.everyone for code in entrant.attempts.languages_used()})

    @cached_property
    def by_language(self) -> list[BoardGroup]:
        """The accuracies in each language, on the items shared by those who answered in it."""
        parts, spoken = [], {entrant: {language for _, language in entrant.cells} for entrant in self.ranked}
        for language in sorted(set[str]().union(*spoken.values())):
            speakers = [entrant for entrant in self.ranked if language in spoken[entrant]]
            part = [asked for asked in shared_by(speakers) if asked[1] == language]
            accuracy = [each.accuracy(part) if each in speakers else None for each in self.ranked]
            parts.append(BoardGroup(language, len(part), accuracy))
        return parts

    @cached_property
    def directions(self) -> dict[Entrant, Directions]:
        of_item = directions_in(self.benchmark)
        return {entrant: directions_of(entrant, of_item) for entrant in self.ranked} if of_item else {}

    @cached_property
    def positions(self) -> dict[Entrant, Positions]:
        return {entrant: found for entrant in self.ranked if (found := entrant.positions()).chosen}

    @property
    def places(self) -> range:
        return range(max((len(found.chosen) for found in self.positions.values()), default=0))

    @cached_property
    def chance(self) -> float | None:
        return self.reference.chance(self.shared) if self.reference and self.shared else None

    @cached_property
    def variants(self) -> list[VariantRow]:
        in_any_language = [entrant for entrant in self.everyone if entrant.name not in self.choices.without]
        return variant_rows(self.entrants, in_any_language, self.choices.by_present_keys)


def board_of(actor: Actor, benchmark: Benchmark, choices: BoardChoices) -> Board:
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    if choices.scorer not in ("", *SCORERS):
        raise Refusal(f"The scorer must be one of {', '.join(SCORERS)}, not {choices.scorer!r}.", field="scorer")
    if choices.tag:
        require_tag(benchmark, choices.tag)
    baselines = baselines_of(benchmark)
    everyone = list(people_entrants(baselines, choices.by_present_keys))
    graders, option_ids = {}, OptionIds()
    # People's typed answers are in the row of their baseline.
    for run in runs_of(benchmark).filter(study=None):
        graders[run.pk] = grader = own_grader(run, graders_of(run), choices.scorer)
        everyone.append(run_entrant(run, grader, choices.by_present_keys, option_ids))
    without = [_row_name(name, everyone) for name in choices.without if name]
    choices = replace(choices, without=without, against=choices.against and _row_name(choices.against, everyone))
    entrants = [entrant for entrant in everyone if entrant.name not in choices.without]
    if language := choices.language:
        entrants = [replace(e, attempts=e.attempts.in_language(language)) for e in entrants]
        entrants = [entrant for entrant in entrants if entrant.attempts]
    board = Board(benchmark, choices, everyone, entrants, graders, baselines)
    if language and language not in board.languages:
        raise Refusal(f"Nobody answered in {language!r}. The languages are: {', '.join(board.languages) or 'none'}.")
    if choices.tag and len(board.tag_parts) > MOST_TAG_VALUES:
        raise Refusal(f"The tag {choices.tag!r} has more than {MOST_TAG_VALUES} values. Choose another.")
    return board


def _row_name(asked: str, everyone: Sequence[Entrant]) -> str:
    """Return the name of the row that is meant. The human baselines are also found by their label."""
    shown = {entrant.name: entrant.name if entrant.run else HUMANS for entrant in everyone}
    if asked in shown:
        return asked
    if asked == HUMANS and PEOPLE in shown:
        return PEOPLE
    raise Refusal(f"There is no {asked!r} on the leaderboard. It has: {', '.join(shown.values()) or 'nobody yet'}.")


def directions_in(benchmark: Benchmark) -> dict[int, str]:
    return dict(benchmark.items.exclude(direction="").values_list("pk", "direction"))


def directions_of(entrant: Entrant, of_item: Mapping[int, str]) -> Directions:
    parts = split((asked for asked in entrant.cells if asked[0] in of_item), lambda asked: of_item[asked[0]])
    series = {direction: entrant.series(part) for direction, part in parts.items()}
    return Directions(
        {direction: entrant.accuracy(parts.get(direction, ())) for direction in sorted(set(of_item.values()))},
        modalities.compared(modalities.DISPARITY, series),
        modalities.compared(modalities.IMBALANCE, series),
    )

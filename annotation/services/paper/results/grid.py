"""Work out a table of results: its rows and columns, each cell's figure, and which are the best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from annotation.domain.errors import Refusal
from annotation.domain.replies.run_variant import PLAIN
from annotation.domain.text import counted
from annotation.files.tables import Placing
from annotation.models import Benchmark, Tag
from annotation.services.db.batches import lists_by
from annotation.services.db.columns import Coded, columns_of
from annotation.services.items import browsing, selecting
from annotation.services.paper.results import choices as by
from annotation.services.paper.results.choices import Average, Dimension, TableChoices
from annotation.services.paper.results.item_parts import ItemParts, Part
from annotation.services.paper.results.measures import Entry, Measure, lined_up
from annotation.services.runs.entrants import HUMANS, WHOLE, present_versions
from annotation.services.runs.leaderboard import MOST_TAG_VALUES, Board, directions_in
from annotation.stats.arrays import coded, grouped, renumbered
from annotation.stats.estimate import ZERO_ERROR, Estimate
from annotation.stats.results.item_scores import ItemScores
from annotation.stats.results.paired_tests import LEVEL

MAX_CELLS = 10_000
MODEL, VARIANT = Dimension(by.MODEL), Dimension(by.VARIANT)


class Heading(NamedTuple):
    """One value of a dimension. It is a value that occurs, unless it is an average or the chance level."""

    value: str
    average: Average | None = None
    is_chance: bool = False


CHANCE = Heading("Chance", is_chance=True)
Place = tuple[Heading, ...]
"""A cell's row, and then its column at each level."""


class GridCell(NamedTuple):
    estimate: Estimate
    entry: Entry | None = None
    standing: Placing | None = None
    p: float | None = None
    """The corrected p-value of the test against the best."""


@dataclass(frozen=True)
class Grid:
    board: Board
    measure: Measure
    choices: TableChoices
    dimensions: Sequence[Dimension]
    entries: Sequence[Entry]
    items: ItemParts
    notes: Sequence[str]
    """What was left out, for the user and not for the caption."""
    outdated: int
    """The number of items that count in an earlier wording or with an earlier key."""

    @cached_property
    def rows(self) -> list[Heading]:
        return self._headings(self.dimensions[0])

    @cached_property
    def columns(self) -> list[Place]:
        levels = self.dimensions[1:]
        headings = list(map(self._headings, levels))
        if (size := int(np.prod([len(self.rows), *map(len, headings)]))) > MAX_CELLS:
            raise Refusal(
                f"This table would have {size:,} cells, and the limit is {MAX_CELLS:,}. "
                "Select fewer items or models, or use a tag with fewer values."
            )
        columns = list(product(*headings))
        if len(levels) == 2 and levels[1].divides_items:
            # After each outer value's own average, only the average of everything is wanted.
            columns = [(outer, inner) for outer, inner in columns if outer.average in (None, inner.average)]
        return columns

    @cached_property
    def ranked_by(self) -> Dimension | None:
        """The dimension along which the best is marked: the models or, if there is only one, its variants."""
        models = [each for each in self.entries if not each.is_people]
        return MODEL if len({each.name for each in models}) > 1 else VARIANT if len(models) > 1 else None

    @cached_property
    def cells(self) -> dict[Place, GridCell]:
        places = ((row, *column) for row in self.rows for column in self.columns)
        cells = {place: cell for place in places if (cell := self._cell(place))}
        if self.ranked_by:
            level = self.dimensions.index(self.ranked_by)
            ranked = (p for p, c in cells.items() if c.entry and not c.entry.is_people and c.estimate.value is not None)
            for rivals in lists_by((place[:level] + place[level + 1 :], place) for place in ranked).values():
                if len(rivals) > 1:
                    cells |= self._marked({place: cells[place] for place in rivals})
        return cells

    def _headings(self, dimension: Dimension) -> list[Heading]:
        if dimension == MODEL:
            has_chance = self.measure.span is None and self.items.scores.options.any()
            return [CHANCE] * bool(has_chance) + list(dict.fromkeys(Heading(each.name) for each in self.entries))
        if dimension == VARIANT:
            names = {each.variant.name for each in self.entries}
            return [Heading(name) for name in sorted(names, key=lambda name: (name != PLAIN.name, name))]
        level = [each for each in self.dimensions if each.divides_items].index(dimension)
        values = sorted({part[level] for part in self.items.parts}, key=by.natural_order)
        return [*map(Heading, values), *(Heading(each.heading, each) for each in by.AVERAGES[self.choices.average])]

    def _parts(self, place: Place) -> tuple[list[Part], Average | None]:
        """Return the parts of the items that a cell covers, and how they are averaged."""
        own = [heading for each, heading in zip(self.dimensions, place, strict=True) if each.divides_items]
        averages = {heading.average for heading in own if heading.average}
        if len(averages) != 1:
            return [] if averages else [tuple(heading.value for heading in own)], None
        [average] = averages
        # As on the leaderboard, the items that lack a tag are not one of its values.
        parts = [
            part
            for part in self.items.parts
            if all(
                (value or average == Average.MICRO) if heading.average else value == heading.value
                for heading, value in zip(own, part, strict=True)
            )
        ]
        return self.items.to_average(parts), average

    def _cell(self, place: Place) -> GridCell | None:
        chosen, (parts, average) = dict(zip(self.dimensions, place, strict=True)), self._parts(place)
        entries = [each for each in self.entries if VARIANT not in chosen or each.variant.name == chosen[VARIANT].value]
        if chosen.get(MODEL) == CHANCE:
            chance = self.items.chance(entries, parts, average)
            return GridCell(chance) if chance else None
        entry = next((each for each in entries if MODEL not in chosen or each.name == chosen[MODEL].value), None)
        estimate = self.items.estimate(entry, parts, average, self.measure.span) if entry else None
        return GridCell(estimate, entry) if estimate else None

    def _marked(self, rivals: Mapping[Place, GridCell]) -> Iterator[tuple[Place, GridCell]]:
        values = np.array([cell.estimate.value or 0 for cell in rivals.values()])
        is_best = values.max() - values < ZERO_ERROR
        entries = [cell.entry for cell in rivals.values() if cell.entry]
        # Where several share the first place, it is enough to be worse than one of them.
        tests = self.items.p_values(entries, *self._parts(next(iter(rivals))))[is_best].min(axis=0)
        for (place, cell), is_first, p in zip(rivals.items(), is_best, tests.tolist(), strict=True):
            if is_first:
                yield place, cell._replace(standing=Placing.BEST)
            else:
                yield place, cell._replace(standing=Placing.TIED if p > LEVEL else None, p=p)


def grid_of(board: Board, measure: Measure, choices: TableChoices) -> Grid:
    benchmark = board.benchmark
    has_directions = benchmark.items.exclude(direction="").exists()
    idle = [by.DIRECTION] * (not has_directions) + [by.LANGUAGE] * (len(measure.languages) < 2)
    dimensions = by.dimensions_of(choices, browsing.tag_names(benchmark), idle)
    if Dimension(by.DIRECTION) in dimensions and not has_directions:
        raise Refusal(f"No item of {benchmark.name} has a direction, such as audio-text. Divide the table by a tag.")
    entries, notes = _entries(benchmark, measure, choices, dimensions)
    scores = ItemScores.joined([each.scores for each in entries])
    options = [scores.options] * (Dimension(by.OPTION_COUNT) in dimensions)
    asked = grouped(scores.item, scores.language, scores.version, *options)[1]
    columns = [_column(benchmark, each, scores, measure) for each in dimensions if each.divides_items]
    items = ItemParts(entries, scores, columns, asked, choices.items)
    if items.left_out:
        notes.append(
            f"The table leaves out {counted(items.left_out, items.noun)} that some rows did not answer, or answered "
            "with another wording or key. To count them, leave out the incomplete run, score by the present keys, or "
            "count all the items that each model answered."
        )
    outdated = 0 if measure.board or board.choices.by_present_keys else _outdated(benchmark, items)
    if outdated:
        notes.append(
            f"The table counts {counted(outdated, 'item')} whose wording or key changed after the answers were given. "
            "For the results on the benchmark as it is today, score by the present keys."
        )
    return Grid(board, measure, choices, dimensions, entries, items, notes, outdated)


def _outdated(benchmark: Benchmark, items: ItemParts) -> int:
    present = present_versions(benchmark)
    scores = items.scores.at(items.is_counted & np.isin(items.scores.item, list(present)))
    answered = zip(scores.item.tolist(), scores.version.tolist(), strict=True)
    return len({item for item, version in answered if version not in present[item]})


def _entries(
    benchmark: Benchmark, measure: Measure, choices: TableChoices, dimensions: Sequence[Dimension]
) -> tuple[list[Entry], list[str]]:
    """Return the entries that the table shows, on the selected items, and notes that name the rest."""
    entries, notes = _chosen(measure, choices, MODEL in dimensions), []

    def leave_out(names: Sequence[str], why: str) -> None:
        notes.extend([f"These are left out, {why}: {'; '.join(dict.fromkeys(names))}."] * bool(names))

    leave_out(measure.unscored, f"since they have no {'accuracy' if measure.span is None else 'score on this scale'}")
    if choices.selection:
        selecting.require_known(benchmark, choices.selection)
        [wanted] = columns_of(selecting.selected(benchmark, choices.selection), ("pk", int))
        entries = [replace(each, scores=each.scores.at(np.isin(each.scores.item, wanted))) for each in entries]
        leave_out([e.label or e.name for e in entries if not e.scores], "since they answered no selected item")
        if not (entries := [each for each in entries if each.scores]):
            raise Refusal("Nobody has a result on the selected items. Choose other items.")
    by_option_count = Dimension(by.OPTION_COUNT) in dimensions
    if by_option_count and choices.items != by.ANSWERED:
        entries = _on_reduced_items(entries, notes)
    entries = lined_up(entries, by_variant=VARIANT in dimensions, by_option_count=by_option_count)
    if VARIANT not in dimensions and len({each.variant for each in entries}) > 1:
        named = [each for each in entries if each.name in choices.models and not each.is_people]
        whole = [each for each in entries if (each.variant.inputs, each.variant.options) == WHOLE or each in named]
        rest = [f"{each.label or each.name} ({each.variant.name})" for each in entries if each not in whole]
        if not whole:
            raise Refusal("These runs were given different inputs or options. Add variant to the rows or columns.")
        leave_out(rest, "since they had fewer inputs or options (a table by variant shows them)")
        entries = whole
    if MODEL not in dimensions:
        models = [each for each in entries if not each.is_people] or entries
        if len(names := list(dict.fromkeys(each.name for each in models))) > 1:
            raise Refusal(
                f"There are results for {', '.join(names)}, and they cannot share a cell. Add model to the rows or "
                "columns, or leave out all but one of them."
            )
        leave_out([each.label for each in entries if each not in models], "since the table is not by model")
        entries = models
    return entries, notes


def _on_reduced_items(entries: list[Entry], notes: list[str]) -> list[Entry]:
    """Keep the items that were also asked with fewer options, so that only the number of options differs."""
    reduced = [each.scores.item for each in entries if each.variant.options != PLAIN.options and not each.is_people]
    if not reduced:
        return entries
    kept = np.unique(np.concatenate(reduced))
    if others := len(np.setdiff1d(np.concatenate([each.scores.item for each in entries]), kept)):
        notes.append(
            f"The table leaves out {counted(others, 'item')} that no model was asked with fewer options. "
            "To count them, count all the items that each model answered."
        )
    entries = [replace(each, scores=each.scores.at(np.isin(each.scores.item, kept))) for each in entries]
    return [each for each in entries if each.scores]


def _chosen(measure: Measure, choices: TableChoices, with_people: bool) -> list[Entry]:
    names = {each: {each.name, each.model, *[HUMANS] * each.is_people} for each in measure.entries}
    if unknown := set(choices.models).difference(*names.values()):
        known = dict.fromkeys(HUMANS if each.is_people else each.name for each in names)
        raise Refusal(f"There are no results for {min(unknown)!r}. Choose from: {', '.join(known)}.", field="model")
    return [
        each
        for each, own in names.items()
        if not choices.models or own.intersection(choices.models) or (each.is_people and with_people)
    ]


def _column(benchmark: Benchmark, dimension: Dimension, scores: ItemScores, measure: Measure) -> Coded:
    """Return the dimension's value for each row of the scores."""
    if dimension == Dimension(by.LANGUAGE):
        return Coded(list(measure.languages), scores.language)
    if dimension == Dimension(by.OPTION_COUNT):
        counts, codes = renumbered(scores.options.astype(np.int64))
        return Coded([str(count or "") for count in counts.tolist()], codes)
    tags = Tag.objects.filter(benchmark=benchmark, name=dimension.name).values_list("item", "value")
    of_item = dict(tags) if dimension.is_tag else directions_in(benchmark)
    items, place = renumbered(scores.item)
    values, of_each = coded(of_item.get(item, "") for item in items.tolist())
    if len(values) > MOST_TAG_VALUES:
        raise Refusal(f"The tag {dimension.name!r} has more than {MOST_TAG_VALUES} values. Choose another.")

    return Coded(values, of_each[place])

"""Lay a grid of results out as a table with its caption, as a plot, and as JSON."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten
from typing import Any

import numpy as np

from annotation.domain.errors import Refusal
from annotation.domain.languages import language_name
from annotation.domain.text import counted
from annotation.files import plots
from annotation.files.figures import Drawing
from annotation.files.table_formats import SVG, TABLE_FORMATS
from annotation.files.tables import TIED_SIGN, Cell, Figure, Table
from annotation.services.items.browsing import languages_of
from annotation.services.paper.results import choices as by
from annotation.services.paper.results.choices import Average, Dimension
from annotation.services.paper.results.grid import CHANCE, MODEL, VARIANT, Grid, Heading, Place
from annotation.services.paper.tables import title_of
from annotation.services.reporting.wording import INTERVALS, figure_of, listed
from annotation.stats.results.paired_tests import LEVEL

_MOST_QUOTED, _MOST_LANGUAGES = 200, 8
_AVERAGES = {
    Average.MICRO: "In a micro average, every item has the same weight.",
    Average.MACRO: "A macro average is the unweighted mean of the cells that it covers.",
}


@dataclass(frozen=True)
class GridLayout:
    grid: Grid
    has_intervals: bool = True
    in_label: Callable[[str], str] = str
    """Makes users' text fit to publish, as by putting in pseudonyms."""

    @cached_property
    def subject(self) -> str:
        """What the figures are, such as "Accuracy"."""
        board = self.grid.measure.board
        if board is None:
            return "Accuracy"
        return f"Mean {self.in_label(board.scale.name)} score ({board.scale.low} to {board.scale.high})"

    @cached_property
    def title(self) -> str:
        grid = self.grid
        whose = "" if MODEL in grid.dimensions else f" of {self._model_label(grid.entries[0].name)}"
        return f"{self.subject}{whose} by {listed([self.in_label(each.title) for each in grid.dimensions])}"

    def table(self, name: str = "results") -> Table:
        grid, levels = self.grid, self.grid.dimensions[1:]
        rows = [row for row in grid.rows if any((row, *column) in grid.cells for column in grid.columns)]
        columns = [column for column in grid.columns if any((row, *column) in grid.cells for row in rows)]
        labels = [list(map(self.label, levels, column)) or [self.subject] for column in columns]
        body: list[list[Cell]] = [
            [self.label(grid.dimensions[0], row), *(self.figure((row, *column)) for column in columns)] for row in rows
        ]
        people = {Heading(each.name) for each in grid.entries if each.is_people and grid.dimensions[0] == MODEL}
        is_apart = [bool(row.average) or row == CHANCE or row in people for row in rows]
        outer = [
            "" if all(each.average for each in column) else own[0] for column, own in zip(columns, labels, strict=True)
        ]
        return Table(
            name,
            " ".join(self._caption()),
            [title_of(self.in_label(grid.dimensions[0].title)), *(each[-1] for each in labels)],
            body,
            outer_headings=["", *outer] if len(levels) > 1 else (),
            rules=[number for number in range(1, len(rows)) if is_apart[number] != is_apart[number - 1]],
            footer=[] if grid.dimensions[0].divides_items else ["Items (n)", *map(self._size, columns)],
        )

    def plot(self) -> Drawing | None:
        """Draw the figures with a series for each model. Return None if they are too many for one plot."""
        grid = self.grid
        level = next((grid.dimensions.index(each) for each in (MODEL, VARIANT) if each in grid.dimensions), 0)
        others = [each for number, each in enumerate(grid.dimensions) if number != level]
        points: dict[Heading, dict[Place, Figure]] = {}
        for place in grid.cells:
            if not any(each.average for each in place) and (figure := self.figure(place)) and figure.value is not None:
                points.setdefault(place[level], {})[place[:level] + place[level + 1 :]] = figure
        in_order = ((row, *column) for row in grid.rows for column in grid.columns)
        every = dict.fromkeys(place[:level] + place[level + 1 :] for place in in_order)
        places = [place for place in every if any(place in own for own in points.values())]
        if not 0 < len(points) <= plots.MAX_SERIES or len(points) * len(places) > plots.MAX_POINTS:
            return None
        series = [
            plots.PlotSeries(self.label(grid.dimensions[level], each), list(map(own.get, places)), each == CHANCE)
            for each, own in points.items()
        ]
        names = [", ".join(map(self.label, others, place)) or "All items" for place in places]
        axis, span = self.subject + " (%)" * (grid.measure.span is None), grid.measure.span
        if others == [Dimension(by.OPTION_COUNT)]:
            drawing = plots.line_plot(self.title, axis, names, series, span, "Number of options")
        else:
            drawing = plots.dot_plot(self.title, axis, names, series, span)
        drawing.add_note("Bars show 95% confidence intervals." * self.has_intervals + self._simulated_ratings())
        return drawing

    def written(self, form: str) -> str:
        """Return the table in one of its formats, or the plot as SVG."""
        if form != SVG:
            return TABLE_FORMATS[form].write(self.table())
        if (plot := self.plot()) is None:
            raise Refusal(
                f"A plot can have from 1 to {plots.MAX_POINTS} points, in at most {plots.MAX_SERIES} series. "
                "Choose other rows, columns or models."
            )
        return str(plot)

    def to_json(self) -> dict[str, Any]:
        grid = self.grid
        found: dict[str, list[dict[str, Any]]] = {"cells": [], "averages": [], "chance": []}
        for place, cell in grid.cells.items():
            average = next((each.average for each in place if each.average), None)
            said = {"row": place[0].value, "column": [each.value for each in place[1:]], **cell.estimate.to_json()}
            said |= {"standing": cell.standing, "p": cell.p} | ({"average": average} if average else {})
            found["chance" if CHANCE in place else "averages" if average else "cells"].append(said)
        names = [each.name for each in grid.dimensions]
        return {"score": grid.measure.name, "rows": names[0], "columns": names[1:], **found, "notes": list(grid.notes)}

    def label(self, dimension: Dimension, heading: Heading) -> str:
        if heading.average or heading.is_chance:
            return heading.value
        if dimension == MODEL:
            return self._model_label(heading.value)
        if dimension == Dimension(by.LANGUAGE):
            return language_name(heading.value)
        return self.in_label(heading.value) or ("Open-ended" if dimension == Dimension(by.OPTION_COUNT) else "(none)")

    def figure(self, place: Place) -> Figure | None:
        if (cell := self.grid.cells.get(place)) is None:
            return None
        figure = figure_of(cell.estimate, self.grid.measure.span is None)._replace(standing=cell.standing)
        if self.has_intervals or figure.value is None:
            return figure
        return figure._replace(low=None, high=None, reason="")

    def _size(self, column: Place) -> int | None:
        """Return the n of the models' figures in a column, or None if they differ."""
        found = (self.grid.cells.get((row, *column)) for row in self.grid.rows)
        cells = [(cell.entry.is_people, cell.estimate.n) for cell in found if cell and cell.entry and cell.estimate.n]
        sizes = {n for is_people, n in cells if not is_people} or {n for _, n in cells}
        return sizes.pop() if len(sizes) == 1 else None

    def _model_label(self, name: str) -> str:
        own = [each for each in self.grid.entries if each.name == name]
        simulated = [each.is_simulated for each in own]
        remarks = ["simulated" if all(simulated) else "partly simulated"] * any(simulated)
        if own[0].is_people:
            label, remarks = own[0].label, remarks * (not own[0].is_simulated)
        else:
            label = self.in_label(name)
        if VARIANT not in self.grid.dimensions and not own[0].variant.is_plain:
            remarks.insert(0, own[0].variant.name[0].lower() + own[0].variant.name[1:])
        return f"{label} ({', '.join(remarks)})" if remarks else label

    def _caption(self) -> Iterator[str]:
        grid, items = self.grid, self.grid.items
        chosen = shorten(self.in_label(grid.choices.selection.in_words()), _MOST_QUOTED, placeholder="…")
        covered = counted(items.counted, items.noun) + self._languages()
        yield f"{self.title}, on {covered}{f' ({chosen})' * bool(chosen)}."
        if grid.choices.items == by.ANSWERED and len(grid.entries) > 1:
            yield "Each figure is on all the items that were answered, so two figures may be on different items."
        elif items.left_out:
            yield f"This leaves out {items.left_out:,} that not every row answered with the same wording and key."
        if 0 < items.by_people < items.counted:
            yield f"Humans answered {items.by_people:,} of the {items.counted:,}."
        if items.by_people_alone:
            yield f"Only humans answered {items.by_people_alone:,} more, and no comparison with a model counts those."
        yield from self._scoring()
        yield from [INTERVALS] * self.has_intervals
        averages = {heading.average for place in grid.cells for heading in place}
        yield from (text for kind, text in _AVERAGES.items() if kind in averages)
        if Average.MACRO in averages and (unnamed := self._unnamed()):
            yield f"It leaves out “{unnamed}”."
        if grid.ranked_by and any(cell.standing for cell in grid.cells.values()):
            noun = grid.ranked_by.name
            yield (
                f"The best {noun} is in bold. {TIED_SIGN} marks those that a paired permutation test cannot tell from "
                f"it (p > {LEVEL}, with Holm's correction for all pairs of {noun}s on those items)."
            )

    def _languages(self) -> str:
        """Name the languages in which the items were asked, unless the headings do, or there is just the one."""
        grid, items = self.grid, self.grid.items
        codes = [grid.measure.languages[code] for code in np.unique(items.scores.language[items.is_counted]).tolist()]
        known = {*grid.board.languages, *grid.measure.languages, *languages_of(grid.board.benchmark)}
        if not codes or len(known) < 2 or Dimension(by.LANGUAGE) in grid.dimensions:
            return ""
        names = sorted(map(language_name, codes))
        return f" in {listed(names)}" if len(names) <= _MOST_LANGUAGES else f" in {len(names)} languages"

    def _unnamed(self) -> str:
        """Return the heading of the items that have no value, such as those that lack the tag, if there are any."""
        dividing = [each for each in self.grid.dimensions if each.divides_items]
        pairs = (pair for part in self.grid.items.parts for pair in zip(dividing, part, strict=True))
        return next((self.label(dimension, Heading(value)) for dimension, value in pairs if not value), "")

    def _scoring(self) -> Iterator[str]:
        grid, board = self.grid, self.grid.measure.board
        if board:
            yield f"Scores were given by {'people' if board.study else self.in_label(board.judge)}."
            yield f"Replies without a score are left out.{self._simulated_ratings()}"
            return
        for is_people, lead in ((False, "Scoring: "), (True, "")):
            own = (each for entry in grid.entries if entry.is_people == is_people for each in entry.scorers)
            if scorers := "; ".join(dict.fromkeys(each.strip(". ") for each in own if each)):
                yield f"{lead}{shorten(self.in_label(scorers), _MOST_QUOTED, placeholder='…')}."
        if grid.board.choices.by_present_keys:
            yield "Answers are scored by the present keys, without dropped and reworded items."
        else:
            if grid.outdated:
                yield f"The figures include {counted(grid.outdated, 'item')} with an earlier wording or key."
            dropped = grid.board.benchmark.items.filter(is_dropped=True).values_list("pk", flat=True)
            if number := len(np.intersect1d(grid.items.scores.item[grid.items.is_counted], list(dropped))):
                yield f"The figures include {counted(number, 'item')} that the benchmark has since dropped."

    def _simulated_ratings(self) -> str:
        board = self.grid.measure.board
        return " Some or all of the ratings are simulated." * bool(board and board.is_simulated)

"""The tables and figures that a paper needs of a whole benchmark: its statistics, its flow chart and its results."""

from collections.abc import Iterator
from dataclasses import replace

from annotation.domain.errors import Refusal
from annotation.domain.progress import Progress
from annotation.domain.selection import ALL_ITEMS, Selection
from annotation.domain.splits import SPLIT
from annotation.files.tables import Table
from annotation.models import Benchmark, Status
from annotation.services.accounts.access import Actor
from annotation.services.items import browsing
from annotation.services.paper.file_names import slugs
from annotation.services.paper.item_flow import flow_of
from annotation.services.paper.item_statistics import statistics_of
from annotation.services.paper.results import choices as by
from annotation.services.paper.results.choices import TableChoices
from annotation.services.paper.results.grid import grid_of
from annotation.services.paper.results.layout import GridLayout
from annotation.services.paper.results.measures import Measure, measures_of
from annotation.services.reporting.naming import Naming
from annotation.services.runs.leaderboard import Board, BoardChoices, board_of

BenchmarkFile = Table | tuple[str, str]
"""A table, or a file's path and text."""


def benchmark_files(actor: Actor, benchmark: Benchmark, naming: Naming, progress: Progress) -> Iterator[BenchmarkFile]:
    progress("Describing the items", 0, 0)
    names = list(browsing.breakdown_tags(benchmark))
    tags = dict(zip(names, slugs(list(map(naming.in_label, names)), "tag"), strict=True))
    described, flow = statistics_of(actor, benchmark), flow_of(actor, benchmark)
    yield described.table(in_label=naming.in_label)
    for tag, slug in tags.items():
        if tag != SPLIT:
            yield described.table(tag, f"statistics-by-{slug}", naming.in_label)
    yield flow.table()
    yield "figures/item-flow.svg", str(flow.chart())
    progress("Scoring models and humans", 0, 0)
    board = board_of(actor, benchmark, BoardChoices())
    measures = list(measures_of(board))
    for measure, stem in zip(measures, slugs([_stem(each, naming) for each in measures], "scores"), strict=True):
        wanted = _divisions(board, measure, tags)
        for done, (suffix, columns) in enumerate(wanted.items()):
            progress("Making tables of results", done, len(wanted))
            yield from _results(board, measure, stem + suffix, columns, naming)
    if flow.validated and measures:
        board = board_of(actor, benchmark, BoardChoices(by_present_keys=True))
        if (first := next(measures_of(board), None)) and first.span is None:
            validated = Selection(statuses=(Status.VALIDATED.value,))
            columns = [by.TAG_PREFIX + main] if (main := _main_tag(benchmark, tags)) else []
            yield from _results(board, first, "results-on-validated-items", columns, naming, validated)


def _stem(measure: Measure, naming: Naming) -> str:
    if measure.board is None:
        return "results"
    source = naming.of_study(measure.study) if measure.study else naming.in_label(measure.board.judge)
    return f"scores-{naming.in_label(measure.board.scale.name)}-{source}"


def _divisions(board: Board, measure: Measure, tags: dict[str, str]) -> dict[str, list[str]]:
    """Return the columns of each table that has something to show, by the end of its file's name."""
    option_counts = {count for each in measure.entries for count in set(each.scores.options.tolist())}
    is_useful = {
        by.LANGUAGE: len(measure.languages) > 1,
        by.DIRECTION: board.benchmark.items.exclude(direction="").exists(),
        by.VARIANT: len({each.variant for each in measure.entries}) > 1,
        by.OPTION_COUNT: len(option_counts) > 1,
    }
    wanted: dict[str, list[str]] = {"": [], **{f"-by-{name}": [name] for name, holds in is_useful.items() if holds}}
    for tag, slug in tags.items():
        wanted[f"-by-{slug}" + "-tag" * (f"-by-{slug}" in wanted)] = [by.TAG_PREFIX + tag]
    if main := _main_tag(board.benchmark, tags):
        for name in (by.LANGUAGE, by.DIRECTION):
            if is_useful[name]:
                wanted[f"-by-{name}-and-{tags[main]}"] = [name, by.TAG_PREFIX + main]
    return wanted


def _main_tag(benchmark: Benchmark, tags: dict[str, str]) -> str:
    return browsing.default_tag(browsing.breakdown_tags(benchmark), "") or next(iter(tags), "")


def _results(
    board: Board, measure: Measure, name: str, columns: list[str], naming: Naming, selection: Selection = ALL_ITEMS
) -> Iterator[BenchmarkFile]:
    choices = TableChoices(columns=columns, selection=selection, average="both" if len(columns) < 2 else "micro")
    try:
        grid = grid_of(board, measure, choices)
        if not grid.items.counted:
            grid = grid_of(board, measure, replace(choices, items=by.ANSWERED))
        layout = GridLayout(grid, in_label=naming.in_label)
        table, plot = layout.table(name), layout.plot()
    except Refusal as refusal:
        yield f"tables/{name}.txt", f"This table could not be made. {naming.in_label(str(refusal))}\n"
        return
    yield table
    if plot:
        yield f"figures/{name}.svg", str(plot)

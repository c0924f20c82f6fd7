"""The pages that make a table of results, and a benchmark's statistics with its flow chart."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from annotation.domain.errors import Refusal
from annotation.domain.replies.scorers import SCORERS
from annotation.files.table_formats import SVG, TABLE_FORMATS
from annotation.files.tables import Figure, Table
from annotation.http.actors import actor_of
from annotation.http.downloads import attachment_headers
from annotation.http.remedies import for_a_page
from annotation.http.selections import query_pairs
from annotation.models import Benchmark, Role
from annotation.services.accounts.access import benchmark_for
from annotation.services.items import browsing
from annotation.services.paper.item_flow import flow_of
from annotation.services.paper.item_statistics import require_usable_tag, statistics_of
from annotation.services.paper.results import choices as by
from annotation.services.paper.results.grid import grid_of
from annotation.services.paper.results.layout import GridLayout
from annotation.services.paper.results.measures import measure_named, measures_of
from annotation.web.common.deferred_reports import reads_every_answer
from annotation.web.common.pages import benchmark_page
from annotation.web.common.selections import page_selection
from annotation.web.runs.leaderboard import board_in


@require_safe
@reads_every_answer(benchmark_for, Role.ADJUDICATOR, "paper/results.html", "models")
def results_page(request: HttpRequest, benchmark: Benchmark) -> HttpResponse:
    query, context = request.GET, _selected(request, benchmark)
    board = board_in(request, benchmark, by_present_keys=by.needs_present_keys(context["chosen"].selection))
    tags, measures = browsing.breakdown_tags(benchmark), list(measures_of(board))
    has_directions = benchmark.items.exclude(direction="").exists()
    usual = by.DIRECTION if has_directions else by.TAG_PREFIX + browsing.default_tag(tags, "")
    choices = by.TableChoices(
        rows=query.get("rows", by.MODEL),
        columns=[name for name in query.getlist("columns", [usual]) if name not in ("", by.TAG_PREFIX)],
        selection=context["chosen"].selection,
        average=query.get("average", "micro"),
        items=query.get("items", by.SAME_FOR_MODELS),
    )
    try:
        grid = grid_of(board, measure_named(measures, query.get("score", "")), choices)
        layout = GridLayout(grid, has_intervals=query.get("intervals") != "no")
        if "as" in query:
            return _download(request, f"{benchmark.name}-results", layout.written)
        context |= {"shown": _shown(layout.table()), "plot": layout.plot(), "notes": grid.notes}
    except Refusal as refusal:
        if "as" in query:
            raise
        context["problem"] = for_a_page(str(refusal))
    ways = {name: title.capitalize() for name, title in by.TITLES.items() if name != by.DIRECTION or has_directions}
    context |= {
        "board": board,
        "choices": choices,
        "levels": dict(zip(("Columns", "Divide each column by"), [*choices.columns, "", ""], strict=False)),
        "ways": ways | {by.TAG_PREFIX + tag: f"Tag: {tag}" for tag in tags},
        "measures": measures,
        "item_rules": by.ITEM_RULES,
        "scorers": SCORERS,
        "labels": sorted({entrant.name: entrant.label for entrant in reversed(board.everyone)}.items()),
    }
    return benchmark_page(request, "paper/results.html", benchmark, "models", **context)


@require_safe
def statistics_page(request: HttpRequest, name: str) -> HttpResponse:
    actor, tag = actor_of(request), request.GET.get("by", "")
    benchmark = benchmark_for(actor, name, Role.ADJUDICATOR)
    require_usable_tag(benchmark, tag)
    context = _selected(request, benchmark)
    selection = context["chosen"].selection
    if "as" not in request.GET and not context["chosen"].items.exists():
        return benchmark_page(request, "paper/statistics.html", benchmark, "items", **context)
    if request.GET.get("as") == SVG:
        return _download(request, f"{name}-item-flow", lambda _: str(flow_of(actor, benchmark, selection).chart()))
    table = statistics_of(actor, benchmark, selection).table(tag)
    if "as" in request.GET:
        return _download(request, f"{name}-statistics", lambda form: TABLE_FORMATS[form].write(table))
    flow = flow_of(actor, benchmark, selection)
    context |= {"shown": _shown(table), "plot": flow.chart(), "by": tag, "tags": browsing.breakdown_tags(benchmark)}
    return benchmark_page(request, "paper/statistics.html", benchmark, "items", **context)


def _selected(request: HttpRequest, benchmark: Benchmark) -> dict[str, Any]:
    chosen = page_selection(request, benchmark)
    return {"chosen": chosen, "selection_fields": query_pairs(request, chosen.selection), "formats": TABLE_FORMATS}


def _shown(table: Table) -> dict[str, Any]:
    """Prepare a table for paper/table.html."""
    rows = [[(cell if isinstance(cell, Figure) else None, table.shown(cell)) for cell in row] for row in table.rows]
    groups = [(heading, len(list(same))) for heading, same in groupby(table.outer_headings)]
    return {"caption": table.full_caption, "groups": groups, "headings": table.headings, "rows": rows}


def _download(request: HttpRequest, stem: str, write: Callable[[str], str]) -> HttpResponse:
    name = request.GET["as"]
    if name not in (SVG, *TABLE_FORMATS):
        raise Refusal(f"The format must be one of {', '.join(TABLE_FORMATS)} and {SVG}, not {name!r}.")
    suffix, content_type = (SVG, "image/svg+xml") if name == SVG else TABLE_FORMATS[name][1:3]
    return HttpResponse(write(name), f"{content_type}; charset=utf-8", headers=attachment_headers(f"{stem}.{suffix}"))

"""The pages for the leaderboard of people and models, and for the keys that their answers put in doubt."""

import math
from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from annotation.domain.errors import Refusal
from annotation.domain.progress import Progress
from annotation.domain.replies.scorers import SCORERS
from annotation.domain.text import counted
from annotation.http.actors import actor_of
from annotation.http.long_requests import progress_of, use_a_job_if_long
from annotation.models import Benchmark, Item, Role, Study
from annotation.services.accounts.access import Actor, benchmark_for
from annotation.services.items import browsing
from annotation.services.reporting import workload
from annotation.services.reporting.settled_reads import has_long_work_due
from annotation.services.runs import suspects
from annotation.services.runs.leaderboard import MOST_TAG_VALUES, Board, BoardChoices, board_of
from annotation.web.common.deferred_reports import one_at_a_time, reads_every_answer
from annotation.web.common.pages import benchmark_page, page_of
from annotation.web.runs.forms import ReviewForm

_SECONDS_PER_SEAT = 200e-6


@require_safe
@reads_every_answer(benchmark_for, Role.ADJUDICATOR, "runs/board.html", "models")
def board_page(request: HttpRequest, benchmark: Benchmark) -> HttpResponse:
    board = board_in(request, benchmark)
    tags = [tag for tag, values in browsing.tag_names(board.benchmark).items() if values <= MOST_TAG_VALUES]
    labels = {entrant.name: entrant.label for entrant in reversed(board.everyone)}
    context = {"board": board, "tags": tags, "labels": sorted(labels.items()), "scorers": SCORERS}
    return benchmark_page(request, "runs/board.html", board.benchmark, "models", **context)


@require_safe
@reads_every_answer(benchmark_for, Role.ADJUDICATOR, "runs/shared_items.html", "models")
def shared_items(request: HttpRequest, benchmark: Benchmark) -> HttpResponse:
    board, value = board_in(request, benchmark), request.GET.get("value")
    asked = board.shared if value is None else board.tag_parts.get(value, [])
    if "changed" in request.GET:
        asked = list(board.changed_between)
    page = page_of(request, sorted(asked))
    items = Item.objects.select_related("revision").in_bulk([item for item, _ in page])
    rows = [(items[each[0]], each[1], [entrant.cells[each] for entrant in board.ranked]) for each in page]
    context = {"board": board, "page": page, "rows": rows, "value": value}
    return benchmark_page(request, "runs/shared_items.html", board.benchmark, "models", **context)


@require_safe
@reads_every_answer(benchmark_for, Role.ADJUDICATOR, "runs/suspects.html", "models")
def suspects_page(request: HttpRequest, benchmark: Benchmark) -> HttpResponse:
    found = suspects.suspects_of(actor_of(request), benchmark)
    page, doubted = page_of(request, found), len(found.doubted)
    items = Item.objects.with_status().filter(pk__in=[suspect.item for suspect in page])
    return benchmark_page(
        request,
        "runs/suspects.html",
        benchmark,
        "models",
        page=page,
        doubted=doubted,
        statuses=dict(items.values_list("pk", "status")),
        form=ReviewForm(initial={"top": min(doubted, suspects.USUAL_TOP)}),
    )


@require_POST
def review_suspects(request: HttpRequest, name: str) -> HttpResponse:
    return start_review(request, name, suspects.review_top)


def start_review(
    request: HttpRequest, name: str, review: Callable[[Actor, Benchmark, int, str, int, Progress], Study]
) -> HttpResponse:
    """Make a review of the first items of a ranked list, as its form asks, and go to the new study."""
    actor = actor_of(request)
    benchmark, form = benchmark_for(actor, name, Role.OWNER), ReviewForm(request.POST)
    if not form.is_valid():
        raise Refusal("Say how many items to review, and by how many reviewers each.")

    top, answers = form.cleaned_data["top"], form.cleaned_data["answers"]
    seconds = workload.seconds_to_report(benchmark) + min(top, benchmark.items.count()) * answers * _SECONDS_PER_SEAT
    use_a_job_if_long(request, benchmark, "Making the review", math.inf if has_long_work_due(benchmark) else seconds)

    def reply() -> HttpResponse:
        study = review(actor, benchmark, top, "", answers, progress_of(request))
        messages.success(request, f"This study reviews {counted(study.units.count(), 'item')}. Invite its reviewers.")
        return redirect("study", study.name)

    return one_at_a_time(request, benchmark, reply)


def board_in(request: HttpRequest, benchmark: Benchmark, *, by_present_keys: bool = False) -> Board:
    actor, query = actor_of(request), request.GET
    choices = BoardChoices(
        scorer=query.get("scorer", ""),
        by_present_keys=by_present_keys or query.get("keys") == "present",
        language=query.get("language", ""),
        without=query.getlist("without"),
        against=query.get("against", ""),
        tag=query.get("by", ""),
    )
    return board_of(actor, benchmark, choices)

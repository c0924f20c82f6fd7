"""The page that tells whether a benchmark needs its audio, and the score on its overview."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from annotation.http import long_requests
from annotation.http.actors import actor_of
from annotation.models import Benchmark, Item, Role
from annotation.services.accounts.access import benchmark_for
from annotation.services.reporting import workload
from annotation.services.reporting.settled_reads import has_long_work_due
from annotation.services.runs import guessable
from annotation.services.runs.no_audio import no_audio_scores, was_asked_without_audio
from annotation.services.runs.suspects import USUAL_TOP
from annotation.web.common.deferred_reports import one_at_a_time, reads_every_answer
from annotation.web.common.pages import benchmark_page, page_of
from annotation.web.runs.forms import ReviewForm
from annotation.web.runs.leaderboard import start_review

_CARD = "runs/no_audio_score.html"


@require_safe
@reads_every_answer(benchmark_for, Role.ADJUDICATOR, "runs/guessable.html", "models")
def guessable_page(request: HttpRequest, benchmark: Benchmark) -> HttpResponse:
    found = guessable.guessable_in(actor_of(request), benchmark)
    page = page_of(request, found.items)
    items = Item.objects.with_status().select_related("revision").in_bulk([each.item for each in page])
    return benchmark_page(
        request,
        "runs/guessable.html",
        benchmark,
        "models",
        scores=no_audio_scores(actor_of(request), benchmark),
        found=found,
        page=page,
        rows=[(each, items[each.item]) for each in page],
        form=ReviewForm(initial={"top": found.above_chance or min(len(found.items), USUAL_TOP)}),
    )


@require_POST
def review_guessable(request: HttpRequest, name: str) -> HttpResponse:
    return start_review(request, name, guessable.review_guessable)


@require_safe
def score_card(request: HttpRequest, name: str) -> HttpResponse:
    """Render the overview's score, which a large benchmark's overview fetches after it has opened."""
    benchmark = benchmark_for(actor_of(request), name, Role.ADJUDICATOR)
    if _is_too_long(benchmark):
        return render(request, _CARD, {"benchmark": benchmark, "no_audio_is_long": True})
    return one_at_a_time(request, benchmark, lambda: render(request, _CARD, _score(request, benchmark)))


def overview_context(request: HttpRequest, benchmark: Benchmark) -> dict[str, Any]:
    if not was_asked_without_audio(benchmark):
        return {}
    if workload.is_large(benchmark) or _is_too_long(benchmark):
        return {"no_audio_is_pending": True}
    return {"no_audio": _score(request, benchmark)["no_audio"]}


def _is_too_long(benchmark: Benchmark) -> bool:
    """Tell whether the score would need a job, which would take the reader away from the overview."""
    return has_long_work_due(benchmark) or workload.seconds_to_report(benchmark) > long_requests.MAX_SECONDS


def _score(request: HttpRequest, benchmark: Benchmark) -> dict[str, Any]:
    return {"benchmark": benchmark, "no_audio": next(iter(no_audio_scores(actor_of(request), benchmark)), None)}

"""The page that computes the agreement among uploaded ratings, as `earmark agreement` does."""

from contextlib import nullcontext
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.http.actors import actor_of
from annotation.http.long_requests import use_a_job_if_long
from annotation.services.accounts.access import require_admin
from annotation.services.jobs import uploads
from annotation.services.reporting import outside_ratings
from annotation.web.agreement.forms import RatingsForm
from annotation.web.common.pages import form_status, refusals_into

_SECONDS_PER_BYTE = 5e-6


def ratings_page(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    require_admin(actor)
    form = RatingsForm(request.POST or None, request.FILES or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        ratings, judge = form.cleaned_data["ratings"], form.cleaned_data["judge"]
        size = sum(file.size for file in (ratings, judge) if file)
        use_a_job_if_long(request, None, "Computing the agreement", size * _SECONDS_PER_BYTE)
        with (
            refusals_into(form),
            uploads.saved(ratings) as path,
            uploads.saved(judge) if judge else nullcontext() as other,
        ):
            context["result"] = outside_ratings.analyse(actor, path, form.reading(), other)
    return render(request, "agreement/outside.html", context, status=form_status(form))

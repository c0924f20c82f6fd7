"""The page that shows how each of a study's annotators works, and who needs attention."""

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_of
from annotation.models import Role, Study
from annotation.services.accounts.access import study_for
from annotation.services.reporting import reports
from annotation.services.reporting.reports import AnnotatorRow
from annotation.stats import agreement
from annotation.stats.estimate import Estimate
from annotation.web.common.deferred_reports import reads_every_answer
from annotation.web.common.pages import page_of, study_frame

_LAST = float("inf")


def _value(estimate: Estimate | None) -> float:
    return _LAST if estimate is None or estimate.value is None else estimate.value


def _rank(row: AnnotatorRow, column: str) -> float:
    """Return a row's sort key for a column, so that what needs attention comes first."""
    match column:
        case "name":
            return 0
        case "answers":
            return -row.answers
        case "time":
            return _LAST if row.median_seconds is None else row.median_seconds
        case "heard":
            return _value(row.quality.heard)
        case "accuracy":
            return _value(row.figures.get("accuracy"))
        case "gold":
            return _value(row.quality.gold)
        case "without":
            return -(row.quality.study_without.value or 0)
    return _value(row.quality.with_the_others)


@require_safe
@reads_every_answer(study_for, Role.ADJUDICATOR, "agreement/annotators.html", section="annotators")
def annotators_page(request: HttpRequest, study: Study) -> HttpResponse:
    report, column = reports.report_on(actor_of(request), study), request.GET.get("sort", "agreement")
    rows = [row for row in report.annotators if not row.quality.enrolment.excluded_at]
    return study_frame(
        request,
        "agreement/annotators.html",
        study,
        section="annotators",
        report=report,
        ratings=report.ratings,
        found=agreement.of_ballots(report.ratings.main),
        page=page_of(request, sorted(rows, key=lambda row: _rank(row, column))),
        sort=column,
        included=rows,
        excluded=[row for row in report.annotators if row.quality.enrolment.excluded_at],
        has_gold=any(row.quality.gold.n for row in rows),
        has_accuracy=any(_value(row.figures.get("accuracy")) != _LAST for row in rows),
        has_listening=not np.isnan(report.ratings.answers.heard).all(),
        has_choices=(report.ratings.efforts.position >= 0).any(),
    )

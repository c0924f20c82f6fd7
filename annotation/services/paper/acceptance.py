"""What the methods paragraph says of how items were accepted."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q

from annotation.domain.text import counted
from annotation.models import Acceptance, Assignment
from annotation.services.reporting.reports import Report


def sentences(report: Report) -> Iterator[str]:
    """Yield the sentences on acceptance, if answers did accept something: some studies only measure."""
    study = report.study
    if study.answers_wanted > 1 and Acceptance.objects.filter(unit__study=study).exists():
        yield f"Acceptance without adjudication required {study.kind.acceptance_needs}."
    # So put, it starts from the few edits and not from the study's many seats.
    edits = Assignment.objects.filter(Q(applied__gt=0) | Q(applied_translation__gt=0))
    if applied := edits.filter(Exists(study.seats.filter(assignment=OuterRef("pk"), answer__isnull=False))).count():
        yield f"Edits by an item's only reviewer were applied without adjudication ({counted(applied, 'edit')})."

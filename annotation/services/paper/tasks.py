"""What the methods paragraph says that people did, in each kind of study."""

from collections.abc import Iterator

from django.db.models import Q

from annotation.models import Acceptance, Hold
from annotation.services.paper.wording import were
from annotation.services.reporting.reports import Report

_TASKS = {
    "baseline": "Annotators chose one option, and saw neither the key nor each other's answers.",
    "item-review": "Reviewers answered each item, were then shown its key, and accepted, edited or rejected the item.",
    "translation": (
        "Reviewers read each translation beside its source, accepted, edited or rejected it, "
        "and could mark errors by MQM category and severity."
    ),
    "image": "Reviewers saw each image under its option's text, and accepted, marked or replaced it.",
    "judge-audit": (
        "Annotators saw the question, the key and the model's reply, but not the judge's verdict, "
        "and marked the reply as correct, incorrect or undecidable."
    ),
}
_SCORED = {"item-review": "before the key was shown", "image": "in matching images to their options"}


def task(report: Report) -> str:
    kind = report.study.kind
    return _TASKS.get(kind.name, kind.summary)


def accuracy_title(report: Report) -> str:
    return f"Accuracy {_SCORED.get(report.study.kind_name, 'against the key')}"


def acceptance(report: Report) -> Iterator[str]:
    """Only where answers did accept something: some studies only measure."""
    study = report.study
    if study.answers_wanted > 1 and Acceptance.objects.filter(unit__study=study).exists():
        rule = "more than half of the answers to be the key" if study.kind.is_blind else "every reviewer to accept"
        yield f"Acceptance without adjudication needed {rule}."
    edits = Hold.objects.filter(Q(applied__isnull=False) | Q(applied_translation__isnull=False))
    if applied := edits.filter(seat__study=study, seat__answer__isnull=False).count():
        yield f"Coming from a sole reviewer, {were(applied, 'edit')} applied without adjudication."

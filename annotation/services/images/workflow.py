"""The database side of an image review."""

from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from annotation.domain.errors import Refusal
from annotation.domain.item import Content
from annotation.kinds.base import MET_BEFORE, View
from annotation.models import Assignment, Benchmark, Item, Study
from annotation.services.accounts.access import Actor
from annotation.services.items.revisions import add_revision
from annotation.services.studies.workflows import Workflow


class ImageWorkflow(Workflow):
    def candidates(self, benchmark: Benchmark, items: QuerySet[Item]) -> QuerySet[Item]:
        if not (items := items.exclude(revision__illustrations_hash="")).exists():
            raise Refusal("There are no images to review: no option has both a text and an image.")
        return items

    def askable_items(self, items: QuerySet[Item]) -> QuerySet[Item]:
        return super().askable_items(items.exclude(revision__illustrations_hash=""))

    def view(self, study: Study, assignment: Assignment) -> View:
        view = super().view(study, assignment)
        if view.earlier is None:
            return view
        sent_back = assignment.unit.item.sent_back.filter(covers=assignment.revision.illustrations_hash)
        return replace(view, sent_back=set(sent_back.values_list("spot", flat=True)))

    def facts_to_lock(self, assignment: Assignment) -> dict[str, Any]:
        theirs = Assignment.every.filter(enrolment__person=assignment.enrolment.person_id, shown_at__isnull=False)
        has_met = theirs.filter(unit__item=assignment.unit.item_id).exclude(pk=assignment.pk).exists()
        return {MET_BEFORE: True} if has_met else {}

    def apply_edit(self, actor: Actor, item: Item, content: Content, reason: str) -> None:
        add_revision(actor, item, content, reason, in_image_review=True)

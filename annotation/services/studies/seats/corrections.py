"""End the disputes that a correction of their item has answered, and record why."""

from collections import defaultdict

from django.db.models import QuerySet

from annotation.domain.facets import QUESTION
from annotation.models import Answer, Decision, Dispute
from annotation.services.accounts import log
from annotation.services.accounts.access import author_of
from annotation.services.db.rows import update_numbers


def end_disputes(disputes: QuerySet[Dispute]) -> None:
    """End those of these disputes about questions that are open, in the name of whoever last changed each item."""
    related = ("item__benchmark", "item__revision__by_admin", "item__revision__by_person")
    ended = list(disputes.filter(decision=None).select_related(*related).order_by("pk"))
    if not ended:
        return
    ruled = {"ruling": Decision.Ruling.CORRECTED, "last_answer": Answer.every.latest("pk").pk, **QUESTION.fields}
    decisions = {
        item.pk: Decision(
            item=item,
            revision=item.current,
            reason=item.current.reason,
            by_admin=item.current.by_admin,
            by_person=item.current.by_person,
            **ruled,
        )
        for item in (dispute.item for dispute in ended)
    }
    alike = defaultdict(list)
    for decision in Decision.objects.bulk_create(decisions.values()):
        alike[decision.by_admin_id, decision.by_person_id, decision.reason].append(decision)
    update_numbers(Dispute, ("decision",), [(decisions[dispute.item_id].pk, dispute.pk) for dispute in ended])
    for together in alike.values():
        log.record_decisions(author_of(together[0]), together)

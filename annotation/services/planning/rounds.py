"""A new translation or image goes back to the studies that reviewed the old one. Callers hold the benchmark's lock."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Exists, Max, OuterRef

from annotation.domain.facets import Facet
from annotation.kinds import kinds_reviewing
from annotation.models import Acceptance, Answer, Decision, Dispute, Hold, Item, Study, Unit
from annotation.services import log
from annotation.services.access import Actor
from annotation.services.planning.units import sync_study


def return_to_review(actor: Actor, items: Sequence[Item], facet: Facet, reason: str) -> None:
    """For one batch. The old unit keeps its answers, and a new one joins the end of the queue."""
    if not items:
        return
    _end_disputes(actor, items, facet, reason)
    shown = Hold.objects.filter(unit=OuterRef("pk"), shown_at__isnull=False)
    reviews = Unit.objects.filter(item__in=items, study__kind_name__in=kinds_reviewing(facet.aspect))
    reviews = reviews.filter(language=facet.language) if facet.language else reviews
    by_study: dict[Study, list[Unit]] = defaultdict(list)
    for unit in reviews.filter(Exists(shown), is_superseded=False).select_related("study", "item").order_by("position"):
        by_study[unit.study].append(unit)
    for study, units in by_study.items():
        last = study.units.aggregate(last=Max("position"))["last"]
        seen = Hold.objects.filter(unit__in=units, shown_at__isnull=False).order_by("shown_at")
        earlier = {
            unit: applied or revision for unit, revision, applied in seen.values_list("unit", "revision", "applied")
        }
        Unit.objects.filter(pk__in=[unit.pk for unit in units]).update(is_superseded=True)
        Unit.objects.bulk_create(
            Unit(
                study=study,
                item=unit.item,
                language=unit.language,
                is_translated=unit.is_translated,
                position=position,
                round=unit.round + 1,
                opening_id=unit.item.revision_id,
                earlier_id=earlier[unit.pk],
            )
            for position, unit in enumerate(units, last + 1)
        )
        sync_study(study, [unit.item_id for unit in units])


def _end_disputes(actor: Actor, items: Sequence[Item], facet: Facet, reason: str) -> None:
    """What was disputed is gone. Should it come back, no older acceptance may carry it past the objection."""
    disputes = Dispute.objects.filter(item__in=items, decision=None, **facet.fields)
    disputed = set(disputes.values_list("item", flat=True))
    if not disputed:
        return
    Acceptance.objects.filter(item__in=disputed, **facet.fields).delete()
    ruled = {"ruling": Decision.Ruling.REPLACED, "reason": reason, "last_answer": Answer.objects.latest("pk").pk}
    ruled |= facet.fields | actor.signature(items[0].benchmark_id)
    for item in (item for item in items if item.pk in disputed):
        decision = Decision.objects.create(item=item, revision=item.current, **ruled)
        disputes.filter(item=item).update(decision=decision)
        log.record_decisions(actor, [decision])

"""A new translation or image goes back to the studies that reviewed the old one."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Max, OuterRef, Subquery
from django.db.models.functions import Coalesce

from annotation.domain.facets import Facet
from annotation.kinds import kinds_reviewing
from annotation.models import Acceptance, Answer, Assignment, Decision, Dispute, Study, Unit
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor
from annotation.services.db.batches import batches
from annotation.services.db.locks import require_lock
from annotation.services.db.rows import insert_numbered
from annotation.services.studies.seats.units import sync_some

_COLUMNS = ("item", "language", "is_translated", "initial_revision", "round", "earlier", "position")


def return_to_review(actor: Actor, benchmark_id: int, item_ids: Sequence[int], facet: Facet, reason: str) -> None:
    """Queue a new round, at the end, for each of the items' units that was shown. The old unit keeps its answers."""
    require_lock(benchmark_id)
    if not item_ids:
        return
    reviews = Study.objects.filter(benchmark=benchmark_id, kind_name__in=kinds_reviewing(facet.aspect)).in_bulk()
    shown = Assignment.objects.filter(unit=OuterRef("pk"), shown_at__isnull=False).order_by("-shown_at")
    units = Unit.objects.annotate(last_shown=Subquery(shown.values(seen=Coalesce("applied", "revision"))[:1]))
    units = units.filter(is_superseded=False, **({"language": facet.language} if facet.language else {}))
    columns = ("study", "position", "pk", "item", "language", "is_translated", "item__revision", "round", "last_shown")
    by_study = defaultdict(list)
    for batch in batches(item_ids):
        _end_disputes(actor, benchmark_id, batch, facet, reason)
        for study, *unit in units.filter(item__in=batch).values_list(*columns) if reviews else ():
            if study in reviews and unit[-1]:
                by_study[reviews[study]].append(unit)
    for study, ended in by_study.items():
        last = study.units.aggregate(last=Max("position"))["last"]
        for some in batches(enumerate(sorted(ended), last + 1)):
            old = [unit[1] for _, unit in some]
            Unit.objects.filter(pk__in=old).update(is_superseded=True)
            rows = [(*same, round_ + 1, earlier, position) for position, (_, _, *same, round_, earlier) in some]
            sync_some(study, [*old, *insert_numbered(Unit, _COLUMNS, rows, study=study)])


def _end_disputes(actor: Actor, benchmark_id: int, item_ids: Sequence[int], facet: Facet, reason: str) -> None:
    """End the open disputes about what was replaced."""
    # Acceptances go too: should the disputed version come back, no older one may carry it past the objection.
    about = Dispute.objects.filter(item__in=item_ids, **facet.fields).order_by("item", "pk")
    disputes: dict[tuple[int, int], list[int]] = defaultdict(list)
    for pk, item, revision, settled_by in about.values_list("pk", "item", "item__revision", "decision"):
        if settled_by is None:
            disputes[item, revision].append(pk)
    if not disputes:
        return
    Acceptance.objects.filter(item__in=[item for item, _ in disputes], **facet.fields).delete()
    ruled = {"ruling": Decision.Ruling.REPLACED, "reason": reason, "last_answer": Answer.every.latest("pk").pk}
    ruled |= facet.fields | actor.signature(benchmark_id)
    for (item, revision), ids in disputes.items():
        decision = Decision.objects.create(item_id=item, revision_id=revision, **ruled)
        Dispute.objects.filter(pk__in=ids).update(decision=decision)
        log.record_decisions(actor, [decision])

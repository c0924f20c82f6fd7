"""Begin new rounds. A new translation or image goes back to the studies that reviewed the old one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from django.db.models import Max, OuterRef, Subquery
from django.db.models.functions import Coalesce

from annotation.domain.facets import Facet
from annotation.kinds import kinds_reviewing
from annotation.models import Acceptance, Answer, Assignment, Decision, Dispute, Purpose, Study, Unit
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor
from annotation.services.db.batches import batches, lists_by
from annotation.services.db.locks import require_lock
from annotation.services.db.rows import insert_numbered
from annotation.services.studies.planning.undone_changes import resume_reviews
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
    by_study: dict[Study, dict[int, int]] = defaultdict(dict)
    for batch in batches(item_ids):
        _end_disputes(actor, benchmark_id, batch, facet, reason)
        if not reviews:
            continue
        resumed = resume_reviews(reviews, batch, facet)
        for study_id, unit, seen in units.filter(item__in=batch).values_list("study", "pk", "last_shown"):
            if study_id in reviews and seen and unit not in resumed:
                by_study[reviews[study_id]][unit] = seen
    for study, ended in by_study.items():
        for some in batches(sorted(ended.items())):
            new = begin_rounds(study, dict(some))
            sync_some(study, [*new, *new.values()])


def begin_rounds(study: Study, shown: Mapping[int, int]) -> dict[int, int]:
    """Replace a batch of units with new ones at the end of the queue, and return the new id for each old one.

    `shown` has the revision that people saw in each unit. The caller must then update the seats of old and new.
    """
    require_lock(study.benchmark_id)
    same = Unit.every.filter(study=study, item=OuterRef("item"), language=OuterRef("language"), output=None)
    # After a change was undone, the current unit is not that of the last round.
    last_round = Subquery(same.order_by("-round").values("round")[:1])
    # What a question was at the start decides whether its review vouches for other directions.
    initial = "initial_revision" if study.kind.asks_the_question else "item__revision"
    units = Unit.objects.filter(pk__in=shown)
    old = list(units.order_by("position").values_list("pk", last_round, "item", "language", "is_translated", initial))
    units.update(is_superseded=True)
    numbered = enumerate(old, last_position(study) + 1)
    rows = [(*kept, round_ + 1, shown[pk], position) for position, (pk, round_, *kept) in numbered]
    return dict(zip((pk for pk, *_ in old), insert_numbered(Unit, _COLUMNS, rows, study=study), strict=True))


def last_position(study: Study) -> int:
    """Return the place of the last unit in the queue."""
    # Units are only ever added at the end, and an index has their ids but not their places.
    queued = Unit.every.filter(study=study, purpose__in=[Purpose.RESULTS, Purpose.ASIDE])
    return Unit.every.get(pk=queued.aggregate(newest=Max("pk"))["newest"]).position


def _end_disputes(actor: Actor, benchmark_id: int, item_ids: Sequence[int], facet: Facet, reason: str) -> None:
    """End the open disputes about what was replaced."""
    # Acceptances go too: should the disputed version come back, no older one may carry it past the objection.
    about = Dispute.objects.filter(item__in=item_ids, **facet.fields).order_by("item", "pk")
    rows = about.values_list("pk", "item", "item__revision", "decision")
    disputes = lists_by(((item, revision), pk) for pk, item, revision, settled_by in rows if settled_by is None)
    if not disputes:
        return
    Acceptance.objects.filter(item__in=[item for item, _ in disputes], **facet.fields).delete()
    ruled = {"ruling": Decision.Ruling.REPLACED, "reason": reason, "last_answer": Answer.every.latest("pk").pk}
    ruled |= facet.fields | actor.signature(benchmark_id)
    for (item, revision), ids in disputes.items():
        decision = Decision.objects.create(item_id=item, revision_id=revision, **ruled)
        Dispute.objects.filter(pk__in=ids).update(decision=decision)
        log.record_decisions(actor, [decision])

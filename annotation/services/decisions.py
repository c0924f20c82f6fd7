"""An adjudicator's rulings. Votes never change or drop an item; these do."""

from django.db.models import Max, Q, QuerySet

from annotation.domain.errors import Refusal
from annotation.domain.item import Aspect
from annotation.models import Acceptance, Answer, Benchmark, Decision, Dispute, Item, Role
from annotation.services.access import Actor, require_role
from annotation.services.editing import Edit, clean_reason, edited, require_unchanged
from annotation.services.locks import writing
from annotation.services.revisions import add_revision
from annotation.services.units import sync_units

Ruling = Decision.Ruling


def open_disputes(actor: Actor, benchmark: Benchmark) -> QuerySet[Dispute]:
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    disputes = Dispute.objects.filter(item__benchmark=benchmark, item__is_dropped=False, decision=None)
    return disputes.select_related("item__revision", "unit__study").order_by("item__position", "pk")


def disputed_count(actor: Actor, benchmark: Benchmark) -> int:
    """Items, not disputes: two studies can dispute the same item."""
    return open_disputes(actor, benchmark).order_by().values("item").distinct().count()


def next_disputed(actor: Actor, item: Item) -> Item | None:
    """The disputed item after this one, going round to the first."""
    others = open_disputes(actor, item.benchmark).exclude(item=item)
    dispute = others.filter(item__position__gt=item.position).first() or others.first()
    return dispute.item if dispute else None


def can_be_accepted(item: Item) -> bool:
    """A decision stands in for the answers, so there must have been some that called for one."""
    reviewed = Q(disputes__isnull=False) | Q(acceptances__isnull=False)
    return not item.is_dropped and Item.objects.filter(reviewed, pk=item.pk).exists()


def last_decision_id(item: Item) -> int:
    return item.decisions.aggregate(last=Max("pk"))["last"] or 0


def decide(
    actor: Actor, item: Item, base: int, ruling: str, reason: str, edit: Edit | None = None, after: int | None = None
) -> Decision:
    """`base` is the revision's number and `after` the last decision's id, as the adjudicator saw them."""
    require_role(actor, item.benchmark_id, Role.ADJUDICATOR)
    if ruling not in Ruling.values:
        raise Refusal("Choose what to do with the item.", field="ruling")
    reason = clean_reason(reason)
    content = None
    if ruling in (Ruling.REKEY, Ruling.EDIT):
        edit = edit or Edit()
        if ruling == Ruling.REKEY and edit.key in (None, item.current.content.key):
            raise Refusal("Choose the option that is to be the new key.", field="key")
        content = edited(item.current.content, Edit(key=edit.key) if ruling == Ruling.REKEY else edit)
    with writing(item.benchmark_id):
        require_unchanged(item, base)
        _require_possible(item, ruling, after)
        decision = Decision.objects.create(
            item=item,
            ruling=ruling,
            reason=reason,
            revision=add_revision(actor, item, content, reason) if content else item.current,
            last_answer=Answer.objects.filter(hold__unit__item=item).aggregate(last=Max("pk"))["last"] or 0,
            **actor.signature(item.benchmark_id),
        )
        if ruling in Decision.ACCEPTING:
            item.disputes.filter(decision=None).update(decision=decision)
            covers = item.current.question_hash
            Acceptance.objects.create(item=item, decision=decision, aspect=Aspect.QUESTION, covers=covers)
        else:
            # A dropped item's disputes stay open, out of sight, so that restoring it cannot slip it past them.
            item.is_dropped = ruling == Ruling.DROP
            item.save(update_fields=["is_dropped"])
            sync_units([item.pk])
    return decision


def _require_possible(item: Item, ruling: str, after: int | None) -> None:
    if after is not None and after != last_decision_id(item):
        other = item.decisions.latest("pk")
        raise Refusal(
            f"{other.author} decided on this item while you had it open ({other.get_ruling_display().lower()}: "
            f"“{other.reason}”). Nothing was saved."
        )
    if item.is_dropped != (ruling == Ruling.RESTORE):
        raise Refusal("This item is dropped. Restore it first." if item.is_dropped else "This item is not dropped.")
    if ruling in Decision.ACCEPTING and not can_be_accepted(item):
        raise Refusal("No study has finished with this item, so there is nothing to rule on yet.")

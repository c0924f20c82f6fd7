"""An adjudicator's rulings. Votes never change or drop an item; these do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from annotation.domain.edits import Edit
from annotation.domain.errors import Refusal
from annotation.domain.facets import QUESTION, Facet
from annotation.kinds import kinds_reviewing
from annotation.models import Acceptance, Answer, Benchmark, Decision, Dispute, Item, Role
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.locks import in_short_transactions, lock_benchmark
from annotation.services.items import instances
from annotation.services.items.announcements import ItemChange, ItemEvent, announce
from annotation.services.items.editing import Files, clean_reason, edited, require_unchanged
from annotation.services.items.findings import refresh_twins
from annotation.services.items.votes import Vote, assignments_about
from annotation.services.storage.store_lock import keeping_files

Ruling = Decision.Ruling


def open_disputes(actor: Actor, benchmark: Benchmark) -> QuerySet[Dispute]:
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    disputes = Dispute.objects.filter(item__benchmark=benchmark, item__is_dropped=False, decision=None)
    disputes = disputes.select_related("item__revision", "unit__study").prefetch_related("item__decisions")
    return disputes.order_by("item__position", "pk")


def disputed_count(actor: Actor, benchmark: Benchmark) -> int:
    """Count the decisions to be made. Two studies that dispute the same thing count once."""
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    # Every page shows it. With a join, SQLite would go through all the items.
    items = Item.objects.filter(pk=OuterRef("item"), benchmark=benchmark, is_dropped=False)
    return Dispute.objects.filter(Exists(items), decision=None).values("item", "aspect", "language").distinct().count()


def next_dispute(actor: Actor, item: Item, facet: Facet = QUESTION) -> Dispute | None:
    """Return the next open dispute, going round to the first. Those of the same facet, such as a language, go first."""
    others = open_disputes(actor, item.benchmark).exclude(item=item, **facet.fields)
    lines = (others.filter(**facet.fields), others)
    candidates = (rest for line in lines for rest in (line.filter(item__position__gt=item.position), line))
    return next(filter(None, (candidate.first() for candidate in candidates)), None)


def can_be_accepted(item: Item, facet: Facet = QUESTION) -> bool:
    """Tell whether a decision may accept the facet. It stands in for answers, so some must have called for one."""
    about = {"item__in": [item, *instances.other_directions(item)] if facet == QUESTION else [item], **facet.fields}
    # Sending back takes an acceptance away, and must be open to a change of mind.
    sent_back = Decision.objects.filter(**about, ruling=Ruling.SEND_BACK)
    return not item.is_dropped and (
        any(model.objects.filter(**about).exists() for model in (Dispute, Acceptance))
        or (sent_back.exists() and assignments_about([item], facet).filter(seat__answer__isnull=False).exists())
    )


def last_decision_id(item: Item, facet: Facet = QUESTION) -> int:
    return item.decisions.filter(**facet.fields).aggregate(last=Max("pk"))["last"] or 0


def last_answer_id(item: Item, facet: Facet = QUESTION) -> int:
    return assignments_about([item], facet).aggregate(last=Max("answer"))["last"] or 0


@dataclass(frozen=True)
class DecisionRequest:
    ruling: str
    reason: str
    base: int
    """The number of the revision that the adjudicator saw."""
    after: int | None = None
    """The id of the last decision that they saw."""
    answers_seen: int | None = None
    """The id of the last answer that they saw."""
    edit: Edit = field(default_factory=Edit)
    files: Files = field(default_factory=dict)


def applying(proposal: Vote | None, verdict: DecisionRequest) -> DecisionRequest:
    """Return the request that makes a reviewer's proposed edit and accepts the result. It needs no typed reason."""
    if proposal is None:
        raise Refusal("This proposal has been withdrawn, or the text has changed since it was made. Nothing was saved.")
    reason = verdict.reason.strip() or f"Applied the edit that a reviewer proposed in {proposal.study.name}"
    return replace(verdict, ruling=Ruling.EDIT, reason=reason, edit=proposal.edit or Edit(), files={})


@keeping_files()
def decide(actor: Actor, item: Item, verdict: DecisionRequest) -> Decision:
    require_role(actor, item.benchmark_id, Role.ADJUDICATOR)
    ruling, reason, content = verdict.ruling, clean_reason(verdict.reason), None
    if ruling not in (*Decision.ACCEPTING, Ruling.DROP, Ruling.RESTORE):
        raise Refusal("Choose what to do with the item.", field="ruling")
    if ruling == Ruling.REKEY:
        if verdict.edit.key in (None, item.current.content.key):
            raise Refusal("Choose the option that is to be the new key.", field="key")
        content = edited(item, Edit(key=verdict.edit.key), {})
    elif ruling == Ruling.EDIT:
        content = edited(item, verdict.edit, verdict.files)
    if ruling in Decision.ACCEPTING:

        def revise() -> str:
            if content:
                instances.revise(actor, item, content, reason)
            return item.current.question_hash

        return settle(actor, item, QUESTION, verdict, revise)
    with lock_benchmark(item.benchmark_id):
        _require_possible(item, QUESTION, verdict)
        return _drop_or_restore(actor, [item], ruling, reason)[0]


def settle(actor: Actor, item: Item, facet: Facet, verdict: DecisionRequest, change: Callable[[], str]) -> Decision:
    """Accept one facet or send it back. `change` runs under the lock, makes any edit, and gives the resulting hash."""
    require_role(actor, item.benchmark_id, Role.ADJUDICATOR)
    ruling, reason = verdict.ruling, clean_reason(verdict.reason)
    if ruling not in (Decision.ACCEPTING if facet == QUESTION else (Ruling.KEEP, Ruling.EDIT, Ruling.SEND_BACK)):
        raise Refusal("Choose what to do with it.", field="ruling")
    with lock_benchmark(item.benchmark_id):
        _require_possible(item, facet, verdict)
        if verdict.answers_seen is not None and verdict.answers_seen < last_answer_id(item, facet):
            raise Refusal("More answers came in while you had this open. Read them, then save again.")
        covers = change()
        [decision] = _record(actor, [item], ruling, reason, covers=covers, **facet.fields)
        item.disputes.filter(decision=None, **facet.fields).update(decision=decision)
        if ruling == Ruling.SEND_BACK:
            item.acceptances.filter(covers=covers, **facet.fields).delete()
        else:
            units = item.units.order_by("pk")
            asked = units.filter(study__kind_name__in=kinds_reviewing(facet.aspect)).last()
            instances.accept(item, facet, covers, asked, decision=decision)
        instances.announce_review(item)
    return decision


def drop_or_restore_many(actor: Actor, benchmark: Benchmark, items: QuerySet[Item], ruling: str, reason: str) -> int:
    """Drop or restore many items, passing over those that are already so. Return how many changed."""
    require_role(actor, benchmark.pk, Role.OWNER)
    if ruling not in (Ruling.DROP, Ruling.RESTORE):
        raise Refusal("Many items can be dropped or restored at once, and nothing else.")
    reason = clean_reason(reason)
    wanted = Q(is_dropped=ruling == Ruling.RESTORE, is_removed=False)
    changed: list[int] = []

    def change(ids: list[int]) -> None:
        if batch := list(Item.objects.filter(wanted, pk__in=ids).select_related("revision")):
            changed.extend(decision.item_id for decision in _drop_or_restore(actor, batch, ruling, reason))

    affected = benchmark.items.filter(wanted, pk__in=items.values("pk")).order_by("position")
    in_short_transactions(benchmark.pk, list(affected.values_list("pk", flat=True)), change, most=500)
    return len(changed)


def _drop_or_restore(actor: Actor, items: Sequence[Item], ruling: str, reason: str) -> list[Decision]:
    """Drop or restore items. A dropped item's disputes stay open, unseen, so that restoring it cannot skip them."""
    ids = [item.pk for item in items]
    Item.objects.filter(pk__in=ids).update(is_dropped=ruling == Ruling.DROP)
    event = ItemEvent.DROPPED if ruling == Ruling.DROP else ItemEvent.RESTORED
    announce(ItemChange(event, items[0].benchmark_id, ids, actor, reason))
    refresh_twins(items[0].benchmark_id, [item.current.fingerprint for item in items])
    return _record(actor, items, ruling, reason)


def _record(actor: Actor, items: Sequence[Item], ruling: str, reason: str, **about: str) -> list[Decision]:
    last_answer = Answer.every.aggregate(last=Max("pk"))["last"] or 0
    signature = actor.signature(items[0].benchmark_id) | about
    decisions = Decision.objects.bulk_create(
        Decision(item=item, ruling=ruling, reason=reason, revision=item.current, last_answer=last_answer, **signature)
        for item in items
    )
    log.record_decisions(actor, decisions)
    return decisions


def _require_possible(item: Item, facet: Facet, verdict: DecisionRequest) -> None:
    require_unchanged(item, verdict.base)
    if verdict.after is not None and verdict.after != last_decision_id(item, facet):
        other = item.decisions.filter(**facet.fields).order_by("pk").last()
        if other is None:
            raise Refusal("This form does not match the item. Nothing was saved. Reload the page.")
        raise Refusal(
            f"{other.author} decided on this item while you had it open ({other.get_ruling_display().lower()}: "
            f"“{other.reason}”). Nothing was saved."
        )
    if item.is_removed:
        raise Refusal("A new version of the file removed this item. To bring it back, import a version that has it.")
    if item.is_dropped != (verdict.ruling == Ruling.RESTORE):
        raise Refusal("This item is dropped. Restore it first." if item.is_dropped else "This item is not dropped.")
    if verdict.ruling in Decision.ACCEPTING and not can_be_accepted(item, facet):
        raise Refusal("There is nothing to decide yet: no study has accepted or disputed this item.")

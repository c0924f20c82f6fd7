"""Switch a benchmark to the version that a draft holds.

People wait for this, so it moves rows by the set and computes nothing for each item.
"""

from functools import partial

from django.db.models import CharField, Exists, F, OuterRef, Subquery, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from annotation.domain.item import Content
from annotation.models import Finding, Item, Revision, Seen, Tag
from annotation.services.db.batches import batches
from annotation.services.db.locks import require_lock
from annotation.services.db.rows import quoted, run_sql, update_numbers
from annotation.services.drafts.drafts import Draft
from annotation.services.imports.late_files import move_outputs
from annotation.services.imports.staging import Staging
from annotation.services.imports.versions import VersionPlan
from annotation.services.items.announcements import ItemChange, ItemEvent, announce
from annotation.services.items.findings import refresh_twins
from annotation.services.studies.seats.units import rewind
from annotation.services.translations.translation_findings import store_findings
from annotation.services.translations.translation_staging import switch_translations


def switch(staging: Staging, plan: VersionPlan, changed_meanwhile: set[int]) -> None:
    require_lock(staging.benchmark.pk)
    actor, draft, benchmark, changes = staging.actor, staging.draft, staging.benchmark, staging.changes
    change = partial(ItemChange, benchmark_id=benchmark.pk, actor=actor, reason=staging.reason)
    announce(change(ItemEvent.IMAGES_WILL_CHANGE, item_ids=changes.repictured, content_after=partial(_staged, draft)))
    for batch in batches(plan.removed):
        Item.objects.filter(pk__in=batch).update(is_removed=True, is_dropped=True)
    # Rows without ids are renumbered, and no two items may share an id even for a moment.
    freed = Concat("source_id", Value(" (removed, "), Cast("pk", CharField()), Value(")"), output_field=CharField())
    for batch in batches(changes.renamed + plan.displaced):
        Item.objects.filter(pk__in=batch).update(source_id=freed)
    update_numbers(Item, ("position", "group_number"), changes.moved)
    if plan.growth and plan.source.number < len(benchmark.sources):
        benchmark.items.filter(source_number__gt=plan.source.number).update(position=F("position") + plan.growth)
    for batch in batches(changes.still_clashing):
        settled = Item.objects.filter(pk__in=batch, clashed_at=None)
        draft.stand_ins.filter(replaces__in=settled).update(clashed_at=None)
    _copy_stand_ins(draft)
    # Studies and releases that were made since the staging must not take these for revisions that they knew.
    draft.hand_over(Revision, created_at=timezone.now())
    move_outputs(changes.completed)
    added = Item.every.filter(benchmark=draft.holder, replaces=None)
    Revision.every.filter(item__in=added).update(created_at=timezone.now())
    for batch in batches(changes.retagged):
        Tag.every.filter(item__in=batch).delete()
    draft.hand_over(Tag, benchmark=benchmark)
    Tag.every.filter(benchmark=draft.holder).update(benchmark=benchmark)
    _replace_findings(draft)
    store_findings(changes.translation_findings)
    switch_translations(actor, draft, benchmark, staging.reason)
    # The draft's own items look changed too, and checking each again would keep people waiting.
    edited = changed_meanwhile.intersection(benchmark.items.values_list("pk", flat=True)) if changed_meanwhile else ()
    added.update(benchmark=benchmark)
    # The draft's duplicates were found among the items as they were then.
    for batch in batches(edited):
        refresh_twins(benchmark.pk, list(Revision.every.filter(item__in=batch).values_list("fingerprint", flat=True)))
    announce(change(ItemEvent.IMAGES_CHANGED, item_ids=changes.repictured))
    number = Subquery(Item.objects.filter(pk=OuterRef("item")).values("group_number"))
    for batch in batches(changes.regrouped):
        Seen.objects.filter(item__in=batch).update(group_number=number)
    for study in benchmark.studies.all() if changes.regrouped else ():
        rewind(study.enrolments.all())
    announce(change(ItemEvent.IMPORTED, item_ids=sorted(changes.replaced)))
    announce(change(ItemEvent.DROPPED, item_ids=plan.removed))


def _staged(draft: Draft, item: Item) -> Content:
    return Revision.every.get(item__in=draft.stand_ins.filter(replaces=item.pk)).content


def _copy_stand_ins(draft: Draft) -> None:
    """Copy each stand-in's columns to its real item. In SQL, since the ORM would look it up once for every column."""
    kept = ("id", "benchmark", "replaces", "revision")
    columns = [quoted(str(f.column)) for f in Item._meta.concrete_fields if f.name not in kept]
    items, revisions = Item._meta.db_table, Revision._meta.db_table
    revision = f"coalesce((SELECT id FROM {revisions} WHERE item_id = new.id), {items}.revision_id)"
    run_sql(
        f"UPDATE {items} SET ({', '.join(columns)}, revision_id) = ("
        f"SELECT {', '.join(f'new.{column}' for column in columns)}, {revision} FROM {items} AS new "
        f"WHERE new.replaces = {items}.id AND new.benchmark_id = %s"
        f") WHERE id IN (SELECT replaces FROM {items} WHERE benchmark_id = %s AND replaces IS NOT NULL)",
        [draft.holder.pk] * 2,
    )


def _replace_findings(draft: Draft) -> None:
    """Replace the real items' findings with their stand-ins'. A dismissed warning stays dismissed if unchanged."""
    same = {"item": OuterRef("item__replaces"), "code": OuterRef("code"), "message": OuterRef("message")}
    dismissed = Exists(Finding.every.filter(**same, is_dismissed=True))
    Finding.every.filter(dismissed, item__in=draft.stand_ins).update(is_dismissed=True)
    Finding.every.filter(item__in=draft.stand_ins.values("replaces")).delete()
    draft.hand_over(Finding)

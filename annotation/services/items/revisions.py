"""Write revisions, and keep what is derived from them in step. Callers hold the benchmark's lock."""

from collections.abc import Sequence

from django.db.models import Max, OuterRef, Subquery

from annotation.domain.facets import ILLUSTRATIONS
from annotation.domain.item import Content
from annotation.domain.text import searchable
from annotation.models import Item, Revision, Tag, Translation
from annotation.services import log
from annotation.services.access import Actor
from annotation.services.batches import batches
from annotation.services.images.image_states import carry_over, standings_of
from annotation.services.items.findings import refresh_findings, refresh_twins
from annotation.services.planning.rounds import return_to_review
from annotation.services.planning.units import sync_units
from annotation.services.translating.translation_findings import refresh_translation_findings


def search_text(source_id: str, group: str, content: Content) -> str:
    paths = (media.path for media in content.all_media())
    return searchable(" ".join([source_id, group, *(part.text for part in content.parts), *paths]))


def add_first_revisions(actor: Actor, contents: Sequence[tuple[Item, Content]], reason: str) -> None:
    _insert([_revision(actor, item, 1, content, reason) for item, content in contents])


def add_revision(actor: Actor, item: Item, content: Content, reason: str, *, in_image_review: bool = False) -> Revision:
    number = item.revisions.aggregate(last=Max("number"))["last"] + 1
    before, pictured = item.current.fingerprint, item.current.illustrations_hash
    is_new_round = pictured != content.illustrations_hash() and not in_image_review
    standings = standings_of([item]) if is_new_round else []
    item.tags.all().delete()
    item.search_text = search_text(item.source_id, item.group, content)
    item.save(update_fields=["search_text"])
    _insert([_revision(actor, item, number, content, reason)])
    images = ", with new images" if pictured != item.current.illustrations_hash else ""
    log.record_for_items(actor, log.Action.EDIT, [(item, f"Revision {number}{images}")], reason)
    if before != item.current.fingerprint:
        refresh_twins(item.benchmark_id, [before, item.current.fingerprint])
    if is_new_round:
        carry_over(item, standings)
        return_to_review(actor, [item], ILLUSTRATIONS, reason)
    return item.current


def _revision(actor: Actor, item: Item, number: int, content: Content, reason: str) -> Revision:
    revision = Revision(
        item=item,
        number=number,
        data=content.to_json(),
        question_hash=content.question_hash(),
        text_hash=content.text_hash(),
        illustrations_hash=content.illustrations_hash(),
        fingerprint=content.fingerprint(),
        option_count=len(content.options),
        key_position=content.key_position,
        key_is_longest=content.key_is_longest(),
        reason=reason,
        **actor.signature(item.benchmark_id),
    )
    revision.content = content
    return revision


def _insert(revisions: Sequence[Revision]) -> None:
    uses = Revision.assets.through
    latest = Subquery(Revision.objects.filter(item=OuterRef("pk")).order_by("-number").values("pk")[:1])
    for batch in batches(revisions):
        Revision.objects.bulk_create(batch)
        uses.objects.bulk_create(uses(revision_id=r.pk, asset_id=asset) for r in batch for asset in r.content.assets())
        Tag.objects.bulk_create(
            Tag(item_id=r.item_id, name=name, value=value) for r in batch for name, value in r.content.tags.items()
        )
        Item.objects.filter(pk__in=[revision.item_id for revision in batch]).update(revision=latest)
        for revision in batch:
            revision.item.revision = revision
        recheck([revision.item for revision in batch])


def recheck(items: Sequence[Item]) -> None:
    """Bring one batch of items' findings and seats up to date with their present revisions."""
    refresh_findings(items)
    refresh_translation_findings(Translation.objects.filter(item__in=items))
    sync_units([item.pk for item in items])

"""Write revisions, and keep what is derived from them in step."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, Max, OuterRef, Q

from annotation.domain.item import Content
from annotation.domain.text import searchable
from annotation.models import Asset, Finding, Item, Revision, Tag
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor
from annotation.services.db.batches import batches
from annotation.services.db.locks import require_lock, short_transaction
from annotation.services.items.announcements import ItemChange, ItemEvent, announce
from annotation.services.items.findings import refresh_findings, refresh_twins, with_other_findings

_CHECKED_PER_TRANSACTION = 40


class Derived(NamedTuple):
    """The columns of a revision that follow from its data."""

    question_hash: str
    text_hash: str
    illustrations_hash: str
    fingerprint: str
    option_count: int
    key_position: int | None
    key_is_longest: bool | None

    def asks_as(self, other: Revision) -> bool:
        return (self.question_hash, self.illustrations_hash) == (other.question_hash, other.illustrations_hash)


def derived_from(content: Content) -> Derived:
    hashes = content.question_hash(), content.text_hash(), content.illustrations_hash(), content.fingerprint()
    return Derived(*hashes, len(content.options), content.key_position, content.key_is_longest())


def search_text(source_id: str, group: str, content: Content) -> str:
    paths = [media.path for media in content.all_media()]
    return searchable(" ".join([source_id, group, *[part.text for part in content.parts], *paths]))


def add_revision(
    actor: Actor,
    item: Item,
    content: Content,
    reason: str,
    *,
    in_image_review: bool = False,
    is_from_review: bool = False,
) -> Revision:
    require_lock(item.benchmark_id)
    number = item.revisions.aggregate(last=Max("number"))["last"] + 1
    before, pictured = item.current.fingerprint, item.current.illustrations_hash
    is_new_round = pictured != content.illustrations_hash() and not in_image_review
    if is_new_round:
        announce(
            ItemChange(ItemEvent.IMAGES_WILL_CHANGE, item.benchmark_id, [item.pk], content_after=lambda _: content)
        )
    revision = Revision.objects.create(
        item=item,
        number=number,
        data=content.to_json(),
        reason=reason,
        **derived_from(content)._asdict(),
        **actor.signature(item.benchmark_id),
    )
    revision.content = content
    uses = Revision.assets.through
    uses.objects.bulk_create(uses(revision=revision, asset_id=asset) for asset in content.assets())
    item.tags.all().delete()
    Tag.objects.bulk_create(
        Tag(item=item, benchmark_id=item.benchmark_id, name=name, value=value, pair=Tag.pair_of(name, value))
        for name, value in content.tags.items()
    )
    item.save_with(revision=revision, search_text=search_text(item.source_id, item.group, content))
    refresh_findings([item])
    images = ", with new images" if pictured != item.current.illustrations_hash else ""
    log.record_for_items(actor, log.Action.EDIT, [(item, f"Revision {number}{images}")], reason)
    announce(ItemChange(ItemEvent.EDITED, item.benchmark_id, [item.pk], actor, reason, is_from_review))
    if before != item.current.fingerprint:
        refresh_twins(item.benchmark_id, [before, item.current.fingerprint])
    if is_new_round:
        announce(ItemChange(ItemEvent.IMAGES_CHANGED, item.benchmark_id, [item.pk], actor, reason))
    return item.current


def recheck_media(benchmark_id: int, item_ids: Sequence[int]) -> None:
    """Update findings and seats for a batch of items whose files were probed. It checks first, then takes the lock."""
    uses = Revision.assets.through.objects.filter(revision=OuterRef("revision"))
    # Sound clips, the usual case, change no finding.
    is_notable = ~Q(asset__state=Asset.State.READY, asset__warnings={}) | Q(asset__type="image")
    was_broken = Finding.objects.filter(item=OuterRef("pk"), code="broken-media")
    items = Item.objects.filter(pk__in=item_ids)
    loaded = Item.objects.select_related("revision").defer("source", "source_data", "search_text")
    checked = set(items.values_list("pk", "revision"))
    notable = loaded.filter(Exists(uses.filter(is_notable)) | Exists(was_broken), pk__in=item_ids)
    for few in batches(with_other_findings(list(notable)), _CHECKED_PER_TRANSACTION):
        with short_transaction(benchmark_id):
            refresh_findings(list(loaded.filter(pk__in=few)))
            announce(ItemChange(ItemEvent.RECHECKED, benchmark_id, few))
    with short_transaction(benchmark_id):
        ready = items.filter(~Exists(uses.filter(asset__state=Asset.State.PENDING)))
        done = [pk for pk, _ in checked.intersection(ready.values_list("pk", "revision"))]
        Item.objects.filter(pk__in=done).update(awaits_probe=False)
        announce(ItemChange(ItemEvent.RECHECKED, benchmark_id, done))

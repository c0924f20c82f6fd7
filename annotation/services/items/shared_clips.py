"""Find the clips that are in two splits. A change to any item can alter that, so it is worked out on every read."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, F, Min, QuerySet
from django.db.models.functions import Lower, Trim

from annotation.checks.clip_in_two_splits import CHECK
from annotation.domain.findings import Subject
from annotation.domain.splits import SPLIT, clips_of, split_of
from annotation.models import Finding, Item, Tag
from annotation.services.db.columns import among


def items_with_shared_clips(benchmark_id: int) -> QuerySet[Any]:
    """Return the ids of the items that have a clip which is in more than one split."""
    uses = _clip_uses(benchmark_id)
    shared = uses.values("clip").annotate(splits=Count("split", distinct=True)).filter(splits__gt=1)
    return uses.filter(clip__in=shared.values("clip")).values("item").distinct()


def shared_clip_findings(benchmark_id: int, items: Sequence[Item]) -> dict[int, Finding]:
    """Return the finding of each of a few items that has it, by the item's id."""
    contents = {
        item.pk: item.current.content for item in items if split_of(item.current.content) and not item.is_dropped
    }
    if not contents:
        return {}
    splits, clips = defaultdict(set), {clip for content in contents.values() for clip in clips_of(content)}
    for clip, split in _clip_uses(benchmark_id).filter(clip__in=clips).values_list("clip", "split").distinct():
        splits[clip].add(split)
    found = {}
    for pk, content in contents.items():
        shared = {split for clip in clips_of(content) if len(splits[clip]) > 1 for split in splits[clip]}
        for message in CHECK.notice(Subject(content, other_splits=sorted(shared - {split_of(content).lower()}))):
            found[pk] = Finding(item_id=pk, code=CHECK.id, message=message)
    return found


def _clip_uses(benchmark_id: int) -> QuerySet[Any]:
    """Return a row for each clip of each item that has a split. With fewer than two splits, spare the database that."""
    tags = Tag.objects.filter(benchmark=benchmark_id)
    earliest = tags.values("pair").annotate(first=Min("pk")).values("first")
    pairs = list(Tag.objects.filter(pk__in=earliest, name=SPLIT).exclude(value="").values_list("pair", flat=True))
    uses = tags.filter(pair__in=among(pairs) if len(pairs) > 1 else [], item__is_dropped=False).annotate(
        clip=F("item__revision__assets"), type=F("item__revision__assets__type"), split=Lower(Trim("value"))
    )
    return uses.filter(clip__isnull=False).exclude(type="image")

"""Find the clips that are in two splits. A change to any item can alter that, so it is worked out on every read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Lower, Trim

from annotation.checks.splits import clip_in_two_splits
from annotation.domain.findings import Subject
from annotation.domain.splits import SPLIT, clips_of, split_of
from annotation.models import Finding, Item, Revision, Tag
from annotation.services.db.columns import among, among_texts
from annotation.services.items.built_items import splits_of_source_clips
from annotation.services.items.tag_pairs import one_of_each_pair


def items_with_shared_clips(benchmark_id: int) -> QuerySet[Any]:
    """Return the ids of the items that have a clip which is in more than one split."""
    # Most benchmarks have one split or none, and are spared the query that reads all their items.
    if len(pairs := _split_pairs(benchmark_id)) < 2:
        return Item.every.none().values("pk")
    tags = Tag.objects.filter(benchmark=benchmark_id, pair__in=among(pairs), item__is_dropped=False)
    counts = tags.values_list("item__revision__assets").annotate(splits=Count(Lower(Trim("value")), distinct=True))
    shared = [asset for asset, _ in counts.filter(splits__gt=1) if asset]
    built = list(splits_of_source_clips(benchmark_id))
    uses = _uses_of(shared).filter(revision__item__benchmark=benchmark_id).exclude(asset__type="image")
    items = (uses if shared else uses.none()).values("revision__item").distinct()
    return Item.objects.filter(Q(pk__in=items) | Q(pk__in=among(built))).values("pk") if built else items


def shared_clip_findings(benchmark_id: int, items: Sequence[Item]) -> dict[int, Finding]:
    """Return the finding of each of a few items that has it, by the item's id."""
    contents = {
        item.pk: item.current.content for item in items if split_of(item.current.content) and not item.is_dropped
    }
    if not contents or len(_split_pairs(benchmark_id)) < 2:
        return {}
    splits, clips = defaultdict(set), {clip for content in contents.values() for clip in clips_of(content)}
    for clip, split, owner in _uses_of(clips).values_list("asset", "split", "revision__item__benchmark").distinct():
        # The benchmark is no condition, or SQLite would go through all its items instead of the clips' index.
        if owner == benchmark_id:
            splits[clip].add(split.strip().lower())
    found, built = {}, splits_of_source_clips(benchmark_id) if any(item.recipe for item in items) else {}
    for pk, content in contents.items():
        shared = {split for clip in clips_of(content) if len(splits[clip]) > 1 for split in splits[clip]}
        shared |= built.get(pk, set())
        for message in clip_in_two_splits.notice(
            Subject(content, other_splits=sorted(shared - {split_of(content).lower()}))
        ):
            found[pk] = Finding(item_id=pk, code=clip_in_two_splits.id, message=message)
    return found


def _split_pairs(benchmark_id: int) -> list[int]:
    return list(one_of_each_pair(benchmark_id).filter(name=SPLIT).exclude(value="").values_list("pair", flat=True))


def _uses_of(assets: Iterable[str]) -> QuerySet[Any]:
    """Return a row for each use of these files by an item that has a split and is not dropped."""
    uses: QuerySet[Any] = Revision.assets.through.objects.filter(
        asset__in=among_texts(assets), revision__item__revision=F("revision"), revision__item__is_dropped=False
    )
    split = Tag.objects.filter(item=OuterRef("revision__item"), name=SPLIT).values("value")[:1]
    uses = uses.annotate(split=Subquery(split))
    return uses.filter(split__gt="")

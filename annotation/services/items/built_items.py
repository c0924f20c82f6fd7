"""Read what is stored about the items that recipes built."""

import json
from collections import Counter, defaultdict
from collections.abc import Container
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from annotation.domain import built
from annotation.domain.splits import SPLIT
from annotation.models import Item, Tag


def built_among(items: QuerySet[Item]) -> QuerySet[Item]:
    # So put, it can use the index of built items.
    return items.filter(recipe__gt="")


def recipe_names(items: QuerySet[Item]) -> set[str]:
    return {json.loads(text)["name"] for text in built_among(items).values_list("recipe", flat=True).distinct()}


def recipe_sentences(benchmark_id: int, item_ids: Container[int], *, is_hidden: bool = False) -> list[str]:
    """Say which recipes built how many of these items, for a dataset card or a methods paragraph."""
    rows = built_among(Item.objects.filter(benchmark=benchmark_id)).values_list("pk", "recipe").iterator()
    counts = Counter(recipe for pk, recipe in rows if pk in item_ids)
    return list(built.built_sentences(counts.items(), is_hidden=is_hidden))


def how_it_was_built(item: Item) -> dict[str, Any]:
    """Return an item's recipe, seed, settings, remarks and source clips' paths, or nothing if no recipe built it."""
    if not item.recipe:
        return {}
    note = built.stated_in(item.source)
    return {
        **json.loads(item.recipe),
        "clips": [clip.get("path") for clip in note.get("clips", ()) if isinstance(clip, dict)],
    }


def splits_of_source_clips(benchmark_id: int) -> dict[int, set[str]]:
    """For each built item with a source clip that is in several splits, return those splits."""
    split = Subquery(Tag.objects.filter(item=OuterRef("pk"), name=SPLIT).values("value")[:1])
    items = built_among(Item.objects.filter(benchmark=benchmark_id, is_dropped=False)).annotate(split=split)
    rows = list(items.filter(split__gt="").values_list("pk", "source_clips", "split"))
    splits = defaultdict(set)
    for _, clips, name in rows:
        for clip in clips.split():
            splits[clip].add(name.strip().lower())
    found = {pk: set[str]().union(*(splits[clip] for clip in clips.split())) for pk, clips, _ in rows}
    return {pk: names for pk, names in found.items() if len(names) > 1}

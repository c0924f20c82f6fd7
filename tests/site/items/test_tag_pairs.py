"""Listing a benchmark's different tags."""

from annotation.models import Benchmark, Item, Tag
from annotation.services.items.tag_pairs import one_of_each_pair


def tagged_benchmark(name, pairs):
    benchmark = Benchmark.objects.create(name=name)
    for n, (tag, value) in enumerate(pairs):
        item = Item.objects.create(benchmark=benchmark, source_id=str(n), position=n, group_number=n, source_data={})
        Tag.objects.create(item=item, benchmark=benchmark, name=tag, value=value, pair=Tag.pair_of(tag, value))
    return benchmark


def test_each_pair_is_listed_once_by_its_first_row_in_its_own_benchmark():
    tagged_benchmark("earlier", [("task", "music"), ("task", "rain")])
    pairs = [("task", "speech"), ("task", "music"), ("task", "speech"), ("skill", "music"), ("task", "")]
    own, untagged = tagged_benchmark("own", pairs), tagged_benchmark("untagged", [])
    tagged_benchmark("later", [("task", "speech"), ("skill", "counting")])
    listed = one_of_each_pair(own.pk).order_by("pk").values_list("name", "value", "item__position")
    assert list(listed) == [("task", "speech", 0), ("task", "music", 1), ("skill", "music", 3), ("task", "", 4)]
    assert not one_of_each_pair(untagged.pk).exists()

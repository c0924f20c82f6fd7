"""Join outputs that may have been made on one source's own file, which has no prefixes and counts its own rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from annotation.domain.outputs import SourceOutput
from annotation.formats.outputs.joining import Joiner
from annotation.formats.outputs.matching import ItemMatch, JoinableItem, JoinFailure
from annotation.models import Benchmark
from annotation.services.db.batches import lists_by
from annotation.services.items.bare_ids import several_sources_fit
from annotation.services.items.sources import Source, sources_of


class Joined(NamedTuple):
    outputs: Sequence[SourceOutput]
    """The outputs, with the ids, clips and keys that were found by their values."""
    found: list[ItemMatch | JoinFailure]
    ways: Mapping[str, int]
    notes: Sequence[str]
    positions: Sequence[int | None] = ()
    """The position of each output's row in the bundle."""


def join_by_source(
    benchmark: Benchmark,
    named: Source | None,
    targets: Sequence[JoinableItem],
    outputs: Sequence[SourceOutput],
    option_count: int | None,
) -> Joined:
    """Join each file as if it answered all the items, and as if it answered each source. Keep the best fit."""
    sources = sources_of(benchmark)
    if len(sources) == 1 and not sources[0].prefix:
        return _joined(Joiner(targets, option_count), outputs)
    source_of = {pk: sources[number - 1] for pk, number in benchmark.items.values_list("pk", "source_number")}
    targets = [each for each in targets if named is None or source_of[each.pk].number == named.number]
    bare = {each.pk: replace(each, id=each.id.removeprefix(source_of[each.pk].prefix)) for each in targets}
    own = lists_by((source_of[pk].number, each) for pk, each in bare.items())
    joiners = [Joiner(members, option_count) for members in (targets, *own.values())]
    whole = {each.id.strip() for each in targets}
    files = [
        _best_fit(joiners, list(rows), source_of, whole) for _, rows in groupby(outputs, lambda output: output.file)
    ]
    return Joined(
        [output for file in files for output in file.outputs],
        [found for file in files for found in file.found],
        sum((Counter(file.ways) for file in files), Counter[str]()),
        list(dict.fromkeys(note for file in files for note in file.notes)),
    )


def _joined(joiner: Joiner, outputs: Sequence[SourceOutput]) -> Joined:
    joiner.ways, joiner.notes = Counter(), []
    outputs = joiner.identify(outputs)
    return Joined(outputs, list(joiner.join(outputs)), +joiner.ways, joiner.notes)


def _best_fit(
    joiners: Sequence[Joiner], outputs: Sequence[SourceOutput], source_of: Mapping[int, Source], whole_ids: set[str]
) -> Joined:
    """Return the reading that most outputs' clips confirm, and then that joins most. The first joiner has all items."""
    readings = [_joined(joiner, outputs) for joiner in joiners]
    items = [{n: each.item for n, each in enumerate(r.found) if isinstance(each, ItemMatch)} for r in readings]
    has_bare_ids = any((name := readings[0].outputs[n].id) and name not in whole_ids for n in items[0])
    if has_bare_ids and any(_differ(items[0], other) for other in items[1:]):
        # The first reading gives each id to whichever source has it, and so would share one file between two sources.
        del readings[0], items[0]
    fits = [
        (sum(joiners[0].has_clip_of(reading.outputs[n], pk) for n, pk in joined.items()), len(joined))
        for reading, joined in zip(readings, items, strict=True)
    ]
    best, *equals = (n for n, fit in enumerate(fits) if fit == max(fits))
    if rivals := [n for n in equals if _differ(items[best], items[n])]:
        fitting = (source_of[pk] for n in (best, *rivals) for pk in items[n].values())
        raise several_sources_fit(f"The outputs in {outputs[0].file}", fitting)
    return readings[best]


def _differ(first: Mapping[int, int], second: Mapping[int, int]) -> bool:
    return any(second.get(n, item) != item for n, item in first.items())

"""Tell which source some ids belong to. A source's export in its own format has them without its prefix."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from annotation.domain.errors import Refusal
from annotation.domain.selection import Selection
from annotation.models import Benchmark
from annotation.services.items.selecting import selected
from annotation.services.items.sources import Source, sources_of


def missing_prefix(
    benchmark: Benchmark,
    ids: Collection[str],
    sources: Sequence[Source],
    signs_of: Callable[[str, int], int] = lambda given, item: 0,
) -> str:
    """Return the prefix with which the ids best fit items of these sources. Refuse them if two fit equally well.

    `signs_of` counts what else, such as a question or a clip, shows that an id means a certain item.
    """
    by_number = {source.number: source for source in sources}
    rows = benchmark.items.filter(source_number__in=by_number).values_list("source_id", "pk", "source_number")
    held = {name.strip(): (pk, by_number[number]) for name, pk, number in rows}
    prefixes = dict.fromkeys(["", *(source.prefix for source in sources)])
    readings = {prefix: own for prefix in prefixes if (own := [each for each in ids if prefix + each in held])}
    if len(readings) < 2:
        return next(iter(readings), sources[0].prefix if len(sources) == 1 else "")
    fits = {p: (sum(signs_of(each, held[p + each][0]) for each in own), len(own)) for p, own in readings.items()}
    best = [prefix for prefix, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        fitting = (held[prefix + each][1] for prefix in best for each in readings[prefix])
        raise several_sources_fit(f"These ids, such as {readings[best[0]][0][:80]!r},", fitting)
    return best[0]


def with_whole_ids(benchmark: Benchmark, selection: Selection) -> Selection:
    """Complete the ids that someone listed. The selection's sources and tags say which sources they may be from."""
    sources = sources_of(benchmark)
    if not selection.ids or not any(source.prefix for source in sources):
        return selection
    possible = selected(benchmark, Selection(selection.tags, sources=selection.sources))
    numbers = set(possible.values_list("source_number", flat=True).distinct())
    prefix = missing_prefix(benchmark, selection.ids, [source for source in sources if source.number in numbers])
    return replace(selection, ids=tuple(prefix + each for each in selection.ids))


def several_sources_fit(subject: str, sources: Iterable[Source]) -> Refusal:
    names = " and ".join(dict.fromkeys(source.name for source in sources))
    return Refusal(
        f"{subject} fit the sources {names} equally well. A source's own file has no prefix before its ids, and "
        "nothing else shows which source is meant. Nothing was changed. Name the source (--source).",
        field="source",
    )

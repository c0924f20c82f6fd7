"""Which of a benchmark's items each record of a file is, and which group it falls into."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from annotation.domain.item import Content
from annotation.domain.versions import Traits, pair_rows
from annotation.formats.reading import ReadItem
from annotation.models import Benchmark, Item
from annotation.services.db.batches import lists_by
from annotation.services.storage.intake import Stock


class Known(NamedTuple):
    """As little of an item as matching needs."""

    pk: int
    revision: int
    source_id: str
    is_numbered: bool
    is_removed: bool
    group: str
    group_number: int
    source_number: int
    traits: Traits | None = None
    """What its record says, where it has no id."""


def stored_items(benchmark: Benchmark | None) -> list[Known]:
    """Return the benchmark's items for matching, with present items before removed ones."""
    if benchmark is None:
        return []
    items = Item.objects.filter(benchmark=benchmark)
    numbered = items.filter(is_numbered=True).values_list("pk", "source_data").iterator()
    traits = {pk: Traits.of(Content.from_json(data)) for pk, data in numbered}
    rows = items.order_by("is_removed", "position").values_list(*Known._fields[:-1])
    return [Known._make([*row, traits.get(row[0])]) for row in rows]


def match_entries(items: Sequence[Known], entries: Sequence[ReadItem], stock: Stock) -> dict[int, Known]:
    """Match a file's entries to known items. Return the items by the entries' positions."""
    if not items:
        return {}
    numbered = [item for item in items if item.is_numbered]
    rows = {position: _series(entry.item.id) for position, entry in enumerate(entries) if not entry.has_id}
    # A folder that was renamed, or a tree that became the hub's files, leaves series with no namesake. They are pooled.
    shared = {_series(item.source_id) for item in numbered} & set(rows.values())
    old = lists_by((name if (name := _series(item.source_id)) in shared else None, item) for item in numbered)
    new = lists_by((series if series in shared else None, position) for position, series in rows.items())
    matches = {}
    for series, positions in new.items():
        pairs = pair_rows(
            [item.traits for item in old[series] if item.traits],
            [Traits.of(stock.fill(entries[p].item.content)) for p in positions],
        )
        matches.update({positions[row]: old[series][old_row] for row, old_row in pairs.items()})
    taken = {item.pk for item in matches.values()}
    by_id = {item.source_id: item for item in items if item.pk not in taken}
    for position, entry in enumerate(entries):
        named = by_id.get(entry.item.id)
        if named and position not in matches and (entry.has_id or not named.is_numbered):
            matches[position] = named
    return matches


def group_numbers(
    entries: Sequence[ReadItem], matches: Mapping[int, Known], absent: Sequence[Known], others: Sequence[Known]
) -> list[int]:
    """Return each entry's group number. A group keeps a member's number, by which who has seen it is recorded.

    `others` are the items of other sources. A group that they have too is the same group.
    """
    groups = [entry.item.group or position for position, entry in enumerate(entries)]
    numbers: dict[str | int, int] = {
        item.group: item.group_number for item in others if item.group and not item.is_removed
    }
    taken = {item.group_number for item in others}
    named = [(item.group, item) for item in absent if item.group and not item.is_numbered]
    for group, item in [*((groups[position], matches[position]) for position in sorted(matches)), *named]:
        if group not in numbers and item.group_number not in taken:
            numbers[group] = item.group_number
            taken.add(item.group_number)
    unused = count(max((item.group_number for item in (*matches.values(), *absent, *others)), default=-1) + 1)
    for group in groups:
        if group not in numbers:
            numbers[group] = next(unused)
    return [numbers[group] for group in groups]


def _series(numbered_id: str) -> str:
    return numbered_id.rpartition("/")[0]

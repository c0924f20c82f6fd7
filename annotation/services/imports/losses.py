"""Notice a new version that would remove or replace most items, as an unrelated file under the same name does."""

from annotation.domain.item import Content
from annotation.domain.text import counted
from annotation.domain.versions import Traits
from annotation.formats.reading import DataSet, ReadItem
from annotation.models import Benchmark, Item
from annotation.services.db.batches import batches
from annotation.services.imports.matching import match_entries, stored_items
from annotation.services.items.sources import Source
from annotation.services.storage.intake import Stock


def warning_of_loss(
    benchmark: Benchmark | None, source: Source, data: DataSet, stock: Stock, *, may_be_export: bool
) -> str:
    """Say what the version would take, if that is most of its source's items, or what an export left out."""
    if benchmark is None:
        return ""
    known = [item for item in stored_items(benchmark) if item.source_number == source.number]
    entries = {item.pk: data.entries[position] for position, item in match_entries(known, data.entries, stock).items()}
    total, removed, rewritten = 0, 0, []
    records = benchmark.items.present().filter(source_number=source.number).values_list("pk", "source")
    for pk, record in records.iterator():
        total += 1
        if pk not in entries:
            removed += 1
        elif entries[pk].source != record:
            rewritten.append(pk)
    place = f"the source {source.name} of " * (len(benchmark.sources) > 1) + benchmark.name
    if may_be_export and removed:
        return (
            f"{data.name} would remove {removed:,} of the {counted(total, 'item')} in {place}. It may come from an "
            "export, and an export leaves out the items that are not validated, dropped or not selected. "
            "To keep those items, make your changes in the file that you imported, or in an export of all items."
        )
    if 2 * (removed + len(rewritten)) <= total:
        return ""
    losses = [f"remove {removed:,}"] * bool(removed)
    replaced = sum(
        _is_replaced(Content.from_json(said), entries[pk], stock)
        for batch in batches(rewritten)
        for pk, said in Item.objects.filter(pk__in=batch).values_list("pk", "source_data")
    )
    # To rewrite one item is an ordinary correction, even where it is the only one.
    if 2 * (removed + replaced) <= total or (removed, replaced) == (0, 1):
        return ""
    losses += [f"replace {replaced:,}"] * bool(replaced)
    return (
        f"{data.name} would {' and '.join(losses)} of the {counted(total, 'item')} in {place}. "
        "If it is another benchmark, import it under another name. To keep both, add it as a source (--add)."
    )


def _is_replaced(old: Content, entry: ReadItem, stock: Stock) -> bool:
    """Tell whether the record is another question than before, or has lost its key."""
    new = stock.fill(entry.item.content)
    return (old.has_key and not new.has_key) or not Traits.of(new).is_mended_form_of(Traits.of(old))

"""Find the tags that were set in Earmark and that an export in the imported file's own format leaves out."""

from collections.abc import Iterable
from dataclasses import replace

from annotation.domain.errors import BadRecord
from annotation.domain.item import Content
from annotation.domain.selection import ALL_ITEMS, Selection
from annotation.domain.splits import SPLIT
from annotation.formats.shapes import SourceRecord
from annotation.models import Benchmark, Tag
from annotation.services.items.browsing import tag_names
from annotation.services.items.selecting import selected
from annotation.services.items.sources import Source, sources_of


def notes_on(benchmark: Benchmark, names: Iterable[str]) -> list[str]:
    """Return a warning for each source whose own format has no room for some of these tags."""
    return _notes(benchmark, sources_of(benchmark), list(names))


def notes_for_export(benchmark: Benchmark, selection: Selection = ALL_ITEMS) -> list[str]:
    """Return the warning for an export in the default format. Several sources go out in Earmark's, with every tag."""
    sources = sources_of(benchmark)
    if len(sources) > 1:
        numbers = set(selected(benchmark, selection).values_list("source_number", flat=True).distinct())
        sources = [source for source in sources if source.number in numbers]
    return _notes(benchmark, sources, list(tag_names(benchmark))) if len(sources) == 1 else []


def _notes(benchmark: Benchmark, sources: Iterable[Source], names: list[str]) -> list[str]:
    notes = []
    for source in sources:
        # Splits that have no column get a file each.
        if lost := [name for name in names if name != SPLIT and not _is_held(benchmark, source, name)]:
            notes.append(
                f"{source.file_name} has no column for the tag{'s' * (len(lost) > 1)} {', '.join(lost)}. An export "
                "in that file's own format has only the file's columns. To get every tag, export in the format "
                "Earmark or parquet (--as earmark)."
            )
    return notes


def _is_held(benchmark: Benchmark, source: Source, name: str) -> bool:
    """Try the tag on one item that has it, since the records of a source are alike."""
    tags = Tag.objects.filter(benchmark=benchmark, name=name, item__source_number=source.number, item__is_removed=False)
    columns = ("value", "item__source_file", "item__source", "item__source_data")
    for value, file, text, data in tags.values_list(*columns)[:1]:
        content = Content.from_json(data)
        if name not in content.tags:
            record = SourceRecord(file, text, [option.id for option in content.options])
            try:
                source.shape.require_expressible(replace(content, tags={name: value}), record)
            except BadRecord:
                return False
    return True

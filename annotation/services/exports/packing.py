"""Write an export's lines in the benchmark's own format, in Earmark's, or for a tool."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, Any

from django.conf import settings

from annotation.domain.errors import BadRecord, Refusal
from annotation.domain.findings import RequiredPart
from annotation.domain.item import SourceItem
from annotation.domain.text import counted
from annotation.files.json_records import JsonLayout
from annotation.files.records import Layout
from annotation.formats import earmark
from annotation.formats.base import Languages, Listed
from annotation.models import Asset
from annotation.services.db.batches import batches
from annotation.services.exports.choices import NATIVE, ExportChoices
from annotation.services.exports.hidden_splits import HiddenSplit, hide, own_format_file
from annotation.services.exports.item_selection import Cut, Line, cut_of
from annotation.services.exports.neutral_names import ID_LENGTH
from annotation.services.exports.snapshots import Snapshot
from annotation.services.exports.untagged_media import Untagged, untagged_files
from annotation.services.exports.variants import varied
from annotation.services.storage import store
from annotation.targets import all_targets
from annotation.targets.base import Carried, Sample, Shipment, StoredMedia, Written

INEXPRESSIBLE = "inexpressible"
UNWRITABLE = "translation-unwritable"
MAX_NAMED = 20


@dataclass(frozen=True)
class Packing:
    snapshot: Snapshot
    choices: ExportChoices
    cut: Cut
    assets: Mapping[str, StoredMedia]
    """The assets that can be used. Only a tool or a variant needs them."""
    hidden: HiddenSplit | None = None

    def shipment(self, key: str) -> Shipment:
        name = re.sub(r"[^a-z0-9]+", "_", self.snapshot.benchmark.name.lower()).strip("_")[:40] or "benchmark"
        samples = [_sample(line, self.item_id(line)) for line in self.cut.lines]
        seconds = settings.EARMARK_DECODE_SECONDS
        return Shipment(f"{name}_{key}", samples, self.assets, self._opened, seconds, self.hidden is not None)

    def item_id(self, line: Line) -> str:
        return line.id[:ID_LENGTH] if self.hidden else line.row.source_id

    def bytes_to_rewrite(self) -> int:
        untagged = self.hidden.files.values() if self.hidden else ()
        copied = sum(file.facts.size for file in untagged if not file.is_original)
        if self.choices.is_for_a_tool:
            return copied + all_targets()[self.choices.target].bytes_to_rewrite(self.shipment(""))
        embedded = set().union(*(layout.embedded_in(record) for _, layout, record in self._records))
        if self.hidden:
            return copied + sum(self.assets[asset].size for asset in embedded)
        return sum(size for (size,) in asset_facts(embedded, "size"))

    def files(self, key: str, *, with_media: bool = True) -> Iterator[Written | Carried]:
        if self.choices.is_for_a_tool:
            files = all_targets()[self.choices.target].files(self.shipment(key))
        else:
            files = self._own_files(with_media)
        for file in files:
            hidden = self.hidden.files[file.asset] if self.hidden and isinstance(file, Carried) else None
            yield _untagged(file.name, hidden) if hidden else file

    def file_of(self, line: Line) -> str:
        """Return the name of the line's data file if the benchmark's own format has several, else an empty text."""
        return line.row.source_file if self.choices.target == NATIVE and len(self.layouts) > 1 else ""

    @cached_property
    def layouts(self) -> Mapping[str, Layout]:
        if self.choices.target != NATIVE:
            return {f"{PurePosixPath(self.snapshot.file_name).stem}.earmark.jsonl": JsonLayout()}
        if self.hidden:
            name, layout, _ = self._hidden_file
            return {name: layout}
        return self.snapshot.shape.layouts

    def _own_files(self, with_media: bool) -> Iterator[Written | Carried]:
        records: dict[str, list[str]] = {name: [] for name in self.layouts}
        beside: dict[str, str] = {}
        for line, (name, layout, record) in zip(self.cut.lines, self._records, strict=True):
            records[name].append(record)
            if with_media:
                inside = layout.embedded_in(record)
                beside |= {m.place: m.asset for m in line.content.all_media() if m.asset and m.asset not in inside}
        for name, layout in self.layouts.items():
            yield self._data_file(name, layout, records[name])
        yield from (Carried(place, asset) for place, asset in beside.items() if place not in records)

    @cached_property
    def _records(self) -> list[tuple[str, Layout, str]]:
        """For each line, its file's name and layout, and its record."""
        layouts, lines = self.layouts, self.cut.lines
        if self.choices.target == NATIVE and not self.hidden:
            return [(each.row.source_file, layouts[each.row.source_file], self._own_record(each)) for each in lines]
        [(name, layout)] = layouts.items()
        if self.choices.target == NATIVE:
            return [(name, layout, record) for record in self._hidden_file[2]]
        return [(name, layout, _earmark_record(line)) for line in lines]

    @cached_property
    def _hidden_file(self) -> tuple[str, Layout, list[str]]:
        assert self.hidden is not None
        return own_format_file(self.snapshot, self.hidden, self._own_record)

    def _own_record(self, line: Line) -> str:
        shape, row = self.snapshot.shape, line.row
        write = shape.write_unedited if line.content is row.source_content else shape.write
        return write(line.content, row.record, _languages(line))

    def _data_file(self, name: str, layout: Layout, records: list[str]) -> Written:
        def fetch(asset: str) -> bytes:
            with self._opened(asset) as file:
                return file.read()

        return Written(name, lambda file: file.writelines(layout.write(records, fetch)), is_data=True)

    def _opened(self, asset: str) -> AbstractContextManager[IO[bytes]]:
        return self.hidden.files[asset].opened() if self.hidden else store.opened(Asset(sha256=asset).stored_name)


def pack(snapshot: Snapshot, choices: ExportChoices) -> Packing:
    """Prepare a snapshot for export as the choices ask. Any refusal comes here, before anything is written."""
    cut, is_native, is_hidden = cut_of(snapshot, choices), choices.target == NATIVE, choices.variant.withhold_keys
    is_looked_at = choices.is_for_a_tool or not choices.variant.is_plain
    usable = _usable({asset for line in cut.lines for asset in line.content.assets()} if is_looked_at else set())
    if is_native:
        cut = cut.without(lambda line: UNWRITABLE if line.translation and _loss(snapshot, line) else "")
    videos = {pk for pk, asset in usable.items() if asset.type == "video"}
    cut = varied(cut, choices.variant, videos, snapshot.benchmark.secret)
    untagged = untagged_files(set(usable)) if is_hidden else {}
    usable |= {pk: file.facts for pk, file in untagged.items()}
    obstacles = {}
    if choices.is_for_a_tool:
        obstacles = {line.row.source_id: why for line in cut.lines if (why := _obstacle(choices, line, usable))}
    elif is_native and not choices.variant.is_plain:
        obstacles = {line.row.source_id: why for line in cut.lines if (why := _loss(snapshot, line))}
    tagged = {line.row.source_id: why for line in cut.lines if is_hidden and (why := _lasting_tags(line, untagged))}
    obstacles |= tagged
    if obstacles and not choices.skip:
        named = "".join(f"\n{item}: {why.rstrip('.')}." for item, why in list(obstacles.items())[:MAX_NAMED])
        more = f"\nAnd {len(obstacles) - MAX_NAMED:,} more." * (len(obstacles) > MAX_NAMED)
        remedy = "Replace those files" if len(tagged) == len(obstacles) else "Choose another format"
        raise Refusal(
            f"{counted(len(obstacles), 'item')} cannot be exported as {choices.target}, so nothing was written."
            f"{named}{more}\n{remedy}, or leave them out with 'skip'."
        )
    cut = cut.without(lambda line: INEXPRESSIBLE if line.row.source_id in obstacles else "")
    if is_hidden:
        split = hide(snapshot, choices, cut, untagged)
        return Packing(snapshot, choices, split.cut, {name: file.facts for name, file in split.files.items()}, split)
    return Packing(
        snapshot, choices, cut.in_whole_groups() if is_native and snapshot.shape.format.links_rows else cut, usable
    )


def asset_facts(hashes: set[str], *columns: str, **conditions: str) -> Iterator[tuple[Any, ...]]:
    for batch in batches(hashes):
        yield from Asset.objects.filter(pk__in=batch, **conditions).values_list(*columns)


def _obstacle(choices: ExportChoices, line: Line, usable: Mapping[str, StoredMedia]) -> str:
    if lacking := next((media for media in line.content.all_media() if media.asset not in usable), None):
        return f"its file {lacking.path!r} is missing, broken or not checked yet"
    if blank := line.lacking - ({RequiredPart.KEY} if choices.variant.withhold_keys else set()):
        return f"its {min(blank)} is blank"
    if line.content.stray_key is not None:
        return "its key is not one of its options"
    return all_targets()[choices.target].obstacle(_sample(line, line.row.source_id), usable)


def _loss(snapshot: Snapshot, line: Line) -> str:
    try:
        snapshot.shape.require_expressible(line.content, line.row.record, with_tags=False)
    except BadRecord as error:
        return str(error)
    return ""


def _lasting_tags(line: Line, untagged: Mapping[str, Untagged]) -> str:
    for media in line.content.all_media():
        if media.asset and media.asset not in untagged:
            cause = "it is broken, has not been checked yet, or cannot be saved again without loss"
            return f"the tags cannot be removed from its file {media.path!r}: {cause}"
    return ""


def _untagged(name: str, file: Untagged) -> Written | Carried:
    def copy(target: IO[bytes]) -> None:
        with file.opened() as source:
            shutil.copyfileobj(source, target)

    return Carried(name, file.asset) if file.is_original else Written(name, copy, is_media=True)


def _earmark_record(line: Line) -> str:
    item = SourceItem(line.id, line.content, line.language, line.group)
    return earmark.FORMAT.write_new(item, _languages(line), line.lacking)


def _languages(line: Line) -> Languages:
    listed = {code: Listed(list(t.turns), t.option_list(line.content)) for code, t in line.carried.items()}
    return Languages(listed, line.language if line.translation else "")


def _sample(line: Line, item_id: str) -> Sample:
    return Sample(line.id, item_id, line.language, line.group, line.content)


def _usable(hashes: set[str]) -> dict[str, StoredMedia]:
    ready = asset_facts(hashes, "pk", "type", "content_type", "codec", "size", state=Asset.State.READY)
    return {pk: StoredMedia(*facts) for pk, *facts in ready}

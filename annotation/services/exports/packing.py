"""Write an export's lines in the benchmark's own format, in Earmark's, or for a tool."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, Any

from django.conf import settings

from annotation.domain.errors import BadRecord, Refusal
from annotation.domain.item import SourceItem
from annotation.domain.text import counted
from annotation.files.json_records import JsonLayout
from annotation.files.records import Layout
from annotation.formats import earmark
from annotation.formats.base import Languages, Listed
from annotation.models import Asset
from annotation.services import store
from annotation.services.batches import batches
from annotation.services.exports.choices import NATIVE, ExportChoices
from annotation.services.exports.lines import Cut, Line, cut_of
from annotation.services.exports.snapshots import Snapshot
from annotation.services.exports.variants import varied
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
    """Those that can be used. Only a tool or a variant needs them."""

    def shipment(self, key: str) -> Shipment:
        name = re.sub(r"[^a-z0-9]+", "_", self.snapshot.benchmark.name.lower()).strip("_")[:40] or "benchmark"
        samples = list(map(_sample, self.cut.lines))
        return Shipment(f"{name}_{key}", samples, self.assets, _opened, settings.EARMARK_DECODE_SECONDS)

    def bytes_to_rewrite(self) -> int:
        if self.choices.is_for_a_tool:
            return all_targets()[self.choices.target].bytes_to_rewrite(self.shipment(""))
        embedded = set().union(*(layout.embedded_in(record) for _, layout, record in self._records))
        return sum(size for (size,) in asset_facts(embedded, "size"))

    def files(self, key: str, *, with_media: bool = True) -> Iterator[Written | Carried]:
        if self.choices.is_for_a_tool:
            yield from all_targets()[self.choices.target].files(self.shipment(key))
            return
        records: dict[str, list[str]] = {name: [] for name in self.layouts}
        beside: dict[str, str] = {}
        for line, (name, layout, record) in zip(self.cut.lines, self._records, strict=True):
            records[name].append(record)
            if with_media:
                inside = layout.embedded_in(record)
                beside |= {m.place: m.asset for m in line.content.all_media() if m.asset and m.asset not in inside}
        for name, layout in self.layouts.items():
            yield _data_file(name, layout, records[name])
        yield from (Carried(place, asset) for place, asset in beside.items() if place not in records)

    def file_of(self, line: Line) -> str:
        """Where the benchmark's own format has several."""
        return line.row.source_file if self.choices.target == NATIVE and len(self.layouts) > 1 else ""

    @cached_property
    def layouts(self) -> Mapping[str, Layout]:
        if self.choices.target == NATIVE:
            return self.snapshot.shape.layouts
        return {f"{PurePosixPath(self.snapshot.file_name).stem}.earmark.jsonl": JsonLayout()}

    @cached_property
    def _records(self) -> list[tuple[str, Layout, str]]:
        written = []
        for line in self.cut.lines:
            listed = {code: Listed(list(t.turns), t.option_list(line.content)) for code, t in line.carried.items()}
            languages = Languages(listed, line.language if line.translation else "")
            if self.choices.target == NATIVE:
                shape, row = self.snapshot.shape, line.row
                write = shape.write_unedited if line.content is row.source_content else shape.write
                name, record = row.source_file, write(line.content, row.record, languages)
            else:
                item = SourceItem(line.id, line.content, line.language, line.group)
                name, record = next(iter(self.layouts)), earmark.FORMAT.write_new(item, languages)
            written.append((name, self.layouts[name], record))
        return written


def pack(snapshot: Snapshot, choices: ExportChoices) -> Packing:
    """Refuses before anything is written."""
    cut, is_native = cut_of(snapshot, choices), choices.target == NATIVE
    is_looked_at = choices.is_for_a_tool or not choices.variant.is_plain
    usable = _usable({asset for line in cut.lines for asset in line.content.assets()} if is_looked_at else set())
    if is_native:
        cut = cut.without(lambda line: UNWRITABLE if line.translation and _loss(snapshot, line) else "")
        if choices.variant.withhold_keys:
            _require_discreet(snapshot)
    videos = {pk for pk, asset in usable.items() if asset.type == "video"}
    cut = varied(cut, choices.variant, videos, snapshot.benchmark.secret, in_own_format=is_native)
    obstacles = {}
    if choices.is_for_a_tool:
        obstacles = {line.row.source_id: why for line in cut.lines if (why := _obstacle(choices, line, usable))}
    elif is_native and not choices.variant.is_plain:
        obstacles = {line.row.source_id: why for line in cut.lines if (why := _loss(snapshot, line))}
    if obstacles and not choices.skip:
        named = "".join(f"\n{item}: {why.rstrip('.')}." for item, why in list(obstacles.items())[:MAX_NAMED])
        more = f"\nAnd {len(obstacles) - MAX_NAMED:,} more." * (len(obstacles) > MAX_NAMED)
        raise Refusal(
            f"{counted(len(obstacles), 'item')} cannot be exported as {choices.target}, so nothing was written."
            f"{named}{more}\nChoose another format, or leave them out with 'skip'."
        )
    cut = cut.without(lambda line: INEXPRESSIBLE if line.row.source_id in obstacles else "")
    return Packing(
        snapshot, choices, cut.in_whole_groups() if is_native and snapshot.shape.format.links_rows else cut, usable
    )


def asset_facts(hashes: set[str], *columns: str, **conditions: str) -> Iterator[tuple[Any, ...]]:
    for batch in batches(hashes):
        yield from Asset.objects.filter(pk__in=batch, **conditions).values_list(*columns)


def _obstacle(choices: ExportChoices, line: Line, usable: Mapping[str, StoredMedia]) -> str:
    if lacking := next((media for media in line.content.all_media() if media.asset not in usable), None):
        return f"its file {lacking.path!r} is missing, broken or not checked yet"
    if line.content.stray_key is not None:
        return "its key is not one of its options"
    return all_targets()[choices.target].obstacle(_sample(line), usable)


def _loss(snapshot: Snapshot, line: Line) -> str:
    try:
        snapshot.shape.require_expressible(line.content, line.row.record, with_tags=False)
    except BadRecord as error:
        return str(error)
    return ""


def _require_discreet(snapshot: Snapshot) -> None:
    shape = snapshot.shape
    for row in snapshot.rows:
        if clue := shape.format.clue_to_key(shape.layouts[row.source_file].parse(row.source)):
            raise Refusal(
                f"In the {shape.format.title} format, {clue} would give the keys away. "
                "To withhold them, export as earmark, parquet or for a harness."
            )


def _sample(line: Line) -> Sample:
    return Sample(line.id, line.row.source_id, line.language, line.group, line.content)


def _usable(hashes: set[str]) -> dict[str, StoredMedia]:
    ready = asset_facts(hashes, "pk", "type", "content_type", "codec", "size", state=Asset.State.READY)
    return {pk: StoredMedia(*facts) for pk, *facts in ready}


def _data_file(name: str, layout: Layout, records: list[str]) -> Written:
    def fetch(sha256: str) -> bytes:
        with _opened(sha256) as file:
            return file.read()

    return Written(name, lambda file: file.writelines(layout.write(records, fetch)), is_data=True)


def _opened(sha256: str) -> AbstractContextManager[IO[bytes]]:
    return store.opened(Asset(sha256=sha256).stored_name)

"""Give a benchmark back, in the format it came in or in Earmark's."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from annotation.domain.errors import BadFile, NotFound, Refusal
from annotation.domain.item import Content, SourceItem
from annotation.domain.languages import clean_language
from annotation.files.archives import stream_zip
from annotation.files.json_records import Layout
from annotation.formats import earmark, format_named
from annotation.models import Asset, Benchmark, Item, Role, Status
from annotation.services import store
from annotation.services.access import Actor, benchmark_for, named
from annotation.services.batches import batches
from annotation.services.jobs import Progress, no_progress

TARGETS = ("native", "earmark")
OTHER_LANGUAGE = "other-language"


@dataclass(frozen=True)
class ExportChoices:
    target: str = "native"
    everything: bool = False
    """Every item that is not dropped, validated or not."""
    language: str = ""
    relative_paths: bool = False


@dataclass(frozen=True)
class Export:
    benchmark: Benchmark
    file_name: str
    data: bytes
    items: int
    left_out: dict[str, int]
    media: dict[str, str]
    """Asset hashes, by their place in the export."""

    def files(self) -> Iterator[tuple[str, int, Iterable[bytes]]]:
        yield self.file_name, len(self.data), [self.data]
        for batch in batches(self.media.items()):
            assets = Asset.objects.only("size").in_bulk([sha256 for _, sha256 in batch])
            for place, sha256 in batch:
                asset = assets[sha256]
                yield place, asset.size, store.read(asset.stored_name, range(asset.size))

    def as_zip(self) -> Iterator[bytes]:
        return stream_zip(self.files())


def export(actor: Actor, benchmark_name: str, choices: ExportChoices) -> Export:
    by_token = named(Benchmark.objects.filter(pk__in=[actor.exports_of]), benchmark_name)
    benchmark = by_token or benchmark_for(actor, benchmark_name, Role.OWNER)
    if choices.target not in (*TARGETS, benchmark.format):
        raise Refusal(f"There is no export as {choices.target!r}. Choose from: {', '.join(TARGETS)}.")
    language = choices.language and clean_language(choices.language)
    if language and not benchmark.items.filter(language=language).exists():
        raise NotFound(f"No item of {benchmark.name} is written in {language}.")
    is_native = choices.target in ("native", benchmark.format)
    native = format_named(benchmark.format)

    records, media = [], {}
    left_out: Counter[str] = Counter()
    # One query, so that the export is the benchmark at one moment.
    rows = Item.objects.filter(benchmark=benchmark).with_status().order_by("position")
    for status, source_id, source, item_language, group, data in rows.values_list(
        "status", "source_id", "source", "language", "group", "revision__data"
    ).iterator():
        if language and item_language != language:
            left_out[OTHER_LANGUAGE] += 1
        elif status == Status.VALIDATED or (choices.everything and status != Status.DROPPED):
            content = Content.from_json(data)
            media.update({each.place: each.asset for each in content.all_media() if each.asset})
            if choices.relative_paths:
                content = content.map_media(lambda each: replace(each, path=each.place or each.path))
            item = SourceItem(source_id, content, item_language, group)
            records.append(native.write(item, source) if is_native else earmark.FORMAT.write_new(item))
        else:
            left_out[status] += 1

    layout = Layout(**benchmark.layout) if is_native else Layout()
    file_name = benchmark.file_name if is_native else f"{PurePosixPath(benchmark.file_name).stem}.earmark.jsonl"
    media.pop(file_name, None)
    return Export(benchmark, file_name, "".join(layout.join(records)).encode(), len(records), dict(left_out), media)


def write_to(result: Export, folder: Path, progress: Progress = no_progress) -> None:
    if (folder / result.file_name).resolve().as_uri() == result.benchmark.origin:
        raise BadFile(str(folder / result.file_name), "this is the file that was imported. Export to another folder.")
    for done, (name, _, chunks) in enumerate(result.files(), 1):
        target = folder / name
        draft = target.with_name(".earmark-part")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.writelines(chunks)
            draft.replace(target)
        except OSError as error:
            raise BadFile(
                str(target), f"it cannot be written ({error.strerror or error}). Choose another folder."
            ) from error
        progress("Writing files", done, len(result.media) + 1)

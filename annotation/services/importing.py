"""Import a benchmark: all of it, or nothing."""

import glob
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction

from annotation.domain.errors import Refusal
from annotation.domain.item import Content
from annotation.domain.languages import clean_language
from annotation.domain.text import clean_name
from annotation.files.archives import is_zip
from annotation.formats import format_named
from annotation.formats.reading import DataFile, read_data_file, read_folder
from annotation.models import Benchmark, Item, Job, Translation
from annotation.services import intake, jobs, uploads
from annotation.services.access import Actor, author_of, require_admin
from annotation.services.browsing import finding_counts
from annotation.services.jobs import Progress, no_progress
from annotation.services.previews import preview
from annotation.services.revisions import add_first_revisions, search_text


@dataclass(frozen=True)
class ImportChoices:
    name: str
    format: str = ""
    """Detected when empty."""
    language: str = "en"
    dry_run: bool = False


def start_import(
    actor: Actor, choices: ImportChoices, data: UploadedFile[bytes], media: UploadedFile[bytes] | None
) -> Job:
    require_admin(actor)
    files = {"data": data} | ({"media": media} if media else {})
    return uploads.enqueue_with(actor, Job.Kind.IMPORT, None, files, choices=asdict(_cleaned(choices)))


def run_import_job(job: Job, progress: Progress) -> dict[str, Any]:
    # An earlier attempt committed the benchmark, and died before it could say so.
    if job.benchmark:
        return summary(job.benchmark)

    def link(benchmark: Benchmark) -> None:
        Job.objects.filter(pk=job.pk).update(benchmark=benchmark)

    choices = ImportChoices(**job.arguments["choices"])
    with uploads.fetched(job) as files:
        return _import(author_of(job), choices, files["data"], files.get("media"), progress, link)


def import_path(
    actor: Actor, choices: ImportChoices, path: Path, media: Path | None = None, progress: Progress = no_progress
) -> dict[str, Any]:
    """Import from this machine's disk. The media check is left queued."""
    require_admin(actor)

    def remember_origin(benchmark: Benchmark) -> None:
        origin = next(path.rglob(glob.escape(benchmark.file_name)), path) if path.is_dir() else path
        Benchmark.objects.filter(pk=benchmark.pk).update(origin=origin.resolve().as_uri())

    return _import(actor, choices, path, media, progress, remember_origin)


def summary(benchmark: Benchmark) -> dict[str, Any]:
    return _summary(benchmark.format, benchmark.items.count(), finding_counts(benchmark))


def _summary(format_name: str, items: int, findings: dict[str, int]) -> dict[str, Any]:
    return {"format": format_name, "items": items, "added": items, "changed": 0, "removed": 0, "findings": findings}


def _cleaned(choices: ImportChoices) -> ImportChoices:
    name = clean_name(choices.name, "benchmark", in_urls=True)
    if Benchmark.objects.filter(name=name).exists():
        raise _name_taken(name)
    format_name = choices.format and format_named(choices.format).name
    return ImportChoices(name, format_name, clean_language(choices.language), choices.dry_run)


def _name_taken(name: str) -> Refusal:
    return Refusal(f"There is already a benchmark named {name!r}. Choose another name.", field="name")


def _import(
    actor: Actor,
    choices: ImportChoices,
    path: Path,
    media_path: Path | None,
    progress: Progress,
    before_commit: Callable[[Benchmark], None],
) -> dict[str, Any]:
    choices = _cleaned(choices)
    with _opened(path, media_path, choices.format, progress) as (data, folders):
        if choices.dry_run:
            return _summary(data.format.name, len(data.items), preview(data, folders, progress))
        paths = (media.path for item in data.items for media in item.content.all_media())
        media = intake.take_in(paths, folders, progress)
    progress("Saving items", 0, 0)
    contents = [item.content.map_media(lambda named: media[named.path]) for item in data.items]
    with transaction.atomic():
        try:
            benchmark = Benchmark.objects.create(
                name=choices.name,
                format=data.format.name,
                scorer=data.format.scorer,
                language=choices.language,
                file_name=data.path.name.encode(errors="replace").decode(),
                layout=asdict(data.layout),
            )
        except IntegrityError as error:
            raise _name_taken(choices.name) from error
        _save_items(actor, benchmark, data, contents)
        before_commit(benchmark)
        jobs.enqueue(actor, Job.Kind.PROBE, benchmark.pk)
    return summary(benchmark)


@contextmanager
def _opened(
    path: Path, media: Path | None, format_name: str, progress: Progress
) -> Iterator[tuple[DataFile, list[Path]]]:
    """The data file, and the folders to look for its media in."""
    with ExitStack() as stack:
        progress("Reading the file", 0, 0)
        if path.is_dir() or is_zip(path):
            folder = stack.enter_context(intake.as_folder(path, progress))
            data = read_folder(folder, path.name, format_name)
            folders = [data.path.parent, folder]
        else:
            data = read_data_file(path, format_name)
            folders = [path.parent]
        yield data, [stack.enter_context(intake.as_folder(media, progress))] if media else folders


def _save_items(actor: Actor, benchmark: Benchmark, data: DataFile, contents: list[Content]) -> None:
    first_members: dict[str, int] = {}
    items = Item.objects.bulk_create(
        [
            Item(
                benchmark=benchmark,
                source_id=item.id,
                position=position,
                source=source,
                language=item.language or benchmark.language,
                group=item.group,
                direction=item.direction,
                misalignment=item.misalignment,
                group_number=first_members.setdefault(item.group, position) if item.group else position,
                search_text=search_text(item.id, item.group, item.content),
            )
            for position, (item, source) in enumerate(zip(data.items, data.sources, strict=True))
        ],
        batch_size=500,
    )
    reason = f"Imported from {benchmark.file_name}"
    add_first_revisions(actor, list(zip(items, contents, strict=True)), reason)
    Translation.objects.bulk_create(
        [
            Translation(
                item=item,
                language=language,
                number=1,
                made_from=item.current,
                turns=list(texts.turns),
                options=dict(texts.options),
                reason=reason,
                **actor.signature(benchmark.pk),
            )
            for item, read in zip(items, data.items, strict=True)
            for language, texts in read.translations.items()
        ],
        batch_size=500,
    )

"""Supply the files that an import did not find or found broken, and those that the store has lost."""

from pathlib import Path
from typing import Any

from django.db.models import QuerySet

from annotation.domain.errors import Refusal
from annotation.domain.item import Media
from annotation.domain.progress import Progress, no_progress
from annotation.models import Asset, Benchmark, Item, Job, Revision, Role
from annotation.services.accounts.access import Actor, author_of, require_role
from annotation.services.db.batches import batches
from annotation.services.db.locks import in_short_transactions
from annotation.services.imports import late_files, lost_files
from annotation.services.items.revisions import add_revision
from annotation.services.items.sources import source_named, sources_of
from annotation.services.jobs import jobs, uploads
from annotation.services.storage import intake
from annotation.services.storage.store_lock import keeping_files

_LACKING = ("missing-media", "broken-media")


def start_adding_media(actor: Actor, benchmark: Benchmark, archive: uploads.Incoming, source: str = "") -> Job:
    require_role(actor, benchmark.pk, Role.OWNER)
    _items_to_supply(benchmark, source)
    return uploads.enqueue_with(actor, Job.Kind.ADD_MEDIA, benchmark.pk, {"media": archive}, source=source)


def run_add_media_job(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.benchmark is not None
    with uploads.fetched(job, progress) as files:
        zip_encoding, source = uploads.zip_encoding_of(job), job.arguments.get("source", "")
        return {"changed": add_media(author_of(job), job.benchmark, files["media"], progress, zip_encoding, source)}


@keeping_files()
def add_media(
    actor: Actor,
    benchmark: Benchmark,
    path: Path,
    progress: Progress = no_progress,
    zip_encoding: str = "",
    source: str = "",
) -> int:
    """Add media from a folder or zip, and queue the media check. Return the number of items that gained a file."""
    require_role(actor, benchmark.pk, Role.OWNER)
    broken = set(Asset.objects.filter(state=Asset.State.BROKEN).values_list("pk", flat=True))
    items = _items_to_supply(benchmark, source)
    present = Revision.objects.filter(pk__in=items.values("revision"))
    named = [media for revision in present.iterator() for media in revision.content.all_media()]
    wanted = {media.path for media in named if media.asset is None or media.asset in broken}
    lost = lost_files.lost_among((media.asset for media in named if media.asset), progress)
    sought = wanted | {media.path for media in named if media.asset in lost}
    with intake.as_folder(path, progress, zip_encoding) as folder:
        # Every path takes part, so that a sound clip's file is not taken for a missing one of the same name.
        supplied, files = intake.locate((media.path for media in named), [folder], progress, only=sought)
        regained = lost_files.put_back(files, lost)
        new_assets = {media.asset for name, media in supplied.items() if name in wanted}
        intake.keep([(asset, file) for asset, file in files if asset.pk in new_assets], progress)

    def mend(media: Media) -> Media:
        new = supplied.get(media.path)
        return new if new and new.asset and (media.asset is None or media.asset in broken) else media

    users = present.values_list("item", flat=True)
    changed = {pk for batch in batches(regained) for pk in users.filter(assets__in=batch)}

    has_runs = benchmark.runs.exists()

    def supply(ids: list[int]) -> None:
        mended = {}
        for item in Item.objects.filter(pk__in=ids, is_removed=False).select_related("revision").order_by("position"):
            content = item.current.content.map_media(mend)
            if content != item.current.content:
                add_revision(actor, item, content, "Media added")
                mended[item.pk] = content
                # The file's record named this media, so a new version must not take it for an edit.
                item.source_data = item.source_content.map_media(mend).to_json()
                item.source_hash = item.source_content.question_hash()
                item.save(update_fields=["source_data", "source_hash"])
                changed.add(item.pk)
        if has_runs:
            late_files.move_outputs(late_files.revisions_lacking_files(mended))

    lacking = items.filter(findings__code__in=_LACKING)
    in_short_transactions(benchmark.pk, sorted(set(lacking.values_list("pk", flat=True))), supply, most=40)
    jobs.enqueue(actor, Job.Kind.PROBE, benchmark.pk)
    return len(changed)


def _items_to_supply(benchmark: Benchmark, source: str) -> QuerySet[Item]:
    """Return the items that files may be for. Two sources can mean different files by one path, so it must be clear."""
    items = benchmark.items.present()
    if source:
        return items.filter(source_number=source_named(benchmark, source).number)
    lacking = set(items.filter(findings__code__in=_LACKING).values_list("source_number", flat=True).distinct())
    if len(lacking) > 1:
        names = ", ".join(each.name for each in sources_of(benchmark) if each.number in lacking)
        raise Refusal(
            f"Several sources lack media. Name the source that these files are for (--source): {names}.", field="source"
        )
    return items.filter(source_number__in=lacking) if lacking else items

"""Supply the files that an import did not find or found broken, and those that the store has lost."""

from pathlib import Path
from typing import Any

from annotation.domain.item import Media
from annotation.domain.progress import Progress, no_progress
from annotation.models import Asset, Benchmark, Item, Job, Revision, Role
from annotation.services.accounts.access import Actor, author_of, require_role
from annotation.services.db.batches import batches
from annotation.services.db.locks import in_short_transactions
from annotation.services.imports import lost_files
from annotation.services.items.revisions import add_revision
from annotation.services.jobs import jobs, uploads
from annotation.services.storage import intake
from annotation.services.storage.store_lock import keeping_files


def start_adding_media(actor: Actor, benchmark: Benchmark, archive: uploads.Incoming) -> Job:
    require_role(actor, benchmark.pk, Role.OWNER)
    return uploads.enqueue_with(actor, Job.Kind.ADD_MEDIA, benchmark.pk, {"media": archive})


def run_add_media_job(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.benchmark is not None
    with uploads.fetched(job, progress) as files:
        zip_encoding = uploads.zip_encoding_of(job)
        return {"changed": add_media(author_of(job), job.benchmark, files["media"], progress, zip_encoding)}


@keeping_files()
def add_media(
    actor: Actor, benchmark: Benchmark, path: Path, progress: Progress = no_progress, zip_encoding: str = ""
) -> int:
    """Add media from a folder or zip, and queue the media check. Return the number of items that gained a file."""
    require_role(actor, benchmark.pk, Role.OWNER)
    broken = set(Asset.objects.filter(state=Asset.State.BROKEN).values_list("pk", flat=True))
    present = Revision.objects.filter(pk__in=benchmark.items.present().values("revision"))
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

    def supply(ids: list[int]) -> None:
        for item in Item.objects.filter(pk__in=ids, is_removed=False).select_related("revision").order_by("position"):
            content = item.current.content.map_media(mend)
            if content != item.current.content:
                add_revision(actor, item, content, "Media added")
                # The file's record named this media, so a new version must not take it for an edit.
                item.source_data = item.source_content.map_media(mend).to_json()
                item.source_hash = item.source_content.question_hash()
                item.save(update_fields=["source_data", "source_hash"])
                changed.add(item.pk)

    lacking = benchmark.items.present().filter(findings__code__in=["missing-media", "broken-media"])
    in_short_transactions(benchmark.pk, sorted(set(lacking.values_list("pk", flat=True))), supply, most=40)
    jobs.enqueue(actor, Job.Kind.PROBE, benchmark.pk)
    return len(changed)

"""The list of images to regenerate, and the bulk upload of new ones."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import Exists, OuterRef, Q

from annotation.domain.edits import Edit
from annotation.domain.errors import BadFile, Refusal
from annotation.domain.illustrations import Illustration, Upload, illustrations_of
from annotation.files.image_names import Names, Target, is_present_name, own_name
from annotation.files.media_paths import is_hidden, successor, with_wrappers
from annotation.files.tables import inert_csv
from annotation.models import Benchmark, Finding, Item, Job, Revision, Role
from annotation.services import uploads
from annotation.services.access import Actor, author_of, require_role
from annotation.services.batches import batches
from annotation.services.images.image_states import (
    FINDINGS,
    ImageState,
    Standing,
    having_state,
    in_state,
    pictured,
    standings_of,
)
from annotation.services.imports import intake
from annotation.services.items import assets, editing
from annotation.services.items.revisions import add_revision
from annotation.services.jobs import Progress, no_progress
from annotation.services.locks import turn
from annotation.services.store_lock import keeping_files

COLUMNS = ("id", "option", "text", "question", "path", "file", "state", "reasons", "notes")

Place = tuple[int, tuple[str, str, str]]
"""An item's id, and the identity of one of its images."""


@dataclass
class Outcome:
    images: int = 0
    items: int = 0
    unchanged: int = 0
    """Files that an image already has, or had."""
    unused: dict[str, str] = field(default_factory=dict)
    """By file, the reason."""


def to_regenerate(actor: Actor, benchmark: Benchmark, *, with_findings: bool = False) -> Iterator[Standing]:
    """Those that were sent back or marked, and on request those with a finding that no review has accepted."""
    require_role(actor, benchmark.pk, Role.OWNER)
    having = having_state()
    wanted = having[ImageState.SENT_BACK] | having[ImageState.MARKED]
    if with_findings:
        flawed = Finding.objects.filter(item=OuterRef("pk"), code__in=FINDINGS, is_dismissed=False)
        wanted |= Q(Exists(flawed)) & ~having[ImageState.ACCEPTED]
    standings = (
        each for batch in batches(in_state(benchmark.items.filter(wanted), "")) for each in standings_of(batch)
    )
    return (each for each in standings if each.is_to_regenerate or (with_findings and each.findings))


def rows_to_regenerate(actor: Actor, benchmark: Benchmark, *, with_findings: bool) -> list[dict[str, str]]:
    return list(map(_row, to_regenerate(actor, benchmark, with_findings=with_findings)))


def as_csv(rows: Sequence[Mapping[str, str]]) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    return inert_csv([COLUMNS, *([row[column] for column in COLUMNS] for row in rows)]).encode("utf-8-sig")


def _row(each: Standing) -> dict[str, str]:
    image, item = each.image, each.item
    file = own_name(item.source_id, image.label) + ".png"
    reasons, notes = "; ".join([*each.reasons, *each.findings]), "\n".join(each.notes)
    cells = (item.source_id, image.label, image.option.text, item.current.content.question, image.media.path)
    return dict(zip(COLUMNS, (*cells, file, each.state.value, reasons, notes), strict=True))


def start_upload(actor: Actor, benchmark: Benchmark, archive: UploadedFile[bytes]) -> Job:
    require_role(actor, benchmark.pk, Role.OWNER)
    return uploads.enqueue_with(actor, Job.Kind.NEW_IMAGES, benchmark.pk, {"images": archive})


def run_upload_job(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.benchmark is not None
    with uploads.fetched(job) as files:
        return asdict(upload(author_of(job), job.benchmark, files["images"], progress, uploads.zip_encoding_of(job)))


@keeping_files()
def upload(
    actor: Actor, benchmark: Benchmark, path: Path, progress: Progress = no_progress, zip_encoding: str = ""
) -> Outcome:
    """From a folder or a zip. Doing it twice changes nothing more."""
    outcome, names = Outcome(), Names(_targets(actor, benchmark))
    with intake.as_folder(path, progress, zip_encoding) as folder:
        files = _files_in(folder)
        if not files:
            raise BadFile(path.name, "it has no files. It should hold the new images.")
        claims = _claims(files, names, outcome, progress)
        stored = _stored({name: files[name][0] for name in claims.values()}, outcome, progress)
    by_item: dict[int, dict[object, str]] = defaultdict(dict)
    for (item_id, identity), name in claims.items():
        by_item[item_id] |= {identity: name} if name in stored else {}
    for done, batch in enumerate(batches(by_item, 20)):
        progress("Replacing images", 20 * done, len(by_item))
        with turn(benchmark.pk):
            for item in Item.objects.filter(pk__in=batch).select_related("revision", "benchmark").order_by("position"):
                _replace(actor, item, by_item[item.pk], stored, outcome)
    outcome.unused = dict(sorted(outcome.unused.items()))
    return outcome


def _targets(actor: Actor, benchmark: Benchmark) -> list[Target[Place]]:
    wanted = {(each.item.pk, each.image.spot) for each in to_regenerate(actor, benchmark)}
    rows = pictured(benchmark.items.all()).values_list("pk", "source_id", "revision__data").iterator()
    targets = [
        Target((pk, image.identity), own_name(name, image.label), image.media.path, (pk, image.spot) in wanted)
        for pk, name, data in rows
        for image in illustrations_of(Revision(data=data).content)
    ]
    if not targets:
        raise Refusal(f"No item of {benchmark.name} has illustrations: images on options that also have text.")
    return targets


def _files_in(folder: Path) -> dict[str, tuple[Path, list[str]]]:
    """By name in the upload, each with the paths that it may stand for."""
    roots, found = with_wrappers(folder), {}
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        for file in (Path(parent, name) for name in sorted(names) if not is_hidden(name)):
            spellings = [file.relative_to(root).as_posix() for root in roots if file.is_relative_to(root)]
            # A name may hold bytes that are not text, which a job's result cannot.
            found[spellings[0].encode(errors="backslashreplace").decode()] = file, spellings
    return found


def _claims(
    files: Mapping[str, tuple[Path, list[str]]], names: Names[Place], outcome: Outcome, progress: Progress
) -> dict[Place, str]:
    """The one file that is to replace each image."""
    offered: dict[Place, dict[str, str]] = defaultdict(dict)
    for done, (name, (file, spellings)) in enumerate(files.items()):
        progress("Matching files", done, len(files))
        try:
            asset = _image_hash(file)
            places = _places_for(name, asset, names.fitting(spellings))
        except Refusal as refusal:
            outcome.unused[name] = str(refusal)
            continue
        for place in places:
            offered[place][asset] = name
        outcome.unchanged += not places
    had, claims, stale = _had({item for item, _ in offered}), {}, set()
    for place, by_asset in offered.items():
        # The folder that was imported may come back whole, with images that have since been replaced.
        fresh = [name for asset, name in by_asset.items() if (place[0], place[1][0], asset) not in had]
        stale |= set(by_asset.values()) - set(fresh)
        if len(fresh) == 1:
            claims[place] = fresh[0]
        else:
            outcome.unused |= dict.fromkeys(fresh, f"{' and '.join(fresh)} are for the same image. Keep one.")
    outcome.unchanged += len(stale - set(claims.values()))
    return claims


def _image_hash(file: Path) -> str:
    if not file.is_file():
        raise Refusal("It is not a file.")
    try:
        with file.open("rb") as opened:
            asset, is_image = intake.identify(opened)
    except OSError as error:
        raise Refusal(f"It cannot be read ({error.strerror}).") from error
    if not is_image:
        raise Refusal("It is not a PNG, JPEG or WebP image.")
    return asset.sha256


def _places_for(name: str, asset: str, groups: Sequence[Sequence[Target[Place]]]) -> list[Place]:
    """Where several images answer to a name, those on the list come first."""
    if not groups:
        raise Refusal("It matches no image. Name it as the list's “path” or “file” column does.")
    likely = [group for group in groups if any(target.is_wanted for target in group)] or groups
    wanted = [target.key for target in likely[0] if target.is_wanted]
    if not (wanted and len(likely) == 1) and any(target.key[1][2] == asset for group in groups for target in group):
        return []
    if len(likely) > 1:
        raise Refusal(f"It fits both {likely[0][0].path} and {likely[1][0].path}. Keep its folders, or rename it.")
    if places := wanted or [target.key for target in likely[0] if is_present_name(target, name)]:
        return places
    raise Refusal(f"That image has been replaced since. To replace it again, name the file {likely[0][0].own_name}.")


def _had(item_ids: set[int]) -> set[tuple[int, str, str | None]]:
    revisions = (each for batch in batches(item_ids) for each in Revision.objects.filter(item__in=batch))
    return {(r.item_id, image.spot, image.media.asset) for r in revisions for image in illustrations_of(r.content)}


def _stored(files: Mapping[str, Path], outcome: Outcome, progress: Progress) -> dict[str, Upload]:
    stored = {}
    for done, (name, path) in enumerate(files.items()):
        progress("Checking images", done, len(files))
        try:
            with path.open("rb") as file:
                stored[name] = assets.keep_image(file, "It")
        except Refusal as refusal:
            outcome.unused[name] = str(refusal)
    return stored


def _replace(
    actor: Actor, item: Item, files: Mapping[object, str], stored: Mapping[str, Upload], outcome: Outcome
) -> None:
    present: dict[object, Illustration] = {image.identity: image for image in illustrations_of(item.current.content)}
    for name in (name for identity, name in files.items() if identity not in present):
        outcome.unused[name] = f"Item {item.source_id} changed during the upload. Look at it, and upload again."
    new = {
        present[identity].spot: successor(present[identity].media, stored[name].asset, stored[name].suffix, True)
        for identity, name in files.items()
        if identity in present
    }
    if not new:
        return
    try:
        content = editing.edited(item, Edit(illustrations=new), {})
    except Refusal as refusal:
        outcome.unused |= dict.fromkeys(files.values(), str(refusal))
        return
    add_revision(actor, item, content, "New images uploaded")
    outcome.images, outcome.items = outcome.images + len(new), outcome.items + 1

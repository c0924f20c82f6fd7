"""Give a benchmark back: what is validated now or a release, in any target and variant."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from uuid import UUID

from annotation.domain.errors import BadFile, NotFound, Refusal
from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import counted
from annotation.models import Benchmark, ExportedFile, Job, Release, Role
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, benchmark_for, named
from annotation.services.db.consistent_reads import write_after_reading
from annotation.services.db.memory import building_much
from annotation.services.exports import bundles, snapshots
from annotation.services.exports.bundles import Export
from annotation.services.exports.choices import EARMARK, NATIVE, ExportChoices
from annotation.services.exports.hidden_splits import require_same_options
from annotation.services.exports.preparing import pack
from annotation.services.items.selecting import require_known
from annotation.services.items.sources import imported_checksums, sources_of
from annotation.services.jobs import jobs
from annotation.services.reporting import workload
from annotation.services.reporting.settled_reads import has_long_work_due, read_settled
from annotation.services.storage.bundle_files import BundleFile, FileRole
from annotation.services.storage.destinations import Destination, make_folder

# Beyond either, a bundle takes too long for a request.
MAX_ROWS_AT_ONCE = 20_000
MAX_BYTES_AT_ONCE = 64 * 2**20
MAX_BYTES_IN_MEMORY = 4 * 2**20


def exportable(actor: Actor, benchmark_name: str) -> Benchmark:
    """Return the benchmark if the actor may export it: as an owner, or with a token that opens its exports."""
    by_token = named(Benchmark.objects.filter(pk__in=[actor.exports_of]), benchmark_name)
    return by_token or benchmark_for(actor, benchmark_name, Role.OWNER)


def release_named(benchmark: Benchmark, name: str) -> Release:
    releases = benchmark.releases.filter(number__isnull=False).order_by("number")
    is_number = name.isdecimal() and len(name) < 10
    release = releases.last() if name == "latest" else releases.filter(number=int(name)).first() if is_number else None
    if release is None:
        last = releases.last()
        known = f"Choose from 1 to {last.number}, or latest." if last else "It has no release yet, so make one first."
        raise NotFound(f"{benchmark.name} has no release {name!r}. {known}")
    return release


def export_to(
    actor: Actor,
    benchmark_name: str,
    choices: ExportChoices,
    folder: Path,
    progress: Progress = no_progress,
    *,
    overwrite: bool = False,
) -> Export:
    """Write an export to a folder, in place of the benchmark's earlier export there."""
    result = export_of(exportable(actor, benchmark_name), choices, progress)
    for target in (folder / file.name for file in result.data_files):
        if target.resolve().as_uri() in result.benchmark.origin.split():
            raise BadFile(str(target), "this is the file that was imported. Export to another folder.")
    checksums = {member.name: member.sha256 for member in result.members}
    # By the secret, since a benchmark's name and number may go to another after it is deleted.
    destination = Destination(folder, checksums, f"export {result.benchmark.secret}", overwrite=overwrite)
    if choices.variant.withhold_keys and (other := next(destination.other_files(), None)):
        raise BadFile(
            str(other),
            "this file would stay beside the hidden split, and it may hold the keys. Nothing was written. "
            "Move it away, or export to an empty folder.",
        )
    record_handover(actor, result)
    make_folder(folder)
    destination.write(_contents(result.members, progress))
    return result


def _contents(members: Sequence[BundleFile], progress: Progress) -> Iterator[tuple[str, Iterator[bytes]]]:
    def chunks(member: BundleFile) -> Iterator[bytes]:
        yield from member.read(range(member.size))

    for done, member in enumerate(members):
        progress("Writing files", done, len(members))
        yield member.name, chunks(member)


def record_handover(actor: Actor, result: Export) -> None:
    """Log an export, and note its files so that an import can recognise them. Call it before a byte is sent."""
    written = {member.sha256 for member in result.members if member.role in (FileRole.DATA, FileRole.OTHER)}
    written -= imported_checksums(result.benchmark)
    files = [ExportedFile(benchmark=result.benchmark, sha256=each) for each in written]
    write_after_reading(lambda: ExportedFile.objects.bulk_create(files, ignore_conflicts=True))
    choices = result.choices
    source = f"release {choices.release}" if choices.release else "validated or not" if choices.everything else ""
    what = f"{counted(result.items, 'item')} as {choices.target}"
    parts = [what, source, choices.language, choices.selection.in_words(), *choices.variant.in_words()]
    log.record_export(actor, result.benchmark, ", ".join(filter(None, parts)))


def export_of(benchmark: Benchmark, choices: ExportChoices, progress: Progress = no_progress) -> Export:
    result = _export(benchmark, choices, progress, with_media=True, may_take_long=True)
    assert isinstance(result, Export)
    return result


def request_export(
    actor: Actor, benchmark_name: str, choices: ExportChoices, *, with_media: bool, follows_jobs: bool = False
) -> Export | Job:
    """Return the export or, if it is large, the job that builds it. Equal requests share that job.

    Telling whether a large bundle is built already means reading every item. If the client `follows_jobs`, rather than
    repeats its request, that is left to the job too.
    """
    benchmark = exportable(actor, benchmark_name)
    is_large = not choices.release and benchmark.items.all()[MAX_ROWS_AT_ONCE:].exists()
    must_wait = (is_large or follows_jobs) and not choices.release and has_long_work_due(benchmark)
    if must_wait or (is_large and follows_jobs and choices.is_kept):
        result: Export | ExportChoices = choices
    else:
        with workload.one_large_report(workload.SECONDS_TO_WAIT) if is_large else nullcontext():
            result = _export(benchmark, choices, no_progress, with_media=with_media, may_take_long=False)
    if isinstance(result, Export):
        return result
    earlier = benchmark.jobs.filter(kind=Job.Kind.BUNDLE).order_by("-created_at")[:50]
    job = next((job for job in earlier if ExportChoices.from_json(job.arguments["choices"]) == result), None)
    if job and job.state == Job.State.FAILED and not job.result.get("was_reported"):
        # Said once, so that whoever polls is told and the next request tries again.
        Job.objects.filter(pk=job.pk).update(result={"was_reported": True})
        return job
    if job and not job.is_over:
        return job
    return jobs.enqueue(actor, Job.Kind.BUNDLE, benchmark.pk, arguments={"choices": asdict(result)})


def run_bundle_job(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.benchmark is not None
    choices = ExportChoices.from_json(job.arguments["choices"])
    result = _export(job.benchmark, choices, progress, with_media=True, may_take_long=True, must_store=True)
    assert isinstance(result, Export)
    return {"bundle": result.key}


def built_by(actor: Actor, benchmark_name: str, job_id: UUID) -> Export | Job:
    benchmark = exportable(actor, benchmark_name)
    job = benchmark.jobs.filter(pk=job_id, kind=Job.Kind.BUNDLE).first()
    result = bundles.stored(benchmark, job.result["bundle"]) if job and job.state == Job.State.DONE else job
    if result is None:
        raise NotFound("There is no such export, or it has been cleared away. Ask for it again.")
    return result


@building_much()
def _export(
    benchmark: Benchmark,
    choices: ExportChoices,
    progress: Progress,
    *,
    with_media: bool,
    may_take_long: bool,
    must_store: bool = False,
) -> Export | ExportChoices:
    """Build or find an export. If it must wait for a job, return its choices instead, with the release pinned."""
    release = release_named(benchmark, choices.release) if choices.release else None
    own_format = snapshots.own_format(benchmark, release, choices.selection)
    if not own_format and choices.target in {source.format for source in sources_of(release or benchmark)} - {EARMARK}:
        raise Refusal(
            f"The format {choices.target} cannot hold these items, because they are from several sources or their "
            "options have images. Choose another format, such as Earmark or parquet (--as earmark).",
            field="as",
        )
    choices = replace(choices, release=str(release.number) if release else "").cleaned(own_format)
    require_same_options(benchmark, choices.variant)
    if release and (kept := bundles.stored(benchmark, bundles.key_of_release(release, choices))):
        return kept
    if release and not may_take_long and release.item_count * choices.variant.rows_per_item > MAX_ROWS_AT_ONCE:
        return choices
    progress("Reading items", 0, 0)
    if release:
        snapshot = snapshots.as_released(release, choices.selection)
    else:
        require_known(benchmark, choices.selection)
        snapshot = read_settled(benchmark, lambda: snapshots.as_it_is(benchmark, choices.selection))
    if (
        not may_take_long
        and choices.variant.rows_per_item > 1
        and len(snapshot.rows) * choices.variant.rows_per_item > 5 * MAX_ROWS_AT_ONCE
    ):
        return choices
    if choices.target == NATIVE and not snapshot.has_own_format:
        raise Refusal("The selected items changed just now. Try again.")
    packing = pack(snapshot, choices)
    rewritten = packing.bytes_to_rewrite()
    if not (choices.is_kept or must_store) and rewritten <= MAX_BYTES_IN_MEMORY:
        return bundles.in_memory(packing, with_media=with_media)
    key = bundles.key_of(packing)
    if kept := bundles.stored(benchmark, key):
        return kept
    if not may_take_long and (rewritten > MAX_BYTES_AT_ONCE or len(packing.whole.lines) > MAX_ROWS_AT_ONCE):
        return choices
    return bundles.build(packing, key, progress)

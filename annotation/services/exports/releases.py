"""Freeze what is validated, under a number."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Max, Q, QuerySet

from annotation.domain.errors import Refusal
from annotation.domain.hashing import number_for
from annotation.domain.item import Aspect
from annotation.domain.languages import clean_language
from annotation.domain.progress import Progress
from annotation.domain.selection import ALL_ITEMS, Selection
from annotation.domain.text import clean_long_text, counted
from annotation.kinds import all_kinds, kinds_reviewing
from annotation.models import Benchmark, Job, Release, ReleaseItem, Role, Status, TranslationState
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, author_of, require_role
from annotation.services.db.batches import batches
from annotation.services.db.locks import short_transaction
from annotation.services.db.memory import building_much, give_memory_back
from annotation.services.db.rows import WORTH_ANALYSING, analyse, insert
from annotation.services.drafts.discarding import delete_in_batches
from annotation.services.exports import exporting, snapshots
from annotation.services.exports.choices import ExportChoices
from annotation.services.exports.release_changes import ReleaseChange, changes_since, previous
from annotation.services.exports.release_reviews import Reviews, study_figures
from annotation.services.exports.snapshots import Snapshot, SnapshotRow
from annotation.services.items import browsing, selecting
from annotation.services.jobs import jobs
from annotation.services.reporting.settled_reads import read_settled

MAX_TEXT_LENGTH = 5_000
_ENTRY = ("item", "revision", "position", "status", "record", "translations", "reviews")
_IN_BRIEF = ("source_id", "is_edited", "digest")


@dataclass(frozen=True)
class ReleasePlan:
    kinds: Sequence[str] = ()
    """The reviews that an item must have passed."""
    languages: Sequence[str] = ()
    """The languages in which an item must be validated."""
    licence: str | None = None
    credit: str | None = None
    """For the licence and the credit, None means that of the last release."""
    note: str = ""
    selection: Selection = ALL_ITEMS


def requirable_kinds() -> dict[str, str]:
    return {kind.name: kind.title for kind in all_kinds().values() if kind.objections}


def releases_of(benchmark: Benchmark) -> QuerySet[Release]:
    return benchmark.releases.filter(number__isnull=False).defer("sources", "figures").order_by("-number")


def summary_of(release: Release) -> dict[str, Any]:
    return {
        "release": release.number,
        "created_at": release.created_at.isoformat(),
        "items": release.item_count,
        **{name: dict(sorted(getattr(release, name).items())) for name in ("languages", "left_out")},
        "checksum": release.checksum,
        "note": release.note,
    }


def compared(release: Release, since: str) -> tuple[Release | None, list[ReleaseChange]]:
    """Return the earlier release and the changes."""
    earlier = earlier_than(release, since)
    return earlier, changes_since(release, earlier)


def earlier_than(release: Release, since: str) -> Release | None:
    """Return the release to compare with. `since`: a number, "import", or empty for whichever came before."""
    if since in ("", "import"):
        return None if since else previous(release)
    return exporting.release_named(release.benchmark, since)


def start_release(actor: Actor, benchmark: Benchmark, plan: ReleasePlan) -> Job:
    require_role(actor, benchmark.pk, Role.OWNER)
    if unknown := [kind for kind in plan.kinds if kind not in requirable_kinds()]:
        choices = ", ".join(requirable_kinds())
        raise Refusal(f"No review called {unknown[0]!r} accepts items. Choose from: {choices}.", field="kinds")
    translated = browsing.translated_languages(benchmark)
    languages = sorted(set(map(clean_language, plan.languages)))
    known = {*translated, *browsing.languages_of(benchmark)}
    if unknown := [code for code in languages if code not in known]:
        choices = ", ".join(sorted(known))
        raise Refusal(f"{benchmark.name} has nothing in {unknown[0]}. Choose from: {choices}.", field="languages")
    if not languages and any(kind in kinds_reviewing(Aspect.TRANSLATION) for kind in plan.kinds):
        if not translated:
            raise Refusal(f"{benchmark.name} has no translations to have been reviewed.", field="kinds")
        languages = translated
    selecting.require_known(benchmark, plan.selection)
    last = releases_of(benchmark).first()
    texts = {
        name: clean_long_text(getattr(last, name, "") if given is None else given, f"The {name}", name, MAX_TEXT_LENGTH)
        for name, given in {"licence": plan.licence, "credit": plan.credit, "note": plan.note}.items()
    }
    plan = ReleasePlan(sorted(set(plan.kinds)), languages, selection=plan.selection, **texts)
    arguments = {"plan": asdict(plan), "version": benchmark.switches.get("")}
    return jobs.enqueue(actor, Job.Kind.RELEASE, benchmark.pk, arguments=arguments)


def run_release_job(job: Job, progress: Progress) -> dict[str, Any]:
    benchmark = job.benchmark
    assert benchmark is not None
    release = job.releases.filter(number__isnull=False).first() or _freeze(job, benchmark, progress)
    give_memory_back()
    exporting.export_of(benchmark, ExportChoices(release=str(release.number)), progress)
    return summary_of(release)


@building_much()
def _freeze(job: Job, benchmark: Benchmark, progress: Progress) -> Release:
    """Write a release without holding the lock, so that people can go on answering. It is hidden until complete."""
    asked = job.arguments["plan"]
    plan = ReleasePlan(**asked | {"selection": Selection.from_json(asked.get("selection", {}))})
    if job.arguments.get("version") != benchmark.switches.get(""):
        raise Refusal("A new version was imported while this release waited. Check the items, then release again.")
    progress("Reading items", 0, 0)
    figures, snapshot = read_settled(benchmark, lambda: _read(benchmark, plan.selection))
    rows = snapshot.rows
    for row in rows:
        row.status = _lack(row, plan) if row.status == Status.VALIDATED else row.status
    linked = {source.number for source in snapshot.sources if source.shape.format.links_rows}
    broken = {row.group for row in rows if row.status != Status.VALIDATED and row.source_number in linked}
    for row in rows:
        row.status = Status.HELD_BACK.value if row.status == Status.VALIDATED and row.group in broken else row.status
    kept = [row for row in rows if row.status == Status.VALIDATED]
    left_out = Counter(row.status for row in rows if row.status != Status.VALIDATED)
    if not kept:
        reasons = ", ".join(f"{why}: {count:,}" for why, count in left_out.items())
        how = " as required" if plan.kinds or plan.languages else ""
        which = "selected item" if plan.selection else "item"
        raise Refusal(f"No {which} is validated{how}, so nothing was released ({reasons}).")

    last = releases_of(benchmark).first()
    release = Release.objects.create(
        benchmark=benchmark,
        job=job,
        required_kinds=plan.kinds,
        required_languages=plan.languages,
        selected_by=plan.selection.to_json(),
        **{name: getattr(plan, name) for name in ("licence", "credit", "note")},
        datasheet=last.datasheet if last else {},
        datasheet_tells_no_key=bool(last and last.datasheet_tells_no_key),
        format=snapshot.shape.format.name if snapshot.has_own_format else "",
        sources=benchmark.sources,
        figures=figures,
        checksum=hashlib.sha256("".join(row.checksum for row in kept).encode()).hexdigest(),
        item_count=len(kept),
        languages=Counter(code for row in kept for code in {row.language, *row.accepted}),
        left_out=left_out,
        **author_of(job).signature(benchmark.pk),
    )
    for batch in batches(enumerate(rows), 2000):
        progress("Freezing items", batch[0][0], len(rows))
        entries = [_entry(position, row) for position, row in batch]
        with short_transaction(benchmark.pk):
            if not Release.objects.filter(pk=release.pk).exists():
                break
            insert(ReleaseItem, _ENTRY + _IN_BRIEF, entries, release=release)
    if len(rows) >= WORTH_ANALYSING:
        analyse(ReleaseItem)
    with short_transaction(benchmark.pk):
        # A worker that was given up for dead may have finished it after all.
        finished = job.releases.filter(number__isnull=False).first()
        if finished is None:
            release.number = (benchmark.releases.aggregate(last=Max("number"))["last"] or 0) + 1
            release.save(update_fields=["number"])
            what = f"Release {release.number}, of {counted(release.item_count, 'item')}"
            log.record(author_of(job), log.Action.RELEASE, benchmark, what, reason=release.note)
    _discard_unfinished(job, benchmark)
    return finished or release


def _read(benchmark: Benchmark, selection: Selection) -> tuple[list[dict[str, Any]], Snapshot]:
    # One after the other, since each takes much memory.
    figures = list(study_figures(benchmark))
    give_memory_back()
    snapshot = snapshots.as_it_is(benchmark, selection)
    reviews, item_ids = Reviews(benchmark), {row.item: row.source_id for row in snapshot.rows}
    for row in snapshot.rows:
        row.reviews = reviews.take(row, item_ids)
    return figures, snapshot


def _discard_unfinished(job: Job, benchmark: Benchmark) -> None:
    """Delete the unfinished releases that other attempts at the job have written."""
    delete_in_batches(benchmark.pk, ReleaseItem.objects.filter(release__in=job.releases.filter(number=None)), most=2000)
    with short_transaction(benchmark.pk):
        job.releases.filter(number=None).delete()


def _lack(row: SnapshotRow, plan: ReleasePlan) -> str:
    """Return a status for the first requirement that a validated item fails, or "validated" if it meets all."""
    passed = {review["kind"] for review in row.reviews if review["aspect"] == Aspect.QUESTION}
    # Images are accepted in every validated item, and translations are required by language.
    kinds = (kind for kind in plan.kinds if kind in kinds_reviewing(Aspect.QUESTION) and kind not in passed)
    languages = (code for code in plan.languages if code not in (row.language, *row.accepted))
    return next((f"lacks-{name}" for name in (*kinds, *languages)), Status.VALIDATED.value)


def _entry(position: int, row: SnapshotRow) -> tuple[Any, ...]:
    translations = {code: (each.pk, each.state) for code, each in row.translations.items()}
    texts = map(json.dumps, (row.frozen(), translations, row.reviews))
    digest = number_for(json.dumps([row.source_id, row.revision, row.status, translations]))
    is_edited = row.source_content is not row.content
    return row.item, row.revision, position, row.status, *texts, row.source_id, is_edited, digest


def is_up_to_date(release: Release) -> bool:
    """Tell whether the release has the items and translations that are validated now, of those that it wanted."""
    validated = release.benchmark.items.in_status(Status.VALIDATED).values_list("pk", "revision")
    unwanted = Q(status=snapshots.NOT_SELECTED) | Q(status__startswith="lacks-")
    ignored = set(release.entries.filter(unwanted).values_list("item", flat=True))
    entries = release.entries.filter(status=Status.VALIDATED)
    released = dict(entries.values_list("item", "revision"))
    if released != {pk: revision for pk, revision in validated if pk not in ignored}:
        return False
    accepted = browsing.accepted_translations().filter(item__benchmark=release.benchmark_id).values_list("pk", "item")
    listed = (each for languages in entries.values_list("translations", flat=True) for each in languages.values())
    then = {pk for pk, state in listed if state == TranslationState.ACCEPTED}
    return then == {pk for pk, item in accepted if item in released}

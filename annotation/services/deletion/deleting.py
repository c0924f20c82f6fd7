"""What a deletion takes, and the deletion. docs/deleting.md says why some things stay."""

import logging
from dataclasses import dataclass
from typing import Any

from django.db import IntegrityError
from django.db.models import QuerySet

from annotation.domain.errors import NotFound, Refusal
from annotation.domain.text import counted, tidy
from annotation.models import (
    Acceptance,
    Answer,
    Attachment,
    Benchmark,
    Consent,
    Decision,
    Dispute,
    Job,
    Leftover,
    Revision,
    Role,
    Study,
    Translation,
)
from annotation.services import log, store, uploads
from annotation.services.access import Actor, require_admin, require_role
from annotation.services.deletion import leftovers
from annotation.services.deletion.cascade import delete_with_dependents
from annotation.services.exports.bundle_files import own_files
from annotation.services.locks import writing
from annotation.services.quality.erasure import erase_from_log

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loss:
    answers: int
    """Practice, gold, surplus and changes of mind too."""
    lost: list[str]
    kept: list[str]


def noun_for(target: Benchmark | Study) -> str:
    return "study" if isinstance(target, Study) else "benchmark"


def loss_of(actor: Actor, target: Benchmark | Study) -> Loss:
    _require_right(actor, target)
    studies = _studies_of(target)
    answers = Answer.objects.filter(hold__enrolment__study__in=studies).count()
    consents = Consent.objects.filter(enrolment__study__in=studies).count()
    counts = [
        (answers, f"{counted(answers, 'answer')}, with the time that people are paid for"),
        (consents, counted(consents, "record of consent", "records of consent")),
    ]
    if isinstance(target, Study):
        accepted = Acceptance.objects.filter(unit__study=target).values("item").distinct().count()
        disputed = Dispute.objects.filter(unit__study=target, decision=None).count()
        counts += [
            (accepted, f"What it accepted of {counted(accepted, 'item')}, which may then no longer be validated"),
            (disputed, f"{counted(disputed, 'open dispute')}, which will no longer hold any item back"),
            (1, "Its settings, instructions, practice, gold and open link"),
        ]
        kept = ["Items, edits, decisions and releases", "People, their links, and the record of what they have seen"]
        kept += ["The log"]
    else:
        rows: list[tuple[QuerySet[Any], str, str]] = [
            (target.items.all(), "item", "items"),
            (studies, "study", "studies"),
            (Translation.objects.filter(item__benchmark=target, is_present=True), "translation", ""),
            (Decision.objects.filter(item__benchmark=target), "decision", ""),
            (target.releases.exclude(number=None), "release", ""),
            (target.runs.all(), "model's run", "models' runs"),
            (target.people.all(), "person, with their link", "people, with their links"),
        ]
        counts += [(count := each.count(), counted(count, *nouns)) for each, *nouns in rows]
        counts += [(1, "Its tokens, its jobs, and the media that no other benchmark has")]
        kept = ["The files that you imported from, and any export or backup that you have made"]
        kept += ["The log, without annotators' names"]
    return Loss(answers, [words for count, words in counts if count], kept)


def delete(actor: Actor, target: Benchmark | Study, typed_name: str) -> Loss:
    """All or nothing. The files follow with `clear_files`."""
    _require_right(actor, target)
    benchmark = target.benchmark if isinstance(target, Study) else target
    rows, noun = type(target).objects.filter(pk=target.pk), noun_for(target)
    try:
        with writing(benchmark.pk):
            if not rows.exists():
                raise NotFound(f"This {noun} has been deleted already.")
            # Counted under the lock, since the first answer may have come after the question was asked.
            loss = loss_of(actor, target)
            if (loss.answers or typed_name) and tidy(typed_name) != target.name:
                has = f"has {counted(loss.answers, 'answer')}" if loss.answers else "has another name"
                raise Refusal(f"Nothing was deleted. The {noun} {has}: confirm with “{target.name}”.", field="name")
            _require_no_running_job(benchmark)
            _note_files(target)
            if isinstance(target, Benchmark):
                erase_from_log(actor, target)
            what = f"Deleted the {noun}, with {counted(loss.answers, 'answer')}"
            log.record(actor, log.Action.DELETION, target, what)
            delete_with_dependents(rows)
    except IntegrityError as error:
        raise Refusal(f"Nothing was deleted, because someone was adding to the {noun}. Try again.") from error
    return loss


def clear_files(seconds: float = float("inf")) -> bool:
    """False if some are left for the sweep."""
    try:
        leftovers.clear_away(seconds)
    except store.failures() as error:
        logger.warning("Deleted files could not be removed yet: %s", error)
    return not Leftover.objects.exists()


def _require_right(actor: Actor, target: Benchmark | Study) -> None:
    if isinstance(target, Study):
        require_role(actor, target.benchmark_id, Role.OWNER)
    else:
        require_admin(actor)


def _studies_of(target: Benchmark | Study) -> QuerySet[Study]:
    return Study.objects.filter(pk=target.pk) if isinstance(target, Study) else target.studies.all()


def _require_no_running_job(benchmark: Benchmark) -> None:
    """A release that is being made would state figures that are gone, and an export would leave files behind."""
    # The lock keeps those that wait from being claimed meanwhile.
    for job in benchmark.jobs.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).select_for_update(no_key=True):
        if not job.is_waiting:
            raise Refusal(f"Nothing was deleted, because a job is running: {job.get_kind_display()}. Wait for its end.")


def _note_files(target: Benchmark | Study) -> None:
    attached = Attachment.objects.filter(hold__enrolment__study__in=_studies_of(target))
    leftovers.note(attached.values_list("asset", flat=True).distinct().iterator(), are_assets=True)
    if isinstance(target, Study):
        return
    used = Revision.assets.through.objects.filter(revision__item__benchmark=target)
    leftovers.note(used.values_list("asset", flat=True).distinct().iterator(), are_assets=True)
    leftovers.note(leftovers.assets_named_in_json(target.items.all(), target.jobs.all()), are_assets=True)
    for members in target.bundles.values_list("members", flat=True).iterator(1):
        leftovers.note(own_files(members))
    leftovers.note(name for job in target.jobs.exclude(state=Job.State.DONE) for name in uploads.stored_names(job))

"""Much is deleted in two steps: one short transaction puts it out of sight, and its rows then go in batches.

What is out of sight lies in a benchmark that is marked as discarded, so anyone can finish what a killed process began.
"""

import secrets
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.models import (
    Acceptance,
    Attachment,
    Benchmark,
    Bundle,
    Clip,
    Credential,
    Dispute,
    Enrolment,
    GlossaryTerm,
    Item,
    Job,
    ModelCall,
    OpenLink,
    Output,
    Person,
    PromptVersion,
    Release,
    ReleaseItem,
    Revision,
    Run,
    Study,
    Unit,
)
from annotation.services.db.cascade import delete_with_dependents, has_dependents
from annotation.services.db.django_internals import delete_without_loading
from annotation.services.db.locks import in_short_transactions, require_lock, short_transaction
from annotation.services.db.rows import update_numbers
from annotation.services.jobs import uploads
from annotation.services.storage import orphaned_files
from annotation.services.storage.bundle_files import own_files

ABANDONED_AFTER = timedelta(hours=1)
_DISCARDED = "discarded"


def hidden_name() -> str:
    return secrets.token_hex(20)


def discard_benchmark(benchmark: Benchmark) -> None:
    """Hide a benchmark for deletion, freeing its names and ending its links."""
    require_lock(benchmark.pk)
    jobs = Job.objects.filter(benchmark=benchmark)
    orphaned_files.note(orphaned_files.assets_named_in_json(Item.objects.none(), jobs), are_assets=True)
    orphaned_files.note(name for job in jobs.exclude(state=Job.State.DONE) for name in uploads.stored_names(job))
    orphaned_files.note(uploads.result_names(benchmark.pk))
    delete_with_dependents(jobs)
    delete_with_dependents(Credential.objects.filter(Q(benchmark=benchmark) | Q(person__benchmark=benchmark)))
    for study in benchmark.studies.all():
        _shut(study)
    Benchmark.every.filter(draft_for=benchmark.pk).update(draft_of=_DISCARDED)
    Benchmark.every.filter(pk=benchmark.pk).update(name=hidden_name(), draft_of=_DISCARDED)


def discard_study(study: Study) -> None:
    require_lock(study.benchmark_id)
    orphaned_files.note(uploads.result_names(study.benchmark_id))
    for outcome in (Acceptance, Dispute):
        delete_with_dependents(outcome.objects.filter(unit__study=study))
    holder = _new_holder(study.benchmark_id)
    # With its answers given to nobody, no list of a person's studies or work has to leave it out.
    enrolments = list(study.enrolments.values_list("pk", flat=True))
    nobodies = Person.objects.bulk_create((Person(benchmark=holder, name=str(pk)) for pk in enrolments), 500)
    update_numbers(Enrolment, ["person"], [(nobody.pk, pk) for nobody, pk in zip(nobodies, enrolments, strict=True)])
    _shut(study, benchmark=holder)


def discard_run(run: Run) -> Q:
    """Hide a run for deletion. Return the filter with which `clear_away` deletes it alone."""
    require_lock(run.benchmark_id)
    holder = _new_holder(run.benchmark_id)
    Run.objects.filter(pk=run.pk).update(benchmark=holder)
    return Q(pk=holder.pk)


def _new_holder(benchmark_id: int) -> Benchmark:
    return Benchmark.every.create(name=hidden_name(), draft_of=_DISCARDED, draft_for=benchmark_id)


def _shut(study: Study, **fields: Any) -> None:
    OpenLink.objects.filter(study=study).delete()
    Study.objects.filter(pk=study.pk).update(name=hidden_name(), state=Study.State.CLOSED, **fields)


def clear_away(which: Q | None = None, seconds: float = float("inf")) -> bool:
    """Delete these drafts, or else all that is discarded or long abandoned. Return False if time ran out."""
    deadline = time.monotonic() + seconds
    left = Q(draft_of=_DISCARDED) | Q(created_at__lt=timezone.now() - ABANDONED_AFTER)
    doomed = Benchmark.every.exclude(draft_of="").filter(which or left)
    # A draft is younger than its benchmark, and holds on to that one's rows.
    for pk, real in list(doomed.order_by("-pk").values_list("pk", "draft_for")):
        with short_transaction(real or pk):
            # It may have been published since it was listed.
            if not doomed.filter(pk=pk).update(draft_of=_DISCARDED):
                continue
            if not has_dependents(Benchmark, pk):
                delete_without_loading(Benchmark.every.filter(pk=pk))
                continue
        for rows, most in _contents_of(pk):
            if not delete_in_batches(real or pk, rows, most=most, deadline=deadline):
                return False
    return True


def _contents_of(pk: int) -> Iterator[tuple[QuerySet[Any], int]]:
    """Yield a benchmark's rows in an order that is safe to delete them in, with the most that may go at once."""
    yield Unit.every.filter(study__benchmark=pk), 1000
    yield Study.every.filter(benchmark=pk), 1
    yield Output.every.filter(run__benchmark=pk), 5000
    yield Run.every.filter(benchmark=pk), 1
    yield Bundle.objects.filter(benchmark=pk), 1
    yield ReleaseItem.objects.filter(release__benchmark=pk), 5000
    yield ModelCall.objects.filter(benchmark=pk), 2000
    yield Item.every.filter(benchmark=pk), 2000
    yield Clip.objects.filter(benchmark=pk), 2000
    for signed in (Release, GlossaryTerm, PromptVersion, Job):
        yield signed.objects.filter(benchmark=pk), 1000
    # For each, the database looks through all revisions for one that they signed.
    yield Person.every.filter(benchmark=pk), 2
    yield Benchmark.every.filter(pk=pk), 1


def delete_in_batches(benchmark_id: int, rows: QuerySet[Any], *, most: int, deadline: float = float("inf")) -> bool:
    ids = list(rows.order_by("pk").values_list("pk", flat=True))
    return in_short_transactions(benchmark_id, ids, partial(_delete, rows.model), most=most, deadline=deadline)


def _delete(model: Any, ids: list[int]) -> None:
    rows = model._base_manager.filter(pk__in=ids)
    if model is Unit:
        attached = Attachment.objects.filter(assignment__unit__in=ids)
        orphaned_files.note(set(attached.values_list("asset", flat=True)), are_assets=True)
    elif model is Output:
        orphaned_files.note(set(rows.exclude(clip=None).values_list("clip", flat=True)), are_assets=True)
    elif model is Item:
        used = Revision.assets.through.objects.filter(revision__item__in=ids).values_list("asset", flat=True)
        orphaned_files.note({*used, *orphaned_files.assets_named_in_json(rows, Job.objects.none())}, are_assets=True)
    elif model is ModelCall:
        orphaned_files.note(set(rows.exclude(image=None).values_list("image", flat=True)), are_assets=True)
    elif model is Clip:
        orphaned_files.note(rows.values_list("asset", flat=True), are_assets=True)
    elif model is Bundle:
        orphaned_files.note(name for members in rows.values_list("members", flat=True) for name in own_files(members))
    delete_with_dependents(rows)

"""Make or change a study from the browser: at once, or as a job if the browser would have to wait too long."""

from collections.abc import Callable
from typing import Any

from annotation.domain.progress import Progress
from annotation.domain.selection import Selection
from annotation.kinds import kind_named
from annotation.kinds.base import Protocol
from annotation.models import Assignment, Benchmark, Enrolment, Job, Output, Role, Study
from annotation.services.accounts.access import Actor, author_of, found, require_role
from annotation.services.jobs import jobs
from annotation.services.studies.planning import studies
from annotation.services.studies.planning.seat_backfill import backfill_seats
from annotation.services.studies.quality.recounting import finish_recounts
from annotation.services.studies.seats import typed_copies
from annotation.services.studies.selection import StudyScope, eligible

# Each of these takes a few seconds.
MAX_SEATS_MADE_AT_ONCE = 30_000
MAX_UNITS_CHANGED_AT_ONCE = 2_000


def seconds_to_draw(benchmark: Benchmark, plan: studies.StudyPlan) -> float:
    """Estimate how long it takes to choose a plan's units, which making or planning the study does first."""
    kind, scope = kind_named(plan.kind), plan.scope
    if scope.runs or kind.replies_route:
        runs = benchmark.runs.filter(name__in=scope.runs) if scope.runs else benchmark.runs.all()
        # An output may be paired with those of every other run.
        return Output.objects.filter(run__in=runs).count() * (15e-6 + 5e-6 * runs.count())
    # To see whether an item can be altered, it has to be read.
    is_read = kind.alters_items(Protocol(kind.clean_settings({**(plan.defaults or {}), **plan.settings})))
    return eligible(benchmark, scope).count() * (25e-6 * max(len(scope.languages), 1) + 60e-6 * is_read)


def start_study(actor: Actor, benchmark: Benchmark, plan: studies.StudyPlan) -> Study | Job:
    """Make a small study, or queue a large one. A plan that cannot work is refused here in both cases."""
    require_role(actor, benchmark.pk, Role.OWNER)
    name = studies.clean_new_name(plan.name)
    *_, chosen = studies.draw_study(benchmark, plan, is_preview=True)
    if len(chosen.queue) * plan.answers <= MAX_SEATS_MADE_AT_ONCE:
        return studies.create_study(actor, benchmark, plan)
    scope = vars(plan.scope) | {"selection": plan.scope.selection.to_json()}
    stored = vars(plan) | {"name": name, "scope": scope}
    return jobs.enqueue(actor, Job.Kind.STUDY, benchmark.pk, arguments={"plan": stored})


def start_change(actor: Actor, study: Study, *, sample: int | None = None, **changes: Any) -> Job | None:
    """Enlarge a study's sample and change it as `change_study` does. Return the job, if one must finish the work."""
    require_role(actor, study.benchmark_id, Role.OWNER)
    growth = sample - (study.sample_size or 0) if sample else 0
    is_left = growth > MAX_UNITS_CHANGED_AT_ONCE
    if sample and growth and not is_left:
        studies.enlarge_sample(actor, study, sample)
    is_large = study.units.all()[MAX_UNITS_CHANGED_AT_ONCE:].exists()
    studies.change_study(actor, study, **changes, leaves_seats_due=is_large)
    if is_left or (is_large and study.changes_due):
        return _queue_rest(actor, study, sample=sample if is_left else None)
    return None


def start_recount(
    actor: Actor, study: Study, change: Callable[..., Enrolment], person_id: int, reason: str
) -> tuple[Enrolment, Job | None]:
    """Call `exclude` or `reinstate`. Return the person's enrolment, and the job if one must finish the work."""
    theirs = Assignment.objects.filter(enrolment__in=study.enrolments.filter(person=person_id))
    is_large = theirs[MAX_UNITS_CHANGED_AT_ONCE:].exists()
    enrolment = change(actor, study, person_id, reason, leaves_recount_due=is_large)
    return enrolment, _queue_rest(actor, study) if is_large else None


def _queue_rest(actor: Actor, study: Study, sample: int | None = None) -> Job:
    arguments = {"study": study.pk, "sample": sample}
    return jobs.enqueue(actor, Job.Kind.STUDY_CHANGE, study.benchmark_id, arguments=arguments)


def run_study_job(job: Job, progress: Progress) -> dict[str, Any]:
    def note_made(study: Study) -> None:
        # In the transaction that makes the study appear, so that a second attempt knows of it.
        job.result = {"study": study.name}
        jobs.record(job, result=job.result)

    if not job.result:
        assert job.benchmark is not None
        given = job.arguments["plan"]
        scope = StudyScope(**given["scope"] | {"selection": Selection.from_json(given["scope"]["selection"])})
        plan = studies.StudyPlan(**given | {"scope": scope})
        studies.create_study(author_of(job), job.benchmark, plan, progress, note_made)
    return dict(job.result)


def run_change_job(job: Job, progress: Progress) -> dict[str, Any]:
    progress("Reading the study", 0, 0)
    row = Study.objects.filter(pk=job.arguments["study"])
    study = found(row.select_related("benchmark"), "The study has been deleted.")
    if (size := job.arguments["sample"]) and size > (study.sample_size or 0):
        studies.enlarge_sample(author_of(job), study, size, progress)
    finish_recounts(study.enrolments.all(), progress)
    backfill_seats(row, progress)
    typed_copies.follow_study(study)
    return {"study": study.name}

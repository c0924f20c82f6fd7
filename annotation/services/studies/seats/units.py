"""Give each unit its N seats while it can be asked, and none while it cannot."""

from collections.abc import Iterable, Sequence

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When

from annotation.models import Assignment, Decision, Enrolment, Item, Purpose, Revision, Seat, Study, Unit
from annotation.services.db.batches import batches, lists_by
from annotation.services.db.columns import among
from annotation.services.db.locks import require_lock
from annotation.services.db.rows import run_sql
from annotation.services.studies.workflows import workflow_of


def sync_units(item_ids: Sequence[int]) -> None:
    """Bring the seats of these items up to date, in every study that has them, a draft included."""
    for units in map(_units_by_study, batches(item_ids)):
        for study in Study.every.filter(pk__in=units):
            sync_some(study, units[study.pk])


def sync_study(study: Study, item_ids: Sequence[int]) -> None:
    sync_some(study, _units_by_study(item_ids)[study.pk])


def _units_by_study(item_ids: Sequence[int]) -> dict[int, list[int]]:
    """Return the ids of the items' units, by study. With a study as a condition, SQLite would scan all its units."""
    return lists_by(Unit.every.filter(item__in=item_ids, purpose=Purpose.RESULTS).values_list("study", "pk"))


def sync_some(study: Study, unit_ids: Sequence[int]) -> None:
    """Open or close one batch of a study's units, by whether each can be asked now."""
    require_lock(study.benchmark_id)
    workflow = workflow_of(study.kind)
    askable = Q(Exists(workflow.askable_items(Item.objects.filter(pk=OuterRef("item"), awaits_probe=False))))
    translated = workflow.usable_translations().filter(item=OuterRef("item"), language=OuterRef("language"))
    askable &= Q(is_superseded=False) & (Q(is_translated=False) | Q(output__isnull=False) | Q(Exists(translated)))
    if void := workflow.void_units():
        askable &= ~Q(Exists(Unit.every.filter(void, pk=OuterRef("pk"))))
    units = Unit.every.filter(pk__in=among(unit_ids))
    if units.filter(round__gt=1).exists():
        askable &= ~needs_no_answers(study)
    states = list(units.values_list("pk", "is_askable", Case(When(askable, then=True), default=False)))
    if closing := [pk for pk, is_askable, is_due in states if is_askable and not is_due]:
        Unit.every.filter(pk__in=closing).update(is_askable=False)
        Seat.every.filter(unit__in=closing).exclude(state=Seat.State.ANSWERED).delete()
        # Whoever held one of them ahead may now take another member of its group.
        rewind(Enrolment.objects.filter(ahead__unit__in=closing))
        Assignment.objects.filter(unit__in=closing, shown_at=None).delete()
    if opening := [pk for pk, is_askable, is_due in states if is_due and not is_askable]:
        Unit.every.filter(pk__in=among(opening)).update(is_askable=True)
        add_seats(study, opening)
    elif study.routes:
        # A changed tag may have opened an item to someone who has passed it.
        rewind(study.enrolments.all())


def needs_no_answers(study: Study) -> Q:
    """Return the condition that a unit is for a changed item, whose new form a decision has accepted."""
    is_decided = Q(round__gt=1) & workflow_of(study.kind).is_decided()
    if not study.kind.depends_on_illustrations(study.protocol):
        return is_decided
    # A decision from before the images were changed is not about this form.
    present = "item__revision__illustrations_hash"
    decisions = Decision.objects.filter(item=OuterRef("item"), ruling__in=Decision.ACCEPTING)
    earlier = Revision.objects.filter(pk=OuterRef("earlier"), illustrations_hash=OuterRef(present))
    return is_decided & (
        Q(Exists(earlier)) | Q(Exists(decisions.filter(revision__illustrations_hash=OuterRef(present))))
    )


def add_seats(study: Study, unit_ids: Iterable[int]) -> None:
    """Add the seats that these units lack."""
    require_lock(study.benchmark_id)
    numbers = ", ".join(f"({number})" for number in range(1, study.answers_wanted + 1))
    units = among(unit_ids)
    # The database makes the rows, since a new study can have a million of them.
    run_sql(
        f"""INSERT INTO annotation_seat (study_id, out_of, state, returned, unit_id, position, number)
        SELECT %s, %s, %s, 0, unit.id, unit.position, numbers.column1
        FROM annotation_unit AS unit CROSS JOIN (VALUES {numbers}) AS numbers
        WHERE unit.id IN ({units.sql}) ORDER BY unit.id, numbers.column1
        ON CONFLICT (unit_id, number) DO NOTHING""",
        [study.pk, study.answers_wanted, Seat.State.FREE.value, *units.params],
    )
    rewind(study.enrolments.all())


def rewind(enrolments: QuerySet[Enrolment]) -> None:
    """Make these people look at the whole queue once more, because something behind them may have opened."""
    enrolments.update(passed_position=0, passed_return=0)

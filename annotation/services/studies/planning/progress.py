"""Where a study's units stand."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery, TextChoices

from annotation.domain.item import Aspect
from annotation.domain.selection import Selection
from annotation.domain.text import require_storable
from annotation.models import Acceptance, Answer, Assignment, Decision, Dispute, Item, Seat, Study, Translation, Unit
from annotation.models.cases import Cases
from annotation.services.accounts.access import Actor
from annotation.services.db.columns import among
from annotation.services.items.selecting import listed_items
from annotation.services.studies.seats.counting import counted_in, uncounted_answers
from annotation.services.studies.seats.units import needs_no_answers
from annotation.services.studies.workflows import workflow_of


class Stage(TextChoices):
    ACCEPTED = "accepted", "Accepted by annotators"
    DECIDED = "decided", "Accepted by an adjudicator"
    MEASURED = "measured", "Fully answered"
    EDITED = "edited", "Edited after it was accepted"
    DISPUTED = "disputed", "Disputed"
    STARTED = "started", "Needs more answers"
    WAITING = "waiting", "No answers yet"
    UNASKABLE = "unaskable", "Not ready to be shown"
    SENT_BACK = "sent-back", "Sent back for correction"
    SUPERSEDED = "superseded", "Replaced by a later round"
    DROPPED = "dropped", "Dropped"
    WITHDRAWN = "withdrawn", "Typed answer that does not count any more"


@dataclass(frozen=True)
class Filling:
    answers: int
    seats: int


@dataclass(frozen=True)
class StudyProgress(Filling):
    units: int
    """The number of units that can be asked, or that need not be because a decision accepted them."""
    stages: dict[Stage, int]
    """Counts each thing once, by the stage of its current round."""
    replaced: int
    """The number of units that a later round has replaced."""

    @property
    def disputed(self) -> int:
        return self.stages.get(Stage.DISPUTED, 0)

    @property
    def unaskable(self) -> int:
        return self.stages.get(Stage.UNASKABLE, 0)


@dataclass(frozen=True)
class UnitFilter:
    stage: str = ""
    person: str = ""
    listing: str = ""
    said: str = ""
    """What the person said about the unit: one of SAID."""
    tag: str = ""
    value: str | None = None
    language: str = ""


SAID = {
    "answers": Q(seat__answer__isnull=False),
    "surplus": Q(answer__outcome=Answer.Outcome.ANSWERED, seat=None, enrolment__excluded_at=None),
    "excluded": Q(withdrawn__isnull=False),
    "skipped": Q(answer__outcome=Answer.Outcome.SKIPPED),
    "unheard": Q(answer__outcome=Answer.Outcome.UNHEARD),
    "given": Q(answer__outcome=Answer.Outcome.ANSWERED),
    "passed": Q(answer__outcome__in=[Answer.Outcome.SKIPPED, Answer.Outcome.UNHEARD]),
    "flags": Q(answer__is_flagged=True),
    "comments": Q(answer__note__gt=""),
}


def filter_units(actor: Actor, study: Study, wanted: UnitFilter) -> QuerySet[Unit]:
    require_storable(wanted.stage + wanted.person + wanted.language, "The filter")
    items = listed_items(actor, study.benchmark, Selection(((wanted.tag, wanted.value),)))
    # With the benchmark named, its items' index gives the order.
    units = study.units.filter(item__benchmark=study.benchmark_id).order_by("item__position", "language", "pk")
    if wanted.tag:
        units = units.filter(item__in=items.values("pk"))
    if wanted.language:
        units = units.filter(language=wanted.language)
    if wanted.stage:
        units = units.alias(covers=_present_hash(study.kind.aspect)).filter(_stages(study).is_in(wanted.stage))
    if wanted.listing:
        listings = study.kind.listings(counted_in(study)[0], study.protocol)
        units = units.filter(pk__in=among(listings[wanted.listing].units if wanted.listing in listings else []))
    if wanted.said in SAID:
        units = units.filter(_said(study, wanted.said, wanted.person))
    return units


def _said(study: Study, said: str, person: str) -> Q:
    assignments = Assignment.objects.filter(SAID[said])
    if person:
        return Q(pk__in=assignments.filter(enrolment__in=study.enrolments.filter(person__name=person)).values("unit"))
    if said == "surplus":
        return Q(pk__in=assignments.filter(answer__in=among(uncounted_answers(study))).values("unit"))
    if said == "answers":
        # A unit that can be asked has seats, so with none open it has answers. That is told without reading them.
        return Q(~_has_open_seat(), is_askable=True) | _has_answer()
    return Q(Exists(assignments.filter(unit=OuterRef("pk"))))


def _has_open_seat() -> Exists:
    return Exists(Seat.every.filter(unit=OuterRef("pk")).exclude(state=Seat.State.ANSWERED))


def _has_answer() -> Q:
    # The assignments first: one look in an index, which spares a new study the reading of all its seats.
    own = {"unit": OuterRef("pk")}
    return Q(Exists(Assignment.every.filter(**own)), Exists(Seat.every.filter(**own, state=Seat.State.ANSWERED)))


def staged_units(study: Study) -> QuerySet[Unit]:
    return study.units.alias(covers=_present_hash(study.kind.aspect)).annotate(stage=_stages(study).state())


def _stages(study: Study) -> Cases:
    """Return an expression for a unit's stage. The units must be annotated with `covers`."""
    aspect, disputes = study.kind.aspect, Dispute.objects.filter(decision=None)
    earlier = {"item": OuterRef("item"), "unit__study": study, "unit__language": OuterRef("language")}
    about = {"item": OuterRef("item"), "aspect": aspect}
    about |= {"language": OuterRef("language")} if aspect == Aspect.TRANSLATION else {}
    acceptances = Acceptance.objects.filter(**about)
    standing = acceptances.filter(covers=OuterRef("covers"))
    sent_back = Decision.objects.filter(**about, covers=OuterRef("covers"), ruling=Decision.Ruling.SEND_BACK)
    only_measures = Q(output__isnull=False) | (Q(is_translated=True) if aspect == Aspect.QUESTION else Q())
    void = workflow_of(study.kind).void_units()
    conditions: dict[str, Q | Exists] = {
        Stage.SUPERSEDED: Q(is_superseded=True),
        Stage.DROPPED: Q(item__is_dropped=True),
        **({Stage.WITHDRAWN: Exists(Unit.every.filter(void, pk=OuterRef("pk")))} if void else {}),
        Stage.DISPUTED: Q(Exists(disputes.filter(unit=OuterRef("pk"))))
        | Q(Exists(disputes.filter(**earlier)), round__gt=1),
        Stage.UNASKABLE: Q(~needs_no_answers(study), is_askable=False),
        Stage.STARTED: Q(_has_open_seat(), _has_answer()),
        Stage.WAITING: _has_open_seat(),
        Stage.MEASURED: only_measures,
        Stage.ACCEPTED: Exists(standing.filter(unit=OuterRef("pk"))),
        Stage.DECIDED: Exists(standing.filter(decision__isnull=False)),
        Stage.SENT_BACK: Exists(sent_back),
        Stage.EDITED: Exists(acceptances.filter(Q(unit=OuterRef("pk")) | Q(decision__isnull=False))),
    }
    return Cases(conditions, Stage.MEASURED)


def _present_hash(aspect: Aspect) -> F | Subquery:
    if aspect == Aspect.TRANSLATION:
        present = Translation.objects.present().filter(item=OuterRef("item"), language=OuterRef("language"))
        return Subquery(present.values("covers"))
    return F(f"item__revision__{aspect}_hash")


def filling_of(study: Study) -> Filling:
    if queue := workflow_of(study.kind).task_queue:
        return Filling(*queue.filling(study))
    # Counting a range of the index takes half the time of grouping it.
    answers = study.seats.filter(state=Seat.State.ANSWERED).count()
    return Filling(answers, answers + study.seats.filter(state__in=[Seat.State.FREE, Seat.State.HELD]).count())


def progress_of(study: Study) -> StudyProgress:
    units: Any = staged_units(study)
    stages = dict(units.values_list("stage").annotate(count=Count("pk")))
    return StudyProgress(
        **vars(filling_of(study)),
        units=units_in_use(study),
        replaced=stages.pop(Stage.SUPERSEDED, 0),
        stages={stage: stages[stage] for stage in Stage if stage in stages},
    )


def units_in_use(study: Study) -> int:
    """Count the units that can be asked, or that need not be because a decision accepted them."""
    # In two counts, since an index alone serves the first.
    askable, again = study.units.filter(is_askable=True).count(), study.units.filter(is_askable=False, round__gt=1)
    if not again.exists():
        return askable
    in_use = Q(Exists(Item.objects.filter(pk=OuterRef("item"), is_dropped=False)), is_superseded=False)
    return askable + again.filter(in_use & needs_no_answers(study)).count()


def unaskable_units(study: Study) -> int:
    """Count the units that are not ready to be shown, without working out the stages of the others."""
    if not study.units.filter(is_askable=False).exists():
        return 0
    units: Any = staged_units(study)
    return int(units.filter(is_askable=False, stage=Stage.UNASKABLE).count())


def already_accepted(study: Study) -> int:
    """Count the units of a new study that ask something which an earlier study or a decision has accepted."""
    if not workflow_of(study.kind).asks_items or study.kind.alters_items(study.protocol):
        return 0
    accepted = Acceptance.objects.filter(item=OuterRef("item"), aspect=study.kind.aspect, covers=OuterRef("covers"))
    return study.units.alias(covers=_present_hash(study.kind.aspect)).filter(Exists(accepted)).count()

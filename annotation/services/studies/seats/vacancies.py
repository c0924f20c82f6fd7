"""Find the seats that a person could take.

A study's free seats stand in two lines: those that were given back, in the order of their return, then the rest by
position. Each person has a mark in both, so a claim costs the same however much they have already answered.
"""

from django.db.models import Q, QuerySet

from annotation.models import Enrolment, Seat
from annotation.models.prepared import prepared
from annotation.services.studies.seats.eligibility import Rules, open_to
from annotation.services.studies.seats.loading import BULKY

_END_OF_LINE = 2**31 - 1


def next_free(enrolment: Enrolment) -> Seat | None:
    """Return the next free seat for this person, and move their marks on to it without saving them."""
    study, rules, seat = enrolment.study, Rules.of(enrolment), None
    who = study.pk, enrolment.pk, enrolment.person_id
    if enrolment.passed_return < study.last_return:
        seat = next(iter(_next_in_line(*who, enrolment.passed_return, line="returned", rules=rules)), None)
        enrolment.passed_return = seat.returned if seat else study.last_return
    if seat is None and enrolment.passed_position < _END_OF_LINE:
        seat = next(iter(_next_in_line(*who, enrolment.passed_position, line="position", rules=rules)), None)
        enrolment.passed_position = seat.position if seat else _END_OF_LINE
    return seat


def longest_idle(enrolment: Enrolment) -> Seat | None:
    """Return the seat that someone has had loaded ahead for longest, among those that this person may take."""
    return next(iter(_idle(enrolment.study_id, enrolment.pk, enrolment.person_id, rules=Rules.of(enrolment))), None)


def any_held(enrolment: Enrolment) -> bool:
    return bool(_first_held(enrolment.study_id, enrolment.pk, enrolment.person_id, rules=Rules.of(enrolment)))


def count_up_to(enrolment: Enrolment, limit: int) -> int:
    """Count the items that a person could still answer, with those in hand. Counting stops at the limit."""
    study = enrolment.study
    free, held = study.seats.filter(state=Seat.State.FREE), study.seats.filter(state=Seat.State.HELD)
    theirs = Q(assignment__in=[assignment for assignment in (enrolment.on_screen_id, enrolment.ahead_id) if assignment])
    places = (
        held.filter(theirs),
        open_to(enrolment, held),
        open_to(enrolment, free.filter(returned__gt=enrolment.passed_return)),
        open_to(enrolment, free.filter(returned=0, position__gt=enrolment.passed_position)),
    )
    once_per = "unit__item__group_number" if study.kind.is_blind else "unit"
    return min(len({each for seats in places for each in seats.values_list(once_per).distinct()[:limit]}), limit)


@prepared
def _next_in_line(study: int, enrolment: int, person: int, mark: int, *, line: str, rules: Rules) -> QuerySet[Seat]:
    free = Seat.every.filter(study=study, state=Seat.State.FREE, **{f"{line}__gt": mark})
    free = free.filter(returned=0) if line == "position" else free
    open_seats = rules.applied_to(free, enrolment, person)
    return open_seats.select_related("unit__item__revision").defer(*BULKY).order_by(line)[:1]


@prepared
def _idle(study: int, enrolment: int, person: int, *, rules: Rules) -> QuerySet[Seat]:
    idle = _held(study).filter(assignment__in=Enrolment.every.filter(study=study).values("ahead"))
    open_seats = rules.applied_to(idle, enrolment, person)
    return open_seats.select_related("assignment__enrolment", "unit__item__revision").order_by("expires_at")[:1]


@prepared
def _first_held(study: int, enrolment: int, person: int, *, rules: Rules) -> QuerySet[Seat, tuple[int]]:
    return rules.applied_to(_held(study), enrolment, person).values_list("pk")[:1]


def _held(study: int) -> QuerySet[Seat]:
    return Seat.every.filter(study=study, state=Seat.State.HELD)

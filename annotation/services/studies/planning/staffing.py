"""Work out how many more annotators a study needs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cache
from math import ceil

from django.db.models import Count, QuerySet

from annotation.models import Assignment, Enrolment, Role, Seat, Seen, Study, Tag, Unit
from annotation.services.accounts import credentials
from annotation.services.db.columns import among, columns_of
from annotation.services.studies.seats import gold_scheduling
from annotation.services.studies.workflows import workflow_of

Member = tuple[int, str]
"""An item in a language."""


@dataclass(frozen=True)
class Shortage:
    people: int = 0
    by_language: Mapping[str, int] = field(default_factory=dict)
    """The shortage in each language, where people get only their own. Each new person is taken to have one."""


def people_needed(study: Study) -> int:
    return shortage_of(study).people


def shortage_of(study: Study) -> Shortage:
    """Work out how many more annotators it takes to fill every seat, if all with a live link do what they may."""
    if study.state == Study.State.CLOSED:
        return Shortage()
    if queue := workflow_of(study.kind).task_queue:
        return Shortage(queue.people_needed(study))
    linked = study.enrolments.filter(person__in=credentials.live().values("person"), excluded_at=None, stop="")
    linked = linked.filter(person__role=Role.ANNOTATOR)
    linked = linked if study.kind.admits_former_staff else linked.filter(person__has_changed_role=False)
    safeguards = gold_scheduling.safeguards_of(study)
    cap = safeguards.cap if safeguards else 0
    room = _room_under(cap, linked) if cap else {}
    spoken = {pk: own for pk, own in linked.values_list("person", "person__languages") if not cap or room[pk] > 0}
    people = set(spoken)
    unanswered = study.seats.filter(state__in=[Seat.State.FREE, Seat.State.HELD])
    # Counted here, because the database would sort all the seats first.
    open_seats = Counter(columns_of(unanswered, ("unit", int))[0].tolist())
    units = Unit.every.filter(pk__in=among(open_seats))
    # In a blind study a person fills one seat in a group, and otherwise one in each unit.
    pool = "item__group_number" if study.kind.is_blind else "id"
    wanted: dict[int, dict[Member, int]] = defaultdict(dict)
    translated: set[Member] = set()
    for unit, group, item, language, is_translated in units.values_list(
        "pk", pool, "item", "language", "is_translated"
    ):
        wanted[group][item, language] = wanted[group].get((item, language), 0) + open_seats[unit]
        if is_translated:
            translated.add((item, language))

    # Having seen one member of a group ties a person to it. A key, another form or an answer uses them up.
    tied: dict[int, dict[int, Member | None]] = defaultdict(dict)
    if study.kind.is_blind:
        # People are no condition here or below, or the database would go through all that they have answered.
        seen = Seen.objects.filter(item__in=study.benchmark.items.filter(group_number__in=among(wanted)).values("pk"))
        harmless = study.harmless_variants
        columns = ("person", "group_number", "item", "language", "key_shown", "variant", "form", "form_today")
        rows = seen.annotate(form_today=Seen.present_form()).values_list(*columns, named=True)
        for row in (row for row in rows.iterator() if row.person in people):
            is_spoiled = row.key_shown or row.variant not in harmless or row.form != row.form_today
            member = None if is_spoiled else (row.item, row.language)
            is_alone = tied[row.group_number].get(row.person, member) == member
            tied[row.group_number][row.person] = member if is_alone else None
    spent = Assignment.objects.filter(unit__in=among(open_seats), answer__isnull=False)
    for person, group in spent.values_list("enrolment__person", f"unit__{pool}").iterator():
        if person in people:
            tied[group][person] = None
    if not study.kind.is_blind:
        # In a blind study, a writer has seen the key of their item, which is counted above.
        for unit, writer in units.filter(item__authorship__writer__isnull=False).values_list(
            "pk", "item__authorship__writer"
        ):
            if writer in people:
                tied[unit][writer] = None
    for side in ("output", "other_output") if study.kind.only_measures else ():
        for unit, author in units.values_list("pk", f"{side}__answer__enrolment__person"):
            if author in people:
                tied[unit][author] = None

    routed: dict[int, set[int]] = {}
    for route in study.routes:
        tagged = Tag.objects.filter(item__units__study=study, name=route["tag"], value=route["value"])
        for item in tagged.values_list("item", flat=True):
            routed[item] = routed.get(item, people) & set(route["people"])

    @cache
    def speakers(language: str, is_translated: bool) -> frozenset[int]:
        return frozenset(pk for pk, own in spoken.items() if study.asks_in(own, language, is_translated))

    def allowed(member: Member) -> frozenset[int]:
        able = speakers(member[1], member in translated)
        return able & routed[member[0]] if member[0] in routed else able

    def shortfall(group: int, language: str = "") -> int:
        takers = Counter(m for person, m in tied[group].items() if m and person in allowed(m))
        lacking = Counter(
            {m: seats for m, seats in (Counter(wanted[group]) - takers).items() if language in ("", m[1])}
        )
        # Members that are open to the same people compete for them, and all members for everyone.
        by_people: Counter[frozenset[int]] = Counter()
        for member, seats in lacking.items():
            by_people[allowed(member)] += seats
        demands = [*by_people.items(), (frozenset().union(*by_people), lacking.total())]
        return max(seats - len(able - tied[group].keys()) for able, seats in demands)

    def beyond_caps(language: str = "") -> int:
        seats = {m: n for members in wanted.values() for m, n in members.items() if language in ("", m[1])}
        able = frozenset().union(*set(map(allowed, seats)))
        return ceil((sum(seats.values()) - sum(room[person] for person in able)) / cap)

    def likeness(group: int) -> Hashable:
        return group if group in tied else tuple((allowed(m), m[1], seats) for m, seats in wanted[group].items())

    # Nearly all groups that nobody has begun fall short alike, so one stands for the rest.
    groups = {likeness(group): group for group in wanted}.values()
    by_language: Counter[str] = +Counter({code: beyond_caps(code) for code in study.languages if cap})
    for group in groups if study.languages else ():
        by_language |= Counter({language: shortfall(group, language) for _, language in wanted[group]})
    people_short = max([by_language.total(), beyond_caps() if cap else 0, *map(shortfall, groups)])
    return Shortage(people_short, dict(sorted(by_language.items())))


def _room_under(cap: int, enrolments: QuerySet[Enrolment]) -> dict[int, int]:
    """Return each person's room under the cap. A seat that they hold is still to be filled, so it uses none."""
    used = Assignment.objects.filter(enrolment__in=enrolments).exclude(seat__state=Seat.State.HELD)
    counts = dict(used.values_list("enrolment__person").annotate(Count("pk")))
    return {person: cap - counts.get(person, 0) for person in enrolments.values_list("person", flat=True)}

from collections import Counter, defaultdict

from annotation.models import Hold, Seat, Seen, Study, Tag
from annotation.services import credentials

Member = tuple[int, str]
"""An item in a language."""


def people_needed(study: Study) -> int:
    """How many more annotators it takes to fill every seat, if all who have a live link do what they may."""
    if study.state == Study.State.CLOSED:
        return 0
    linked = study.enrolments.filter(person__in=credentials.live().values("person"))
    people = set(linked.values_list("person", flat=True))
    unanswered = study.seats.exclude(state=Seat.State.ANSWERED)
    # In a blind study a person fills one seat in a group, and otherwise one in each unit.
    pool = "unit__item__group_number" if study.kind.is_blind else "unit"
    wanted: dict[int, Counter[Member]] = defaultdict(Counter)
    for group, item, language in unanswered.values_list(pool, "unit__item", "unit__language"):
        wanted[group][item, language] += 1

    # Having seen one member of a group ties a person to it. Its key, another member or an answer uses them up.
    tied: dict[int, dict[int, Member | None]] = defaultdict(dict)
    if study.kind.is_blind:
        seen = Seen.objects.filter(person__in=people, group_number__in=unanswered.values(pool))
        harmless = study.harmless_variants
        for row in seen.values_list("person", "group_number", "item", "language", "key_shown", "variant", named=True):
            member = None if row.key_shown or row.variant not in harmless else (row.item, row.language)
            is_alone = tied[row.group_number].get(row.person, member) == member
            tied[row.group_number][row.person] = member if is_alone else None
    spent = Hold.objects.filter(unit__in=unanswered.values("unit"), answer__isnull=False, enrolment__person__in=people)
    for person, group in spent.values_list("enrolment__person", pool):
        tied[group][person] = None

    routed: dict[int, set[int]] = {}
    for route in study.routes:
        tagged = Tag.objects.filter(item__units__study=study, name=route["tag"], value=route["value"])
        for item in tagged.values_list("item", flat=True):
            routed[item] = routed.get(item, people) & set(route["people"])

    def shortfall(group: int) -> int:
        takers = Counter(m for person, m in tied[group].items() if m and person in routed.get(m[0], people))
        lacking = wanted[group] - takers
        # Members with the same route compete for the same people, and all members for everyone.
        by_route: Counter[frozenset[int]] = Counter()
        for (item, _), seats in lacking.items():
            by_route[frozenset(routed.get(item, people))] += seats
        demands = [*by_route.items(), (frozenset().union(*by_route), lacking.total())]
        return max(seats - len(able - tied[group].keys()) for able, seats in demands)

    return max([0, *map(shortfall, wanted)])

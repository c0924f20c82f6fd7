from collections import Counter, defaultdict

from annotation.models import Hold, Seat, Seen, Study
from annotation.services import credentials


def people_needed(study: Study) -> int:
    """How many more annotators it takes to fill every seat, if all who have a live link do what they may."""
    if study.state == Study.State.CLOSED:
        return 0
    people = set(
        study.enrolments.filter(person__in=credentials.live().values("person")).values_list("person", flat=True)
    )
    unanswered = study.seats.exclude(state=Seat.State.ANSWERED)
    wanted: dict[int, Counter[tuple[int, str]]] = defaultdict(Counter)
    for group, item, language in unanswered.values_list("unit__item__group_number", "unit__item", "unit__language"):
        wanted[group][item, language] += 1

    # Having seen one member of a group ties a person to that member; having answered it here uses them up.
    tied: dict[int, dict[int, tuple[int, str] | None]] = defaultdict(dict)
    seen = Seen.objects.filter(person__in=people, group_number__in=unanswered.values("unit__item__group_number"))
    for person, group, item, language in seen.values_list("person", "group_number", "item", "language"):
        tied[group][person] = None if person in tied[group] else (item, language)
    spent = Hold.objects.filter(unit__in=unanswered.values("unit"), answer__isnull=False, enrolment__person__in=people)
    for person, group in spent.values_list("enrolment__person", "unit__item__group_number"):
        tied[group][person] = None

    def shortfall(group: int) -> int:
        takers = Counter(member for member in tied[group].values() if member)
        return (wanted[group] - takers).total() - (len(people) - len(tied[group]))

    return max([0, *map(shortfall, wanted)])

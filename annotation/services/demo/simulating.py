"""Simulated annotators, who go through the same services as people, so that the demo's figures are computed."""

from collections.abc import Callable

from annotation.models import Assignment, Person, Role, Study
from annotation.services.accounts.access import COMMAND, Actor
from annotation.services.studies import answering, people
from annotation.services.studies.seats.submissions import Submission

Respond = Callable[[Assignment, int], Submission]
"""Gives the answer to an assignment, which comes with the number of answers before it."""


def simulate(study: Study, name: str, respond: Respond, turns: int | None = None, language: str = "") -> None:
    """Invite a simulated annotator, let them answer, and end their link."""
    languages = {language: None} if language else None
    [(person, _)] = people.invite(COMMAND, study.benchmark, [name], Role.ANNOTATOR, study, languages)
    answer(study, person, respond, turns)
    people.revoke_links(COMMAND, study.benchmark, person.pk)


def answer(study: Study, person: Person, respond: Respond, turns: int | None = None) -> None:
    """Give simulated answers in the person's name: `turns` of them, or all that the study asks."""
    Person.objects.filter(pk=person.pk).update(is_simulated=True)
    actor, turn = Actor(people=(person,)), 0
    seat = answering.next_seat(actor, study.name)["seat"]
    while seat and turn != turns:
        seat = answering.submit(actor, seat, respond(Assignment.every.get(pk=seat), turn))["seat"]
        turn += 1

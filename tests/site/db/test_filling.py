"""The simulated answers that the benchmarks measure with."""

import pytest
from django.db import transaction

from annotation.domain.errors import Refusal
from annotation.models import Acceptance, Answer, Assignment, Dispute, Person, Seat, Seen, Study
from benchmarks.simulated_answers import fill
from tests.site.helpers.driving import Annotator, question

_BY_CHANCE = {"id", "assignment_id", "answer_id", "shown_at", "created_at", "number", "person_id", "enrolment_id"}


def rows_left():
    return {
        model.__name__: sorted(
            repr({name: value for name, value in row.items() if name not in _BY_CHANCE})
            for row in model.objects.values()
        )
        for model in (Assignment, Answer, Seat, Seen, Acceptance, Dispute)
    }


def test_filling_leaves_the_rows_that_the_answer_route_does(study):
    study(12, 2, "--set=shuffle=no")
    with transaction.atomic():
        assert fill(Study.objects.get(), people=2) == 24
        filled = rows_left()
        given = {
            (assignment.enrolment.person.name, assignment.revision.content.question): {
                "choice": assignment.answer.data["choice"],
                "seconds": assignment.seconds,
                "listening": assignment.answer.listening,
            }
            for assignment in Assignment.objects.all()
        }
        transaction.set_rollback(True)
    for name in ("simulated 1", "simulated 2"):
        annotator = Annotator(name)
        seat = annotator.next()
        while seat["seat"]:
            seat = annotator.answer(None, seat, **given[name, question(seat)])
    assert filled["Acceptance"]
    assert filled["Dispute"]
    assert filled == rows_left()


def test_a_veteran_goes_on_with_the_units_that_were_left(study):
    study(8, 2)
    fill(Study.objects.get(), people=5, leave=3, veteran="Vera")
    assert Assignment.objects.filter(enrolment__person__name="Vera").count() == 5
    assert not Person.objects.filter(is_simulated=False).exists()
    assert len(Annotator("Vera").finish()) == 3


def test_too_few_people_are_refused(study):
    study(2, 3)
    with pytest.raises(Refusal, match="takes 3 people"):
        fill(Study.objects.get(), people=2)

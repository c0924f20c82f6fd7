"""A study that release 0.1.0 left running catches up with its benchmark after the upgrade."""

from pathlib import Path

import pytest

from annotation.models import Answer
from annotation.services.operations.tidying import tidy_up
from tests.site.helpers.driving import Annotator, command, status

STORED = Path(__file__).parents[2] / "backups/studies/changed-while-running-0.1.0.zip"


@pytest.fixture(autouse=True)
def _database(transactional_db):
    """A restore has a connection of its own."""


def test_a_study_of_the_first_release_goes_on_after_the_upgrade():
    """The backup was written by 0.1.0, with 2 simulated answers wanted for each item. A new version came midway:

    Item 0 was reworded after two right answers, and item 1 between a wrong and a right one. Item 2 got the key that
    both had chosen. Item 3 did not change, and item 4 was added. A decision had edited item 5, after two wrong answers.
    """
    command("restore", STORED)
    answers = Answer.objects.count()
    tidy_up()
    assert [status(number) == "validated" for number in range(6)] == [False, False, True, True, False, True]
    found = command("report", "s")
    assert found["stages"] == {"accepted": 2, "decided": 1, "started": 1, "waiting": 2}
    assert Annotator("simulated a").finish() == ["Question 4?"]
    assert sorted(Annotator("d").finish()) == ["Question 0? Reworded.", "Question 1? Reworded.", "Question 4?"]
    assert Annotator("e").finish() == ["Question 0? Reworded."]
    assert ({status(number) for number in range(6)}, Answer.objects.count()) == ({"validated"}, answers + 5)
    found = command("report", "s")
    figures = [(found[name]["value"], found[name]["n"]) for name in ("accuracy", "accuracy_on_present_items")]
    assert figures == [(0.5, 6), (1, 5)]

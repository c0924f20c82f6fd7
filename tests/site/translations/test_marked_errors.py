"""A translation is not accepted while the text of a major error is still in it."""

import pytest

from annotation.models import Dispute, Study
from annotation.services.accounts.access import COMMAND
from annotation.services.operations import deleting
from annotation.services.translations.open_errors import major_errors_in
from tests.site.helpers import translating
from tests.site.helpers.driving import Annotator, command, item, status
from tests.site.helpers.reviewing import Speaker, error, review_study, rows_of, state, translation
from tests.site.helpers.translating import record, said

upload, german = translating.upload, translating.german

QUESTION = record(0, "de")["question"]
FIRST_WORD = error(end=QUESTION.index(" "))
MENDED = "Was für ein" + QUESTION[QUESTION.index(" ") :]


@pytest.fixture
def reviewer(german):
    german(1)
    review_study()
    return Speaker("a")


def rule(admin, ruling, changes=(), **fields):
    form = {"base": 1, "seen": translation().number, "ruling": ruling, "reason": "Looked", **fields}
    return admin.post(f"/items/{item().pk}/translations/de/", form | {f"row-{n}": text for n, text in changes})


@pytest.mark.parametrize(
    "changes", [{0: QUESTION + " "}, {0: "\u200b" + QUESTION}, {0: QUESTION[:-1] + " jetzt?"}, {1: "Ein Pudel"}]
)
def test_an_edit_that_leaves_a_major_error_is_refused(reviewer, changes):
    refusal = reviewer.edit(changes, errors=[FIRST_WORD], expect=400)
    assert "still there" in str(refusal)
    assert (state(), translation().number) == ("not-reviewed", 1)


def test_changing_the_marked_text_accepts_the_edit(reviewer):
    reviewer.edit({0: MENDED}, errors=[FIRST_WORD])
    assert state() == "accepted"


def test_a_minor_error_may_stay(reviewer):
    reviewer.edit({1: "Ein Pudel"}, errors=[FIRST_WORD | {"severity": "minor"}])
    assert state() == "accepted"


@pytest.mark.parametrize("by", ["owner", "upload"])
@pytest.mark.parametrize(("text", "expected"), [(QUESTION + " ", "disputed"), (MENDED, "accepted")])
def test_a_mark_outlives_a_new_version_that_keeps_its_text(reviewer, admin, upload, by, text, expected):
    reviewer.review("reject", errors=[FIRST_WORD])
    if by == "owner":
        assert rule(admin, "revise", [(0, text), (1, "Ein Pudel")]).status_code == 302
    else:
        upload([record(0, "de", question=text, choices=["Ein Pudel", *said()[2:]], answer="Ein Pudel")])
    assert state() == "not-reviewed"
    Speaker("b").review()
    assert state() == expected
    if expected == "disputed":
        assert "major error" in Dispute.objects.get(decision=None).reason_label
        rule(admin, "keep")
        assert state() == "accepted"


def test_its_author_takes_a_mark_back_by_accepting_the_next_version(reviewer, admin):
    reviewer.review("reject", errors=[FIRST_WORD])
    rule(admin, "revise", [(1, "Ein Pudel")])
    assert rows_of(reviewer.next())[1] == "Ein Pudel"
    reviewer.review()
    assert state() == "accepted"


def test_an_adjudicator_who_edits_another_row_must_overrule_the_mark(reviewer, admin):
    reviewer.review("reject", errors=[FIRST_WORD])
    refused = rule(admin, "edit", [(1, "Ein Pudel")])
    assert (refused.status_code, state()) == (400, "disputed")
    assert 'name="overrule"' in refused.text
    rule(admin, "edit", [(1, "Ein Pudel")], overrule="on")
    assert state() == "accepted"


def test_an_edit_does_not_close_the_rejection_of_a_question(imported, edit):
    imported(1)
    command("study", "s", "--benchmark=b", "--kind=item-review", "--answers=1", "--set=listen=none")
    expert = Annotator("a")
    expert.answer(None, expert.step(expert.next(), choice=0).json(), verdict="reject", reasons=["unclear"])
    edit({"turn-0": "Question 0? "})
    assert (item().revision.number, status()) == (2, "disputed")


def test_a_mark_goes_with_its_study_even_before_the_rows_are_deleted(reviewer):
    reviewer.review("reject", errors=[FIRST_WORD])
    about = item().pk, "de", item().current.content, translation().texts
    assert len(major_errors_in(*about)) == 1
    doomed = Study.objects.get()
    deleting.delete(COMMAND, doomed, doomed.name)
    assert major_errors_in(*about) == []

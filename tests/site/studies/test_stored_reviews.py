"""Studies that release 0.1.0 stored say what happened in them, once they are upgraded."""

from annotation.domain.option_order import FREE
from annotation.models import Assignment, Study
from tests.site.helpers import translating
from tests.site.helpers.driving import Annotator, command
from tests.site.helpers.reviewing import Speaker, error, review_study, state
from tests.site.helpers.upgrading import upgrade
from tests.support.files import mmau_record

upload, german = translating.upload, translating.german


def test_a_study_that_asked_every_item_does_not_claim_one_direction(study, admin):
    study(1, 1)
    Annotator("a").finish()
    Study.objects.update(settings=Study.objects.get().settings | {"directions": "one"})
    assert "only one item was asked" in admin.get("/studies/s/paper/").text
    upgrade()
    assert "only one item was asked" not in admin.get("/studies/s/paper/").text


def test_answers_to_displaced_options_are_counted_as_such(study, admin, monkeypatch):
    study([mmau_record(0, choices=["right 0", "un chat", "une vache", "Aucune des réponses ci-dessus"])], 2)
    monkeypatch.setattr("annotation.services.studies.seats.submissions.ties_of", lambda *_: FREE)
    for name, order in (("a", ["o3", "o0", "o1", "o2"]), ("b", ["o1", "o0", "o2", "o3"])):
        annotator = Annotator(name)
        Assignment.objects.filter(pk=annotator.next()["seat"]).update(order=order)
        annotator.answer()
    assert command("report", "s")["option_order"]["shuffled"] == 2
    monkeypatch.undo()
    upgrade()
    report = command("report", "s")
    assert report["option_order"] == {"shuffled": 0, "pinned": 1, "unknown_language": 0, "displaced": 1}
    assert report["accuracy"]["value"] == 1
    assert "For 1 answer, an option seems to refer to others" in admin.get("/studies/s/paper/").text


def test_an_edit_that_left_its_major_error_becomes_a_dispute(german, monkeypatch):
    german(2)
    review_study()
    with monkeypatch.context() as unchecked:
        unchecked.setattr("annotation.kinds.marked_errors.is_still_there", lambda *_: False)
        reviewer = Speaker("a")
        for _ in range(2):
            question = reviewer.next()["turns"][0]["text"]
            reviewer.edit({0: question + " " if "Tier" in question else "Was" + question[7:]}, errors=[error()])
    assert [state("de", n) for n in range(2)] == ["accepted", "accepted"]
    upgrade()
    assert [state("de", n) for n in range(2)] == ["disputed", "accepted"]

import pytest
from django.core.management import CommandError

from annotation.models import Answer, Dispute
from tests.site.helpers.driving import Annotator, add_study, command, item, question, status
from tests.support.files import mmau_record

REWORDED = {"turns": ["Better?"], "options": ["right 0", "wrong 0", None, "sensible"], "key": 1, "tags": ["music"]}
MENDED = mmau_record(0, question="Better?", choices=["right 0", "wrong 0", "sensible"], answer="wrong 0", task="music")


class Reviewer(Annotator):
    def __init__(self, name, study="r"):
        super().__init__(name, study)

    def reveal(self, choice=0):
        return self.step(self.next(), choice=choice).json()

    def review(self, verdict="accept", seat=None, **body):
        self.seat = seat or self.reveal()
        return self.answer(None, self.seat, verdict=verdict, **body)


@pytest.fixture
def review(imported):
    def make(records=1, answers=1):
        imported(records)
        return add_study("r", answers, "--kind=item-review")

    return make


def test_the_expert_answers_before_the_key_is_sent_and_cannot_change_that_answer(review):
    review()
    expert = Reviewer("a")
    seat = expert.next()
    assert "revealed" not in seat
    assert "sound" not in str(seat)
    assert expert.post(seat, verdict="accept").status_code == expert.step(seat).status_code == 400
    shown = expert.step(seat, choice=2).json()
    assert shown["revealed"] == {"key": 0, "stray_key": None, "choice": 2, "tags": [["task", "sound"]]}
    expert.step(seat, choice=0)
    expert.review("accept", shown, choice=0)
    assert (command("report", "r")["accuracy"]["value"], status()) == (0, "validated")


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"verdict": "accept"}, []),
        ({"verdict": "reject", "reasons": ["unclear"]}, ["rejected"]),
        ({"verdict": "edit", "edit": REWORDED}, ["proposal"]),
    ],
)
def test_an_item_is_accepted_only_when_all_accept_it(review, second, expected):
    review(1, 2)
    Reviewer("a").review()
    assert status() == "not-reviewed"
    Reviewer("b").review(**second)
    assert list(Dispute.objects.values_list("reason", flat=True)) == expected
    assert (status(), item().revision.number) == ("disputed" if expected else "validated", 1)


def test_a_sole_reviewers_edit_becomes_the_item_until_they_take_it_back(review, exported):
    review()
    expert = Reviewer("a")
    reply = expert.review("edit", edit=REWORDED, note="Clearer")
    assert (exported(), item().revision.author, reply["previous"]["given"]["edit"]) == ([MENDED], "a", REWORDED)
    expert.review("edit", expert.seat, edit={"tags": ["speech"]}, revise=True)
    assert exported() == [mmau_record(0, task="speech")]
    expert.review("reject", expert.seat, reasons=["duplicate"], revise=True)
    assert (status(), exported("all=1")) == ("disputed", [mmau_record(0)])


def test_a_sole_reviewers_edit_never_overwrites_someone_elses(review, edit, exported):
    review()
    expert = Reviewer("a")
    seat = expert.reveal()
    edit({"turn-0": "The owner's wording"})
    expert.review("edit", seat, edit=REWORDED)
    assert (status(), exported("all=1")[0]["question"]) == ("disputed", "The owner's wording")


def test_the_adjudicator_sees_reasons_spans_and_proposals_and_can_start_from_one(review, admin, exported):
    review(1, 2)
    Reviewer("a").review(
        "reject", reasons=["bad-audio", "unclear"], span={"clip": 0, "start": 0.1, "end": 0.2}, note="A click"
    )
    Reviewer("b").review("edit", edit=REWORDED)
    url = f"/items/{item().pk}/decide/"
    page = admin.get(url, {"proposal": Answer.objects.latest("pk").pk})
    assert all(
        text in page.text for text in ("Unclear · Bad audio", "Marked 0.10 s to 0.20 s", "A click", ">Better?</ins>")
    )
    form = {field.name: field.value() for field in page.context["form"] if field.value() not in (None, False)}
    assert admin.post(url, form | {"reason": "As proposed"}).status_code == 302
    assert exported() == [MENDED]


def test_an_item_whose_key_is_no_option_is_reviewed_and_can_be_mended(review):
    assert review([mmau_record(0, answer="nowhere")])["units"] == 1
    expert = Reviewer("a")
    seat = expert.reveal(None)
    assert (seat["revealed"]["key"], seat["revealed"]["stray_key"]) == (None, "nowhere")
    expert.review("edit", seat, edit={"key": 2})
    assert status() == "validated"


@pytest.mark.parametrize(
    "body",
    [
        {"verdict": "maybe"},
        {"verdict": "reject"},
        {"verdict": "reject", "reasons": ["boring"]},
        {"verdict": "edit"},
        {"verdict": "edit", "edit": {"turns": ["Question 0?"]}},
        {"verdict": "edit", "edit": {"turns": ["a", "b"]}},
        {"verdict": "edit", "edit": {"turns": ["\0"]}},
        {"verdict": "edit", "edit": {"options": [None, "b", "c", "d"]}},
        {"verdict": "edit", "edit": {"key": 4}},
        {"verdict": "accept", "span": {"clip": 1, "start": 0, "end": 1}},
        {"verdict": "accept", "span": {"clip": 0, "start": 2, "end": 1}},
    ],
)
def test_a_malformed_review_is_refused_and_stores_nothing(review, body):
    review()
    expert = Reviewer("a")
    assert expert.post(expert.reveal(), **body).status_code == 400
    assert not Answer.objects.exists()


def test_whoever_was_shown_a_key_is_not_scored_on_that_item(review):
    review(2)
    add_study("s", 1)
    ann, expert = Annotator("a"), Reviewer("a")
    open_seat = ann.next()
    assert question(expert.reveal()) == question(open_seat)
    following = ann.answer("right", open_seat)
    assert question(following) != question(open_seat)
    report = command("report", "s")
    assert (report["answers"], report["surplus"], report["people_needed"]) == (0, 1, 1)


def test_the_report_gives_verdicts_their_agreement_and_the_reasons(review, admin):
    review(2, 2)
    first, second = Reviewer("a"), Reviewer("b")
    first.review()
    first.review()
    second.review()
    second.review("reject", second.reveal(None), reasons=["none-right"])
    report = command("report", "r")
    assert [report[f"{verdict}_share"]["value"] for verdict in ("accept", "edit", "reject")] == [0.75, 0, 0.25]
    assert (report["accuracy"]["value"], report["agreement"]["observed"]["value"]) == (0.75, 0.5)
    # Three verdicts are declared, so chance is a third.
    assert report["agreement"]["brennan_prediger"]["value"] == pytest.approx(0.25)
    assert [name for name, items in report["listed"].items() if items] == ["none-right"]
    assert "No right option" in admin.get("/studies/r/?by=task").text


def test_routed_items_go_only_to_their_people(review, admin):
    review(6, 1)
    anyone, musician = Reviewer("a"), Reviewer("Musician")
    assert command("route", "r", "task=music", "musician")["items"] == 2
    asked = set()
    while (seat := anyone.next())["seat"]:
        asked.add(int(question(seat)[-2]))
        anyone.review()
    assert asked == {0, 2, 3, 5}
    musician.review()
    assert anyone.next()["state"] == "finished"
    musician.skip()
    assert command("report", "r")["people_needed"] == 1
    assert admin.post("/studies/r/routes/", {"remove": '["task", "music"]'}).status_code == 302
    assert anyone.next()["seat"]


def test_a_route_can_be_made_in_the_browser_and_needs_real_people_and_items(review, admin):
    review(3, 2)
    Reviewer("a"), Reviewer("b")
    admin.post("/studies/r/routes/", {"tag": '["task", "music"]', "people": ["a"]})
    assert "needs 1 more person" in admin.get("/studies/r/routes/").text
    for arguments, message in [(["task=music", "c"], "not in this study"), (["task=jazz", "a"], "No item")]:
        with pytest.raises(CommandError, match=message):
            command("route", "r", *arguments)

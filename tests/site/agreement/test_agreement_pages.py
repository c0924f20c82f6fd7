import csv
import html
import json
import re
from random import Random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.domain.figures import coefficient, percent
from annotation.models import Person
from tests.site.helpers.driving import Annotator, answer_all, command, number_of, question
from tests.site.helpers.images import Reviewer, image_study
from tests.site.helpers.pages import AGREEMENT_PAGE, words
from tests.site.helpers.reviewing import Speaker, error, review_study
from tests.support.files import mmau_record
from tests.support.languages import translated_record


def links_in(reply, section):
    part = reply.text.split(f'id="{section}"')[1].split("</section>")[0]
    return [(html.unescape(link), text) for link, text in re.findall(r'<a href="([^"]+)"[^>]*>([\d,]+)</a>', part)]


def listed(admin, link):
    return [int(row.unit.item.source_id.removeprefix("item-")) for row in admin.get(link).context["page"]]


@pytest.fixture
def three(study):
    """Four items. a and b differ on item 3 alone; c differs from both on items 2 and 3."""
    study(4)
    answer_all("a", {0: "right", 1: "right", 2: "right", 3: "right"})
    answer_all("b", {0: "right", 1: "right", 2: "right", 3: "wrong"})
    answer_all("c", {0: "right", 1: "right", 2: "wrong", 3: "odd"})


def test_bluebirds_through_the_answer_route_gives_its_figures_on_the_page(reference, study, admin):
    folder = reference / "ratings" / "bluebirds"
    with (folder / "ratings.csv").open() as ratings, (folder / "truth.csv").open() as truths:
        given = {(row["rater"], row["item"]): row["label"] for row in csv.DictReader(ratings)}
        keys = {row["item"]: row["truth"] for row in csv.DictReader(truths)}
    study([mmau_record(int(n), choices=["0", "1"], answer=key) for n, key in keys.items()], 39)
    for rater in sorted({rater for rater, _ in given}):
        ann = Annotator(rater)
        seat = ann.next()
        while seat["seat"]:
            seat = ann.answer(given[rater, str(number_of(seat))], seat)
    known, shown = (
        json.loads((folder / "expected.json").read_text())["agreement"]["irrCAC"],
        words(admin.get(AGREEMENT_PAGE)),
    )
    for title, name in {"Fleiss's kappa": "fleiss", "Gwet's AC1": "gwet", "Brennan-Prediger": "bp"}.items():
        value, low, high = map(coefficient, [known[name]["value"], *known[name]["ci95"]])
        assert f"{title} {value} [{low}, {high}] n = 108" in shown
    assert f"nominal {coefficient(known['krippendorff']['value'])} 95% confidence interval 0.101 to 0.150" in shown
    assert f"Observed agreement {percent(known['bp']['pa'])}" in shown
    assert "4,212 ratings of 108 items by 39 people" in shown


def test_the_page_leads_with_the_coefficient_that_suits_and_ranks_the_items(three, admin):
    reply = admin.get(AGREEMENT_PAGE)
    # Pairs that agree: 1, 1, 1/3 and 0, so 7/12, and chance is 1/4.
    assert "How well do annotators agree? Brennan-Prediger 0.444" in words(reply)
    assert "the Brennan-Prediger coefficient was 0.444" in words(reply)
    assert "Annotators disagree on 2 of 4 items" in words(reply)
    assert listed(admin, AGREEMENT_PAGE + "items/")[:2] == [3, 2]
    assert "A. right 2 a , b B. wrong 2 c" in words(reply)


def test_every_cell_leads_to_its_own_items(three, admin):
    reply = admin.get(AGREEMENT_PAGE + "?by=task")
    cells = [(count, sorted(listed(admin, link))) for link, count in links_in(reply, "confusion")]
    assert cells == [("7", [0, 1, 2]), ("3", [2, 3]), ("1", [3]), ("1", [3])]
    assert [sorted(listed(admin, link)) for link, _ in links_in(reply, "by-tag")] == [[1], [0, 3], [2]]
    assert sum(len(listed(admin, link)) for link, _ in links_in(reply, "by-time")) == 4
    heat = links_in(reply, "pairs")
    assert [text for _, text in heat] == ["50", "50", "50", "75", "50", "75"]
    pair = admin.get(heat[3][0])
    assert [person.name for person in pair.context["people"]] == ["a", "b"]
    assert [row.disagreement for row in pair.context["page"]] == [1, 0, 0, 0]
    assert listed(admin, pair.context["matrix"]["rows"][0][1][1][1]) == [3]
    assert "a and c 4 50.0%" in words(admin.get(AGREEMENT_PAGE + "pairs/"))


@pytest.mark.parametrize(
    "query",
    ["question=x", "person=0", "person=%00", "person=" + "9" * 30, "cell=9&cell=0", "cell=-1&cell=0", 'tag=["x","y"]'],
)
def test_a_link_that_was_tampered_with_is_refused(three, admin, query):
    assert admin.get(f"{AGREEMENT_PAGE}items/?{query}").status_code in (400, 404)


def test_a_refresh_costs_little_until_an_answer_changes(study, admin):
    study(1)
    Annotator("a").answer()
    ann = Annotator("b")
    seat = ann.next()
    ann.answer("right", seat)
    seen = {"X-Earmark-Seen": admin.get(AGREEMENT_PAGE).context["stamp"]}
    assert admin.get(AGREEMENT_PAGE, headers=seen).status_code == 204
    ann.answer("wrong", seat, revise=True)
    assert "Annotators disagree on 1 of 1 item" in words(admin.get(AGREEMENT_PAGE, headers=seen))


def test_pages_with_nothing_to_show_say_what_to_do(study, admin):
    study(2)
    for path in ("agreement/", "annotators/", "paper/"):
        assert "Invite people" in words(admin.get(f"/studies/s/{path}"))
    assert "No item matches" in words(admin.get(AGREEMENT_PAGE + "items/"))
    assert "Pairs appear when" in words(admin.get(AGREEMENT_PAGE + "pairs/"))
    Annotator("a").answer()
    assert "no item has two" in words(admin.get(AGREEMENT_PAGE))
    assert "Nobody else has answered" in words(admin.get("/studies/s/annotators/"))


def test_queries_do_not_grow_with_the_answers(study, admin):
    study(6, 5)

    def queries():
        with CaptureQueriesContext(connection) as made:
            for path in ("agreement/", "agreement/items/", "agreement/pairs/", "annotators/"):
                assert admin.get(f"/studies/s/{path}").status_code == 200
        return len(made)

    # Of two items. One alone has shared categories, whose titles take a look at an answer.
    for name, word in (("a", "right"), ("b", "wrong")):
        ann = Annotator(name)
        ann.answer(word, ann.answer(word))
    before = queries()
    Annotator("c").finish("odd"), Annotator("d").finish()
    assert queries() == before


def test_a_simulated_random_clicker_and_a_constant_one_are_flagged_and_the_honest_are_not(study, admin, monkeypatch):
    study(24, 5)
    random, shuffles = Random(1), Random(2)
    monkeypatch.setattr("annotation.services.studies.seats.seating.SystemRandom", lambda: shuffles)
    for name, skill in {"careful": 0.95, "fair": 0.85, "hasty": 0.75, "random": 0, "constant": None}.items():
        ann = Annotator(name)
        seat = ann.next()
        while seat["seat"]:
            effort = {"seconds": 1 if name == "constant" else 10, "listening": [{"heard": 0.5 if skill else 0}]}
            if skill and random.random() < skill:
                seat = ann.answer("right", seat, **effort)
            else:
                seat = ann.answer(None, seat, choice=1 if skill is None else random.randrange(4), **effort)
    Person.objects.update(is_simulated=True)
    report = command("report", "s")
    people = {row["name"]: row for row in report["annotators"]}
    flags = {name: [flag["flag"] for flag in row["quality_flags"]] for name, row in people.items()}
    assert flags == {"careful": [], "fair": [], "hasty": [], "random": ["random"], "constant": ["fast", "constant"]}
    assert people["constant"]["position_bias"]["chi_square"] == pytest.approx(72)
    assert (people["fair"]["heard"]["value"], people["random"]["heard"]["value"]) == (0.5, 0)
    whole = report["agreement"]["brennan_prediger"]["value"]
    without = {name: row["study_agreement_without"]["value"] for name, row in people.items()}
    assert without["careful"] < whole < without["random"]
    shown = words(admin.get("/studies/s/annotators/"))
    assert "They chose the option shown as B in 24 of 24 answers" in shown
    assert "Their median time is 1.0 s, over 24 answers" in shown
    assert "random Near random" in words(admin.get(AGREEMENT_PAGE))
    for column, first in {"time": "constant", "name": "careful", "without": max(without, key=without.get)}.items():
        assert admin.get(f"/studies/s/annotators/?sort={column}").context["page"][0].person.name == first
    assert "Look first at the annotators who have a quality warning" in words(admin.get(AGREEMENT_PAGE))
    command("exclude", "s", "constant", "--reason=Constant")
    assert "These figures leave out 1 excluded person" in words(admin.get(AGREEMENT_PAGE))


def test_each_question_of_a_review_has_its_own_figures(imported, admin):
    imported(3)
    command("study", "s", "--benchmark=b", "--kind=item-review", "--answers=2", "--set=listen=none")
    for name in "ab":
        ann = Annotator(name)
        seat = ann.next()
        while seat["seat"]:
            rejects = (name, question(seat)) == ("b", "Question 0?")
            ann.step(seat, choice=0)
            seat = ann.answer(None, seat, verdict="reject" if rejects else "accept", reasons=["unclear"])
    assert "Observed agreement 66.7%" in words(admin.get(AGREEMENT_PAGE))
    assert "Accepted (83.3%)" in words(admin.get(AGREEMENT_PAGE))
    assert "Observed agreement 100.0%" in words(admin.get(AGREEMENT_PAGE + "?question=choice"))


def test_a_translation_review_is_broken_down_by_language_with_its_ordinal_and_interval_ratings(
    imported, admin, tmp_path
):
    imported([translated_record(n) for n in range(3)])
    review_study("s", 2, "--language=de", "--language=ja")
    for name in "ab":
        speaker = Speaker(name, "de:native,ja:4", "s")
        objections = 3 if name == "a" else 1
        while (seat := speaker.next())["seat"]:
            objects = seat["language"] == "ja" and objections > 0
            objections -= objects
            grades = {"fluency": 2 if objects else 5}
            speaker.review("reject" if objects else "accept", seat, errors=[error(end=1)] * objects, ratings=grades)
    reply = admin.get(AGREEMENT_PAGE)
    assert [(part.title, part.observed.value) for part, _ in reply.context["parts"]["language"]] == [
        ("German", 1),
        ("Japanese", pytest.approx(1 / 3)),
    ]
    assert {row.unit.language for row in admin.get(links_in(reply, "by-language")[1][0]).context["page"]} == {"ja"}
    # Penalties of 0 and 5: eight and four of them, in six pairs of which two differ.
    assert admin.get(AGREEMENT_PAGE + "?question=mqm").context["found"].headline.value == pytest.approx(1 - 11 * 4 / 64)
    assert "Cohen's kappa, linear weights 0.333" in words(admin.get(AGREEMENT_PAGE + "?question=fluency"))
    [methods] = command("paper", "s", "--to", tmp_path)["methods"]
    assert "German (2 native); Japanese (2 with 4 years of fluency)" in methods
    assert "For the MQM penalty" in methods


def test_an_image_review_compares_each_image(tmp_path, admin):
    image_study(tmp_path, 2, 2)
    Reviewer("a").review_all({})
    Reviewer("b").review_all({1: [{"image": 2, "reasons": ["irrelevant"]}]})
    shown = words(admin.get(AGREEMENT_PAGE))
    assert "Annotators disagree on 1 of 8 images" in shown
    assert re.search(r"Question 1\? Image [A-D] Accepted a Marked b", shown)
    assert "answers/relevance.csv" in command("paper", "s", "--to", tmp_path)["files"]


def test_an_admin_uploads_ratings_with_a_judge(admin):
    def post(people, **fields):
        files = {"ratings": SimpleUploadedFile("mine.csv", people.encode())}
        return admin.post("/agreement/", {"level": "nominal", **files, **fields})

    people = "item,a,b,c\n" + "".join(f"{n},{n % 2},{n % 2},{int(n % 2 or n < 8)}\n" for n in range(40))
    judge = SimpleUploadedFile("mine.csv", ("item,m\n" + "".join(f"{n},{n % 2}\n" for n in range(40))).encode())
    shown = words(post(people, judge=judge, epsilon="0.1"))
    assert "120 ratings of 40 items by 3 raters" in shown
    assert "Observed agreement 93.3%" in shown
    assert "its winning rate is 1.00" in shown
    refused = post("item,rater,label\n1,a,good\n", level="ordinal", categories="bad\nfine")
    assert refused.status_code == 400
    assert "mine.csv, line 2" in refused.text

"""A study's questionnaire: writing it, replying to it, its totals, and keeping each person's replies private."""

import re
from zipfile import ZipFile

import pytest

from annotation.domain.errors import Refusal
from annotation.models import BackgroundQuestion, BackgroundReply, Benchmark, Person
from annotation.services.exports.release_reviews import study_figures
from annotation.services.studies.quality.question_lists import PRESETS, Asked, as_text, questions_from
from tests.site.helpers.driving import Annotator, command, signed_in
from tests.site.helpers.safeguarding import GATE, act, safeguard
from tests.site.helpers.writing import Writer, start_writing

PAGE = "/studies/s/questionnaire/"
OWN = "Where <b>are</b> you?\nAt home\nitems"
TWO = [Asked("Your age", ("18 to 29", "30 or older")), Asked("Do you sing?", ("Yes", "No"))]


def reply(annotator, *choices):
    browser = signed_in(annotator.link)
    names = list(dict.fromkeys(re.findall(r'name="(question-\d+)"', browser.get(GATE).text)))
    assert browser.post(GATE, {"questionnaire": 1, **dict(zip(names, choices, strict=True))}).status_code == 302


def totals():
    return {each["question"]: list(each["counts"].values()) for each in command("report", "s")["questionnaire"]}


@pytest.mark.parametrize(
    "text",
    [
        as_text(TWO),
        "Your age\r\n18 to 29\r\n30 or older\r\nDo you sing?\r\nYes\r\nNo\r\nPrefer not to say\r\n",
        "\n  Your age \n\n* 18 to 29\n\n* 30 or older\n\n\nDo you sing?\n\n• Yes\n• No",
        "Your age\n\N{EN DASH} 18 to 29\n\N{EN DASH} 30 or older\nDo you sing?\n•Yes\n•No",
    ],
)
def test_questions_are_read_as_people_type_them(text):
    assert questions_from([], text) == TWO


def test_a_line_above_a_list_is_a_question_even_without_a_question_mark_or_a_gap():
    assert questions_from([], as_text(TWO[::-1]).replace("\n\n", "\n")) == TWO[::-1]
    with pytest.raises(Refusal, match="line 1, “About you”, needs from 2"):
        questions_from([], f"About you\n\n{as_text(TWO)}")


@pytest.mark.parametrize(
    ("text", "message"),
    [("Age?\nOld\n\nSing?\nYes\nNo", "line 1.*has 1"), ("Sing?\nYes\nyes", "twice"), ("A?\nb\n" + "c" * 301, "300")],
)
def test_a_faulty_question_is_refused_with_its_place(text, message):
    with pytest.raises(Refusal, match=message):
        questions_from([], text)


def test_it_comes_after_consent_and_in_the_language_of_the_screen(study, admin, tmp_path):
    study(2)
    (tmp_path / "consent.md").write_text("Agree?")
    safeguard(f"--consent={tmp_path / 'consent.md'}")
    assert admin.post(PAGE, {"presets": ["hearing"], "own": OWN}).status_code == 302
    ann = Annotator("Ann")
    browser, first = signed_in(ann.link), f"question-{BackgroundQuestion.objects.earliest('pk').pk}"
    browser.post(GATE, {"questionnaire": 1, first: 0})
    assert not BackgroundReply.objects.exists()
    browser.post(GATE, {"consent": "yes", "version": 1})
    assert ann.next() | {"state": "questionnaire", "seat": None, "page": GATE} == ann.next()
    for language in ("de", "es", "ja", "ms", "zh-hans"):
        page = browser.get(GATE, headers={"Accept-Language": language}).text
        assert "Where &lt;b&gt;are" in page
        assert not any(text in page for text in ("hearing", "Prefer not", "A few questions"))
    assert browser.get(GATE).text.count("Prefer not to say") == 2
    assert browser.post(GATE, {"questionnaire": 1, first: 3}).status_code == 400
    browser.post(GATE, {"questionnaire": 1, first: 1})
    assert ann.next()["state"] == "questionnaire"
    reply(ann, "none")
    assert ann.next()["seat"]
    browser.post(GATE, {"questionnaire": 1, first: 0})
    assert list(BackgroundReply.objects.order_by("pk").values_list("choice", flat=True)) == [1, None]


def test_totals_have_only_people_whose_answers_count_and_erasure_removes_replies(study, admin, tmp_path):
    study(1, 6)
    Annotator("Early").finish()
    (tmp_path / "own.txt").write_text(OWN)
    safeguard(f"--questionnaire={tmp_path / 'own.txt'}")
    question = "Where <b>are</b> you?"
    for name, choice in {"Ann": 0, "Bo": 0, "Cy": "none", "Careless": 1}.items():
        reply(person := Annotator(name), choice)
        person.finish()
        if name == "Ann":
            assert totals() == {question: []}
            assert "questionnaire, these" not in admin.get("/studies/s/paper/").text
    reply(Annotator("Idle"), 1)
    act(admin, "exclude", "Careless")
    assert totals() == {question: [2, 0, 1]}
    assert "<bdi>items</bdi>: <b>0</b>" in admin.get("/studies/s/").text
    adjudicator = signed_in(command("invite", "s", "Judge", "--role=adjudicator")["link"])
    assert ["At home" in adjudicator.get(f"/studies/s/{page}").text for page in ("", "paper/")] == [False, False]
    assert "(At home: 2; Prefer not to say: 1; no reply on record: 1)" in admin.get("/studies/s/paper/").text

    with ZipFile(command("paper", "s", f"--to={tmp_path / 'paper'}")["zip"]) as paper:
        holding = [name for name in paper.namelist() if b"At home" in paper.read(name)]
    assert holding
    assert all("methods" in name for name in holding)

    admin.post("/benchmarks/b/erase-name/", {"person": Person.objects.get(name="Ann").pk})
    assert totals() == {question: [1, 0, 1]}
    assert BackgroundReply.objects.count() == 4
    command("delete", "study", "s", "--confirm=s")
    assert not BackgroundReply.objects.exists()


def test_two_writers_totals_are_in_the_methods_but_not_in_a_release(db, admin, tmp_path):
    start_writing(tmp_path, study="s")
    safeguard("--question=hearing")
    for name in ("Ann", "Bo"):
        reply(writer := Writer(name, "s"), 1)
        writer.write(question=f"What does {name} hear?")
    assert "an implant: 2" in admin.get("/studies/s/paper/").text
    [frozen] = study_figures(Benchmark.objects.get())
    assert (frozen["people"], "implant" in str(frozen)) == (2, False)


def test_a_changed_questionnaire_asks_only_what_is_new_and_keeps_the_totals(study, admin):
    study(2)
    safeguard("--question=hearing")
    people = [Annotator("Ann"), Annotator("Bo")]
    for person in people:
        reply(person, 0)
        person.answer()
    safeguard("--question=hearing", "--question=equipment")
    assert people[0].next()["state"] == "questionnaire"
    reply(people[0], 2)
    safeguard("--question=equipment")
    assert people[0].next()["seat"]
    assert not people[1].next()["seat"]
    assert admin.post(PAGE, {"own": "Only a question?"}).status_code == 400
    assert admin.post(PAGE, {}).status_code == 302
    assert people[1].next()["seat"]
    assert totals() == {PRESETS["hearing"].text: [2, 0, 0, 0], PRESETS["equipment"].text: []}

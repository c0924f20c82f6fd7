"""The crowdsourcing link, active time and erasure."""

import csv
import io
import re
from datetime import timedelta

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.utils import timezone

from annotation.models import Answer, Assignment, Enrolment, OpenLink, Participant, Person, SentBack
from tests.site.helpers.driving import Annotator, add_study, command, item, path_of, signed_in
from tests.site.helpers.images import Reviewer, image_study
from tests.site.helpers.safeguarding import GATE, Worker, counted, known, safeguard, take_check, wrong_tones
from tests.support.languages import translated_record

ID, OTHER = "5f8a1c2b3d4e5f6a7b8c9d0e", "60aa1c2b3d4e5f6a7b8c9d0f"


def open_link(*options, study="s"):
    return command("crowd", study, "--code=DONE123", *options)["link"]


def everything_stored():
    return str([list(model._base_manager.values()) for model in apps.get_app_config("annotation").get_models()])


def test_the_code_is_sent_only_at_the_end_and_they_get_no_more_after_it(study):
    study(4, 1)
    safeguard("--cap=2")
    link = open_link()
    assert link.endswith("/?PROLIFIC_PID={{%PROLIFIC_PID%}}")
    assert link.split("/")[-2] not in everything_stored()
    worker = Worker().enter(link, ID)
    early = [worker.next(), worker.answer(), worker.client.get(GATE, follow=True).text, worker.client.get("/").text]
    assert "DONE123" not in str(early)
    url = "https://app.prolific.com/submissions/complete?cc=DONE123"
    assert worker.answer()["completion"] == {"code": "DONE123", "url": url}
    safeguard("--cap=3")
    command("exclude", "s", ID, "--reason=Too fast")
    assert worker.next()["state"] == "finished"
    assert url in worker.client.get(GATE).text


def test_an_id_opens_nothing_in_another_browser(study):
    study(4, 3)
    link = open_link()
    named = Annotator("Maria")
    first = Worker().enter(link, ID)
    seat = first.next()["seat"]
    for typed in (ID, ID.upper(), f" {ID} "):
        assert "used already" in Worker().enter(link, typed, 400).reply.text
    assert first.enter(link, ID).next()["seat"] == seat
    assert "Someone else" in first.enter(link, OTHER, 400).reply.text
    assert Worker().enter(link, "Maria").next()["seat"] != named.next()["seat"]
    name = Participant.objects.get(platform_id=ID).person.name
    Worker().enter(link, name, 400)
    assert Person.objects.count() == 3


def test_a_double_click_whose_first_reply_was_lost_gets_in_once(study):
    study(1, 3)
    link = open_link("--limit=1")
    form = Worker().form(link, ID)
    assert not Person.every.exists()
    Worker().enter(link, ID, **form)
    assert Worker().enter(link, ID, **form).next()["seat"]
    assert Enrolment.objects.count() == 1


def test_the_limit_revoking_and_renewing(study, admin):
    study(3, 3)
    link = open_link("--limit=1")
    worker = Worker().enter(link, ID)
    assert "all the participants" in Worker().enter(link, OTHER, 400).reply.text
    admin.post("/studies/s/crowd/", {"revoke": ""})
    Worker().enter(link, OTHER, 404)
    assert len(worker.finish()) == 3
    page = admin.post("/studies/s/crowd/", {"renew": "", "limit": 0}).text
    Worker().enter(re.search(r'value="(http[^"]+/crowd/[^"]+)"', page)[1], OTHER)
    assert (worker.next()["completion"], OpenLink.objects.count()) == ({"code": "DONE123"}, 1)


@pytest.mark.parametrize("typed", ["", "{{%PROLIFIC_PID%}}", "=1+1", "a\0bcd", "x" * 65])
def test_what_is_no_id_is_refused(study, typed):
    study(1, 1)
    reply = Worker().client.post(path_of(open_link()).partition("?")[0], {"PROLIFIC_PID": typed})
    assert (reply.status_code, Person.objects.count()) == (400, 0)


def test_nobody_comes_in_to_no_work(study):
    study(1, 1)
    link = open_link()
    Annotator("a").finish()
    assert "no work" in Worker().enter(link, ID, 400).reply.text
    assert not Participant.objects.exists()


def test_a_participant_is_one_person_in_the_benchmarks_other_studies(study):
    study(2, 1)
    add_study("other", 1)
    worker = Worker().enter(open_link(), ID)
    link = open_link(study="other")
    Worker("other").enter(link, ID, 400)
    worker.enter(link, ID)
    assert (Person.objects.count(), Enrolment.objects.count()) == (1, 2)


def test_they_choose_a_language_where_the_study_has_several(imported):
    imported([translated_record(0)])
    add_study("s", 1, "--language=de", "--language=ja")
    link = open_link()
    Worker().enter(link, ID, 400)
    Worker().enter(link, ID, 400, language="fr", fluency="native")
    assert Worker().enter(link, ID, language="ja", fluency="7").next()["language"] == "ja"
    assert Person.objects.get().languages == {"ja": 7}
    Worker().enter(link, OTHER, 400, language="ja", fluency="native")


def test_those_screened_out_never_get_the_completion_code(study):
    study(3, 3)
    safeguard("--headphone-attempts=1", *known("practice", 0), "--pass-mark=100")
    link = open_link()
    deaf = Worker().enter(link, ID)
    take_check(deaf.client, wrong_tones)
    assert "completion" not in deaf.next()
    assert "return the study" in deaf.client.get(GATE).text
    open_link("--screened-out-code=OUT456")
    weak = Worker().enter(link, OTHER)
    take_check(weak.client)
    assert weak.answer("wrong")["completion"]["code"] == deaf.next()["completion"]["code"] == "OUT456"
    with pytest.raises(CommandError, match="must differ"):
        open_link("--screened-out-code=done123")


def test_closing_gives_the_code_to_those_who_had_begun(study, admin):
    study(3, 3)
    link = open_link()
    busy, idle = Worker().enter(link, ID), Worker().enter(link, OTHER)
    busy.answer()
    admin.post("/studies/s/state/", {"state": "closed"})
    assert busy.next()["completion"]["code"] == "DONE123"
    assert idle.next() == {"seat": None, "state": "unanswered", "page": GATE}


def test_active_time_is_by_the_servers_clock_with_idle_time_capped(study, admin, tmp_path):
    study(5, 1)
    safeguard(*known("practice", 0), *known("gold", 1), "--gold-every=2")
    ann = Annotator("=cmd()")
    while ann.answer(seconds=10**6)["seat"]:
        pass
    clock, work = timezone.now(), iter([60, 3600, 30])
    for answer in Answer.objects.order_by("pk"):
        Assignment.every.filter(pk=answer.assignment_id).update(shown_at=clock)
        clock += timedelta(seconds={"practice": 90, "gold": 12}.get(answer.assignment.purpose) or next(work))
        Answer.objects.filter(pk=answer.pk).update(created_at=clock)
        clock += timedelta(hours=5)
    [row] = command("timesheet", "s", "--idle=2", f"--csv={tmp_path / 't.csv'}")["people"]
    # Work is 60 s, then 120 s and the clip's 0.3 s, then 30 s.
    minutes = [row[f"{part}_minutes"] for part in ("work", "gold", "practice", "active", "idle")]
    assert minutes == pytest.approx([210.3 / 60, 0.2, 1.5, 312.3 / 60, 3479.7 / 60], abs=0.006)
    assert (row["answered"], row["gold_items"], row["practice_items"]) == (3, 1, 1)
    download = admin.get("/studies/s/time/?idle=2&as=csv").content
    assert download == (tmp_path / "t.csv").read_bytes()
    assert next(csv.DictReader(io.StringIO(download.decode("utf-8-sig"))))["name"] == "'=cmd()"
    assert admin.get("/studies/s/time/?idle=nan").status_code == 400


def test_erasing_leaves_no_name_or_id_and_every_figure(study, admin, decide):
    study(2, 3)
    ann = Annotator("Zelda Quux")
    ann.answer(flag=True, note="I, Zelda Quux, doubt it")
    ann.finish()
    Worker().enter(open_link(), ID).finish("wrong")
    decide("drop", reason=f"Zelda Quux and {ID} were right")
    command("exclude", "s", ID, f"--reason={ID} clicked at random")
    before = command("report", "s")
    admin.post("/benchmarks/b/erase-name/", {"person": Person.objects.get(name="Zelda Quux").pk})
    stand_in = command("erase", "b", ID)["name"]
    assert not re.search(f"Zelda|Quux|{ID}", everything_stored())
    after = command("report", "s")
    assert after["excluded"][0]["reason"] == f"{stand_in} clicked at random"
    assert [after[name] for name in ("answers", "accuracy", "stages")] == [
        before[n] for n in ("answers", "accuracy", "stages")
    ]
    assert (len(counted()), Answer.objects.count()) == (2, 4)
    assert signed_in(ann.link).get("/annotate/s/").status_code == 200


def test_erasing_spares_other_words_and_other_people(study):
    study(1, 3)
    Annotator("Bell Jones")
    Annotator("Bell").answer(flag=True, note="Bell here: a bell, as Bell Jones said. Bellow.")
    stand_in = command("erase", "b", "bell")["name"]
    assert Answer.objects.get().note == f"{stand_in} here: a bell, as Bell Jones said. Bellow."
    command("invite", "s", "Boss", "--role=owner")
    with pytest.raises(CommandError, match="Decisions are signed with their name"):
        command("erase", "b", "Boss")


def test_erasing_reaches_notes_on_images(tmp_path):
    image_study(tmp_path)
    Reviewer("Zelda Quux").review({"image": 0, "reasons": ["unclear"], "note": "Blurred. Zelda Quux"})
    SentBack.objects.create(item=item(), covers="", spot="", reasons=[], notes=["Blurred. Zelda Quux"])
    stand_in = command("erase", "b", "Zelda Quux")["name"]
    assert "Zelda" not in everything_stored()
    assert everything_stored().count(f"Blurred. {stand_in}") == 3

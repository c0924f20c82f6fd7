from django.db import connection, transaction

from annotation.models import Answer, Dispute, Finding, Item, Person, Run, Seat, Status, Study
from annotation.services.accounts.access import COMMAND
from annotation.services.demo import ensure_demo
from annotation.services.studies.planning.progress import Stage, UnitFilter, filter_units, staged_units
from tests.site.helpers.comparing import compare_as
from tests.site.helpers.demo import copy_demo
from tests.site.helpers.driving import Annotator, command, signed_in
from tests.site.helpers.pages import crawl
from tests.site.helpers.rating import rate_all
from tests.support.audits import audit_as


def test_every_link_in_the_demo_leads_to_a_page(in_steps):
    copy_demo()
    assert crawl(signed_in(command("signin")["link"]), queries_per_path=3, in_steps=in_steps)


def test_the_demo_shows_each_part_of_the_product():
    """Each part finds the demo untouched. The shared one is made on SQLite, so PostgreSQL makes its own."""
    study = ensure_demo() if connection.vendor == "postgresql" else copy_demo()
    for part in (
        has_planted_faults_simulated_answers_and_a_seat_for_the_visitor,
        catches_its_lenient_judge_and_spoils_no_baseline,
        has_a_rating_with_a_generous_judge_and_spoils_no_baseline,
        has_a_comparison_with_a_judge_that_follows_the_order,
        has_an_image_study_with_faults_left_for_the_visitor,
        has_simulated_runs_a_lenient_judge_and_a_wrong_key_on_top,
        has_a_writing_study_with_a_corrected_question_and_clips_for_the_visitor,
        lists_under_each_status_and_stage_just_what_has_it,
        has_built_items_for_the_visitor,
        has_typed_answers_for_the_visitor_to_mark,
    ):
        with transaction.atomic():
            part(study, signed_in(command("signin")["link"]))
            transaction.set_rollback(True)


def has_planted_faults_simulated_answers_and_a_seat_for_the_visitor(study, admin):
    people = command("report", "demo-three-options")["annotators"]
    assert {row["name"]: [flag["flag"] for flag in row["quality_flags"]] for row in people if row["quality_flags"]} == {
        "Simulated guesser": ["random"],
        "Simulated clicker": ["fast", "constant"],
    }
    assert ensure_demo() == study
    planted = {"duplicate-options", "key-not-in-options", "empty-option", "missing-media", "broken-media"}
    assert planted <= set(Finding.objects.values_list("code", flat=True))
    assert {"flagged", "other-option"} <= set(Dispute.objects.values_list("reason", flat=True))
    assert not Answer.objects.filter(assignment__enrolment__person__is_simulated=False).exists()
    assert "are simulated" in admin.get(f"/studies/{study.name}/").text
    home = admin.get("/").text
    assert home.index('"/benchmarks/demo/"') < home.index('"/benchmarks/demo-built/"')
    assert admin.post("/benchmarks/demo/visit/").url == "/"
    assert admin.post("/api/v1/studies/demo-review/progress/").json()["left"] >= 3
    assert admin.post(f"/api/v1/studies/{study.name}/progress/").json() == {"done": 0, "left": 8}
    assert set(Person.objects.filter(is_simulated=False).values_list("name", flat=True)) == {"Visitor"}


def has_built_items_for_the_visitor(study, admin):
    assert Item.objects.filter(benchmark__name="demo-built").exclude(recipe="").count() == 9
    assert admin.post("/benchmarks/demo-built/visit/").url == "/annotate/demo-built/"
    assert admin.post("/api/v1/studies/demo-built/progress/").json() == {"done": 0, "left": 9}


def has_typed_answers_for_the_visitor_to_mark(study, admin):
    assert command("report", "demo-typing")["typed"]["unmarked"] == 2
    assert len(audit_as(Annotator("Visitor", "demo-marking"))) == 2
    assert command("report", "demo-typing")["accuracy"]["n"] == 3


def catches_its_lenient_judge_and_spoils_no_baseline(study, admin):
    found = command("report", "demo-audit")
    assert found["simulated_answers"] == found["answers"]
    assert found["audit"]["corrected_score"]["value"] < found["audit"]["judges_score"]["value"]
    assert found["audit"]["false_passes"]["count"] > 0
    visitor = Annotator("Visitor", "demo-audit")
    assert len(audit_as(visitor)) == 8
    assert visitor.client.post(f"/api/v1/studies/{study.name}/progress/").json()["left"] == 8


def has_a_comparison_with_a_judge_that_follows_the_order(study, admin):
    found = command("report", "demo-comparison")
    assert found["simulated_answers"] == found["answers"] == 40
    assert found["strengths"]["Keen"]["value"] > found["strengths"]["Keen, deaf"]["value"]
    assert found["judges"]["Fond of length (simulated)"]["always_the_first"] > 0
    assert len(compare_as(visitor := Annotator("Visitor", "demo-comparison"), lambda seat: 0)) == 8
    assert visitor.client.post(f"/api/v1/studies/{study.name}/progress/").json()["left"] == 8


def has_an_image_study_with_faults_left_for_the_visitor(study, admin):
    assert {"blank-image", "tiny-image", "similar-images"} <= set(Finding.objects.values_list("code", flat=True))
    report = command("report", "demo-images")
    assert (report["stages"]["disputed"], report["replacements"]["images"]) == (7, 1)
    assert report["simulated_answers"] == report["answers"]
    reasons = [row["reasons"] for row in command("images", "demo")["to_regenerate"]]
    assert (len(reasons), "irrelevant; blank-image" in reasons) == (6, True)
    admin.post("/benchmarks/demo/visit/")
    assert admin.post("/api/v1/studies/demo-images/progress/").json() == {"done": 0, "left": 6}
    # Reviewing the images must not use up the visitor's seats in the baseline.
    assert not Seat.objects.filter(study__name="demo-baseline", state="free").exclude(
        unit__item__revision__illustrations_hash=""
    )


def has_simulated_runs_a_lenient_judge_and_a_wrong_key_on_top(study, admin):
    top, second, *_ = command("suspects", "demo")["items"]
    assert (top["key"], top["rival"], top["simulated"]) == ("B. Three", "C. Four", True)
    assert top["margin"] > 0.5 > second["margin"]
    assert set(Run.objects.values_list("is_simulated", flat=True)) == {True}
    page = admin.get("/benchmarks/demo/models/").text
    assert all(page.count(f"<bdi>{run.name}<") == 0 < page.count(run.label) for run in study.benchmark.runs.all())
    lenient, strict = admin.get("/api/v1/benchmarks/demo/runs/Wordy/").json()["judges"].values()
    assert lenient["correct"] >= strict["correct"] + 4


def has_a_writing_study_with_a_corrected_question_and_clips_for_the_visitor(study, admin):
    report = command("report", "demo-writing")
    assert (report["fates"], report["sent_back"]) == ({"as_written": 4, "again": 1, "unreviewed": 1}, 1)
    assert report["simulated_answers"] == report["questions"]
    admin.post("/benchmarks/demo-from-clips/visit/")
    assert admin.post("/api/v1/studies/demo-writing/next/").json()["details"]["caption"]
    assert admin.post("/api/v1/studies/demo-new-questions/progress/").json()["left"] == 2


def lists_under_each_status_and_stage_just_what_has_it(study, admin):
    met = set()
    statuses = dict(Item.objects.with_status().values_list("pk", "status"))
    for status in (*Status, "unknown"):
        listed = set(Item.objects.in_status(status).values_list("pk", flat=True))
        assert listed == {pk for pk in statuses if statuses[pk] == status}, status
    for each in Study.objects.all():
        stages = dict(staged_units(each).values_list("pk", "stage"))
        met.update(stages.values())
        answered = set(each.seats.filter(answer__isnull=False).values_list("unit", flat=True))
        assert set(filter_units(COMMAND, each, UnitFilter(said="answers")).values_list("pk", flat=True)) == answered
        for stage in (*Stage, "unknown"):
            listed = set(filter_units(COMMAND, each, UnitFilter(stage)).values_list("pk", flat=True))
            assert listed == {pk for pk in stages if stages[pk] == stage}, (each.name, stage)
    assert met >= {Stage.ACCEPTED, Stage.DISPUTED, Stage.STARTED, Stage.MEASURED, Stage.UNASKABLE}
    assert set(statuses.values()) >= {Status.VALIDATED, Status.DISPUTED, Status.BLOCKED, Status.NOT_REVIEWED}


def has_a_rating_with_a_generous_judge_and_spoils_no_baseline(study, admin):
    [judge] = command("report", "demo-rating")["scales"]["correctness"]["judges"].values()
    assert (judge["mean_difference"]["low"] > 0, len(judge["alt_test"]["people"])) == (True, 3)
    assert len(rate_all("Visitor", lambda seat: {"correctness": 3}, "demo-rating")) == 6
    admin.post("/benchmarks/demo/visit/")
    assert admin.post(f"/api/v1/studies/{study.name}/progress/").json()["left"] == 8

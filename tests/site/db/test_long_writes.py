"""What happens between a long write's transactions: people look, edit and answer, or the process dies."""

import json
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from annotation.domain.errors import NotFound
from annotation.models import (
    Acceptance,
    Answer,
    Asset,
    Benchmark,
    Finding,
    Item,
    Output,
    Release,
    Role,
    Run,
    Seat,
    Study,
    TranslationFinding,
    Unit,
)
from annotation.services.accounts.access import COMMAND
from annotation.services.db.locks import lock_benchmark
from annotation.services.drafts import discarding, drafts
from annotation.services.imports import importing
from annotation.services.items.votes import votes_on
from annotation.services.operations import deleting
from annotation.services.operations.tidying import tidy_up
from annotation.services.paper import paper_on
from annotation.services.runs.human_choices import chosen_in
from annotation.services.runs.output_intake import Intake
from annotation.services.studies import people
from annotation.services.studies.planning import seat_backfill, studies
from annotation.services.studies.quality import exclusion, practice_and_gold, recounting
from annotation.services.translations import translation_uploads
from tests.site.helpers.driving import Annotator, add_study, command, item, signed_in, status
from tests.support.files import mmau_record, write_benchmark


class Killed(BaseException):
    pass


def die():
    raise Killed


@pytest.fixture
def after(monkeypatch):
    """Has something happen once, when a function of the long write first returns."""

    def hook(owner, name, event):
        original = getattr(owner, name)

        def wrapped(*arguments, **options):
            monkeypatch.setattr(owner, name, original)
            result = original(*arguments, **options)
            event()
            return result

        monkeypatch.setattr(owner, name, wrapped)

    return hook


@pytest.fixture
def killed(after, monkeypatch):
    @contextmanager
    def run(owner, name):
        after(owner, name, die)
        with monkeypatch.context() as dead, pytest.raises(Killed):  # noqa: PT012
            dead.setattr(drafts, "clear_away", lambda which: None)
            yield

    return run


@pytest.fixture
def version(tmp_path):
    return lambda records: command("import", write_benchmark(tmp_path / "next", records), "--name=b")


@pytest.fixture
def outputs(tmp_path):
    def add(name="m"):
        (tmp_path / "m.json").write_text(json.dumps([mmau_record(n, model_output=f"right {n}") for n in range(2)]))
        return command("outputs", "b", tmp_path / "m.json", f"--name={name}")

    return add


def hidden():
    return Benchmark.every.exclude(draft_of="")


def sweep_an_hour_later():
    hidden().update(created_at=timezone.now() - timedelta(minutes=61))
    tidy_up()
    connection.check_constraints()


def test_a_killed_import_shows_nowhere_and_the_sweep_takes_its_rows_and_files(imported, killed, admin):
    with killed(importing.ReadBenchmark, "_stage"):
        imported(2)
    name, staged = hidden().get().name, Item.every.first().pk
    for path in ("/benchmarks/b/", f"/benchmarks/{name}/", f"/items/{staged}/", f"/api/v1/benchmarks/{name}/export/"):
        assert admin.get(path).status_code == 404
    assert name not in admin.get("/", follow=True).text
    tidy_up()
    assert Item.every.count() == 2
    sweep_an_hour_later()
    assert (Benchmark.every.count(), Item.every.count(), Asset.objects.count()) == (0, 0, 0)


def test_of_two_imports_at_once_the_later_one_is_saved_whole_and_the_other_says_so(imported, version, after, exported):
    imported(1)
    later = [mmau_record(0, question="Later?"), mmau_record(5)]
    after(importing.ReadBenchmark, "_stage", lambda: version(later))
    with pytest.raises(CommandError, match="started again elsewhere"):
        version([mmau_record(0, question="Earlier?"), mmau_record(1)])
    assert (exported("all=1"), item().revisions.count(), hidden().count()) == (later, 2, 0)


def test_an_edit_or_a_drop_between_staging_and_the_switch_is_kept(imported, version, after, edit, decide, exported):
    imported(3)
    after(importing.ReadBenchmark, "_stage", lambda: (edit({"turn-0": "Ours?"}), decide("drop", 1)))
    result = version([mmau_record(n, question=f"Theirs {n}?") for n in range(3)])
    assert (result["clashing"], result["changed"], status(1)) == (1, 2, "dropped")
    assert [item(n).current.content.question for n in range(3)] == ["Ours?", "Theirs 1?", "Theirs 2?"]


def test_an_answer_before_the_switch_is_kept_and_does_not_validate_the_new_text(study, version, after, exported):
    study(1, 1)
    seen = []
    after(importing.ReadBenchmark, "_stage", lambda: seen.extend([Annotator("a").finish(), exported(), timezone.now()]))
    version([mmau_record(0, question="New?"), mmau_record(1)])
    assert seen[:2] == [["Question 0?"], [mmau_record(0)]]
    assert (Seat.every.get(state="answered").answer.assignment.revision.number, status()) == (1, "not-reviewed")
    # A study or a release tells what it knew by these times.
    assert min(item(n).current.created_at for n in (0, 1)) > seen[2]


def test_a_clash_that_is_settled_before_the_switch_stays_settled(imported, version, after, edit, admin):
    imported(1)
    edit({"turn-0": "Ours?"})
    version([mmau_record(0, question="Theirs?")])
    after(
        importing.ReadBenchmark, "_stage", lambda: admin.post(f"/items/{item().pk}/clash/", {"base": 2, "take": "edit"})
    )
    version([mmau_record(0, question="Theirs?", task="other")])
    assert (item().clashed_at, item().current.content.tags["task"]) == (None, "other")


def test_a_new_item_is_no_duplicate_of_one_that_was_dropped_before_the_switch(imported, version, after, decide):
    imported(1)
    after(importing.ReadBenchmark, "_stage", lambda: decide("drop"))
    version([mmau_record(0), mmau_record(0, id="item-1")])
    assert not Finding.objects.filter(item=item(1))


def test_translations_are_checked_against_a_term_that_came_while_they_were_staged(imported, after, tmp_path):
    imported(1)
    german = mmau_record(0, question="Frage 0?", choices=["gut 0", "falsch 0", "schief 0", "dumm 0"], answer="gut 0")
    (tmp_path / "de.json").write_text(json.dumps([german]))
    after(translation_uploads, "stage_for_items", lambda: command("glossary", "b", "--language=de", "--forbid=dumm"))
    command("translations", "b", tmp_path / "de.json", "--language=de")
    assert any("dumm" in each.message for each in TranslationFinding.objects.filter(translation__item=item()))


def test_a_study_being_made_cannot_be_joined_and_has_no_seat_for_an_item_dropped_meanwhile(imported, after, decide):
    imported(2)

    def meanwhile():
        for name in ("s", Study.every.get().name):
            with pytest.raises(CommandError, match="no study named"):
                command("invite", name, "a")
        decide("drop", 1)

    after(studies, "sync_some", meanwhile)
    add_study("s", 1)
    assert Annotator("a").finish() == ["Question 0?"]


def test_what_killed_writes_left_holds_up_neither_their_retry_nor_a_deletion(imported, killed, outputs, admin):
    imported(2)
    with killed(Intake, "store"):
        outputs()
    assert admin.get(f"/runs/{Run.every.get().pk}/").status_code == 404
    outputs()
    assert (Output.every.count(), hidden().count()) == (2, 0)
    with killed(Intake, "store"):
        outputs("other")
    command("delete", "benchmark", "b", "--confirm=b")
    connection.check_constraints()
    assert (Benchmark.every.count(), Run.every.count()) == (0, 0)


def test_the_sweep_finishes_a_reinstatement_that_was_killed(study, killed):
    study(3, 1)
    Annotator("a").finish()
    command("exclude", "s", "a", "--reason=Too quick")
    with killed(recounting, "count_surplus"):
        command("reinstate", "s", "a")
    assert status() == "not-reviewed"
    tidy_up()
    assert [status(n) for n in range(3)] == ["validated"] * 3


def test_the_sweep_adds_the_seats_that_a_killed_change_of_n_did_not(study, killed, admin):
    study(12, 1)
    with killed(seat_backfill, "add_seats"):
        studies.change_study(COMMAND, Study.every.get(), answers=2)
    assert Seat.every.count() == 12
    tidy_up()
    assert (Seat.every.count(), Study.every.get().changes_due) == (24, 0)


def test_nobody_is_told_that_they_have_finished_while_seats_are_being_added(study, killed):
    study(1, 1)
    Annotator("a").finish()
    with killed(seat_backfill, "add_seats"):
        studies.change_study(COMMAND, Study.every.get(), answers=2)
    ben = Annotator("b")
    assert ben.next()["state"] == "waiting"
    tidy_up()
    assert (ben.finish(), ben.next()["state"]) == (["Question 0?"], "finished")


@pytest.mark.parametrize("what", ["study", "benchmark"])
def test_what_is_deleted_is_gone_for_everyone_before_its_rows_are(study, killed, what, imported):
    study(3, 1)
    ann = Annotator("a")
    browser, seat, name, answered = signed_in(ann.link), ann.answer(), what[0], item()
    with killed(discarding, "_delete"):
        command("delete", what, name, "--confirm", name)
    assert (Answer.every.count(), votes_on(answered)) == (1, [])
    assert ann.post(seat, choice=0).status_code in (401, 404)
    assert Study.every.get().name not in browser.get("/", follow=True).text
    if what == "study":
        assert (Acceptance.objects.count(), status()) == (0, "not-reviewed")
    else:
        imported(3)
    add_study("s")
    tidy_up()
    connection.check_constraints()
    assert (Answer.every.count(), Unit.every.count(), Item.every.count(), hidden().count()) == (0, 3, 3, 0)
    assert Asset.objects.count() == 3


@pytest.fixture
def half_reinstated(study, after, monkeypatch):
    """Begins to reinstate a, who flagged the item that b accepted, and answered the one that b skipped."""
    study(2, 1)
    ann = Annotator("a")
    ann.answer(flag=True, note="Two are right")
    ann.answer()
    command("exclude", "s", "a", "--reason=Too quick")
    ben = Annotator("b")
    ben.answer()
    ben.skip()

    def begin():
        with monkeypatch.context() as dead:
            dead.setattr(exclusion, "finish_recounts", lambda enrolments: None)
            command("reinstate", "s", "a")

    return begin


def test_an_export_does_not_show_half_a_recount(half_reinstated, exported):
    assert exported() == [mmau_record(0)]
    half_reinstated()
    assert exported() == [mmau_record(1)]


def test_a_paper_does_not_show_half_a_recount(half_reinstated):
    half_reinstated()
    [chapter] = paper_on(COMMAND, Study.every.get()).chapters
    assert (chapter.report.answers, chapter.report.excluded) == (2, [])


def test_a_report_does_not_show_half_a_recount(half_reinstated):
    half_reinstated()
    assert command("report", "s")["answers"] == 2


def test_a_page_does_not_show_half_a_recount(half_reinstated, admin):
    half_reinstated()
    assert admin.get("/studies/s/").context["report"].answers == 2


def test_the_leaderboard_does_not_show_half_a_recount(half_reinstated):
    half_reinstated()
    assert len(chosen_in([Study.every.get()]).answer) == 2


def test_a_release_does_not_show_half_a_recount(half_reinstated, exported):
    half_reinstated()
    command("release", "b")
    assert (exported("release=1"), Release.objects.get().figures[0]["answers"]) == ([mmau_record(1)], 2)


@pytest.mark.parametrize("are_rows_gone", [False, True])
def test_a_study_that_was_deleted_after_it_was_looked_up_cannot_be_changed(study, are_rows_gone):
    study(2, 1)
    stale = Study.every.select_related("benchmark").get()
    deleting.delete(COMMAND, Study.every.get(), "s")
    if are_rows_gone:
        tidy_up()
    for change in (
        lambda: studies.change_study(COMMAND, stale, state="open", answers=2),
        lambda: people.invite(COMMAND, stale.benchmark, ["a"], Role.ANNOTATOR, stale),
        lambda: practice_and_gold.explain(COMMAND, stale, "item-0", "Because"),
        lambda: exclusion.exclude(COMMAND, stale, 1, "Too quick"),
    ):
        with pytest.raises(NotFound, match="s has been deleted"):
            change()


def test_outputs_for_a_run_that_is_deleted_meanwhile_make_a_new_one(imported, outputs, after):
    imported(2)
    outputs()
    old = Run.every.get()
    after(Intake, "place", lock_benchmark(old.benchmark_id)(lambda: discarding.discard_run(old)))
    outputs()
    tidy_up()
    assert (Run.every.get().pk != old.pk, Output.every.count()) == (True, 2)

"""Findings and answer summaries are made again when the code that made them has changed."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from annotation.checks import all_checks
from annotation.checks.translation import all_translation_checks
from annotation.domain import option_order
from annotation.domain.findings import Check, Severity
from annotation.domain.translations import Remark, TranslationCheck
from annotation.kinds import all_kinds
from annotation.models import Answer, Benchmark, Finding, Item, Job, Seat, Translation, TranslationFinding, derived_data
from annotation.models.derived_data import DerivedData, current_versions
from annotation.services import rebuilding
from annotation.services.operations import tidying
from tests.site.helpers import translating
from tests.site.helpers.demo import copy_demo
from tests.site.helpers.driving import Annotator, add_study, command, status
from tests.site.helpers.translating import finish_jobs
from tests.support.files import mmau_record

upload, german = translating.upload, translating.german
APP = Path(derived_data.__file__).parents[1]


def upgrade():
    Benchmark.objects.update(derived_versions=dict.fromkeys(current_versions(), "older"))


def spoil_summaries():
    Answer.objects.filter(outcome="answered").update(brief="AAAA")
    upgrade()


def run_the_job():
    tidying.tidy_up()
    finish_jobs()
    assert not Benchmark.with_outdated_data()


def summaries():
    return list(Answer.objects.order_by("pk").values_list("answer_summary", "brief"))


def derived_rows():
    findings = {
        (owner, *row)
        for model, owner in ((Finding, "item"), (TranslationFinding, "translation"))
        for row in model.objects.values_list(owner, "code", "message", "is_dismissed")
    }
    parts, seats = Item.objects.order_by("pk").values_list("required_parts"), Seat.objects.order_by("pk").values()
    return summaries(), findings, list(parts), list(seats)


@pytest.fixture
def new_check(monkeypatch):
    """Add a check that blocks the first item, and that stops it from being asked."""

    def add():
        def notice(subject):
            return ["It is the first."] * subject.content.turns[0].text.endswith("0?")

        monkeypatch.setitem(all_checks(), "new", Check("new", "New", "Mend it.", notice, Severity.UNSHOWABLE))
        upgrade()

    return add


@pytest.mark.parametrize(
    ("path", "changed"),
    [
        ("checks/new.py", {"ITEM_FINDINGS", "TRANSLATION_FINDINGS"}),
        ("checks/translation/new.py", {"ITEM_FINDINGS", "TRANSLATION_FINDINGS"}),
        ("kinds/answers.py", {"ANSWER_SUMMARIES"}),
        ("web/urls.py", set()),
    ],
)
def test_a_version_changes_with_the_code_that_makes_the_data(tmp_path, monkeypatch, path, changed):
    before = current_versions()
    for package in {"web"}.union(*(sort.value for sort in DerivedData)):
        shutil.copytree(APP / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / path).open("a") as file:
        file.write("MORE = 1\n")
    monkeypatch.setattr(derived_data, "_APP", tmp_path)
    monkeypatch.setattr(derived_data, "version_of", derived_data.version_of.__wrapped__)
    assert {name for name, now in current_versions().items() if now != before[name]} == changed


@pytest.mark.parametrize(
    ("sort", "maker"),
    [
        (DerivedData.ITEM_FINDINGS, rebuilding.refresh_findings),
        (DerivedData.ITEM_FINDINGS, rebuilding.required_parts),
        (DerivedData.TRANSLATION_FINDINGS, rebuilding.refresh_translation_findings),
        (DerivedData.ANSWER_SUMMARIES, rebuilding.summary_columns),
    ],
)
def test_a_version_covers_the_function_that_makes_the_data(sort, maker):
    assert maker.__module__.replace(".", "/").removeprefix("annotation/").startswith(sort.value)


def test_a_rebuild_of_the_demo_gives_what_was_stored_in_every_kind_of_study():
    copy_demo()
    reviewer = Annotator("a", "demo-review")
    heard = [{"heard": 1, "plays": 1}] * 9
    reviewer.answer(None, reviewer.step(reviewer.next(), choice=0, listening=heard).json(), verdict="accept")
    assert set(Answer.objects.values_list("enrolment__study__kind_name", flat=True)) >= {
        name for name, kind in all_kinds().items() if kind.has_units
    }
    assert not Benchmark.with_outdated_data()
    before = derived_rows()
    spoil_summaries()
    for rows in (Finding.objects, TranslationFinding.objects.filter(translation__in=Translation.objects.fresh())):
        assert rows.filter(is_dismissed=False).delete()[0]
    run_the_job()
    for rebuilt, stored in zip(derived_rows(), before, strict=True):
        assert rebuilt == stored


def test_a_new_check_reaches_unchanged_items_and_their_seats(study, admin, new_check):
    study(2, 1)
    new_check()
    assert "is checking this benchmark again" in admin.get("/benchmarks/b/").text
    tidying.tidy_up()
    run_the_job()
    assert list(Finding.objects.values_list("item__position", "code")) == [(0, "new")]
    assert list(Seat.objects.values_list("unit__item__position", flat=True)) == [1]
    page = admin.get(f"/jobs/{Job.objects.get(kind='rebuild').pk}/", follow=True)
    assert page.redirect_chain == [("/benchmarks/b/", 302)]
    assert "is checking this benchmark again" not in page.text


@pytest.mark.parametrize("way", ["export", "release"])
def test_no_export_or_release_has_an_item_that_a_new_check_blocks(imported, admin, new_check, way):
    imported(2)
    Benchmark.objects.update(source_is_sound=True)
    assert status(0) == "validated"
    if way == "release":
        admin.post("/benchmarks/b/releases/", {"note": ""})
    new_check()
    finish_jobs()
    reply = admin.get("/api/v1/benchmarks/b/export/" + "?release=1" * (way == "release"))
    assert [f"right {n}".encode() in reply.getvalue() for n in range(2)] == [False, True]


def test_a_new_check_reaches_unchanged_translations_and_their_seats(german, monkeypatch):
    german(2)
    add_study("s", 1, "--language=de")
    assert Seat.objects.count() == 2
    check = TranslationCheck("new", "New", "Mend it.", lambda pairing: [Remark("Wrong.", [])], blocks_validation=True)
    monkeypatch.setitem(all_translation_checks(), "new", check)
    upgrade()
    run_the_job()
    assert (TranslationFinding.objects.filter(code="new").count(), Seat.objects.count()) == (2, 0)


@pytest.mark.parametrize(("severity", "is_dismissed"), [(Severity.WARNING, True), (Severity.BLOCKING, False)])
def test_a_reworded_warning_stays_dismissed_unless_it_has_come_to_block(imported, monkeypatch, severity, is_dismissed):
    imported([mmau_record(n, question=f" Which {n}?") for n in range(2)])
    Finding.objects.filter(item__position=0).update(is_dismissed=True)
    check = replace(all_checks()["stray-whitespace"], notice=lambda subject: ["Reworded."], severity=severity)
    monkeypatch.setitem(all_checks(), check.id, check)
    upgrade()
    run_the_job()
    found = Finding.objects.order_by("item__position").values_list("message", "is_dismissed")
    assert list(found) == [("Reworded.", is_dismissed), ("Reworded.", False)]


def test_reports_need_no_worker(study, admin):
    study(2, 1)
    Annotator("a").finish("wrong")
    report = command("report", "s")
    spoil_summaries()
    assert command("report", "s") == report
    for page in ("studies/s/", "studies/s/items/?listing=any", "studies/s/paper/"):
        spoil_summaries()
        assert admin.get(f"/{page}").status_code == 200
        assert not Benchmark.with_outdated_data()


def test_a_killed_rebuild_goes_on_where_it_stopped_and_people_answer_meanwhile(study, monkeypatch):
    study(12, 2)
    Annotator("a").finish()
    late, before, seen = Annotator("b"), summaries(), []
    spoil_summaries()

    def die_after_a_batch(stage, done, total):
        if stage == "Summarising answers" and done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rebuilding.rebuild(Benchmark.objects.get().pk, die_after_a_batch)
    assert Answer.objects.filter(brief="AAAA").count() == 2
    assert Benchmark.objects.get().outdated_data == [DerivedData.ANSWER_SUMMARIES]
    late.answer()
    summarise = rebuilding.summary_columns
    monkeypatch.setattr(rebuilding, "summary_columns", lambda *given: seen.append(given) or summarise(*given))
    assert command("report", "s")["answers"] == 13
    assert (len(seen), summaries()[:12]) == (3, before)


def test_options_that_were_not_shuffled_stay_so_when_their_language_becomes_known(study, monkeypatch):
    with monkeypatch.context() as unknown:
        unknown.setattr(option_order, "_is_readable", lambda *_: False)
        study(1, 1, "--set=shuffle=no")
        Annotator("a").answer()
    before = summaries()
    assert "is_unknown_language" in before[0][0]
    spoil_summaries()
    run_the_job()
    assert summaries() == before

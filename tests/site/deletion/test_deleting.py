import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection
from django.db.models.signals import post_init
from django.utils import timezone

from annotation.models import (
    Answer,
    Asset,
    Assignment,
    Benchmark,
    Dispute,
    Item,
    Job,
    LogEntry,
    OrphanedFile,
    Seat,
    Study,
)
from annotation.services.operations.tidying import tidy_up
from annotation.services.storage import store
from annotation.services.storage.store_lock import keeping_files
from tests.site.helpers.demo import copy_demo
from tests.site.helpers.driving import Annotator, add_study, command, item, signed_in, status, vote
from tests.site.helpers.images import Reviewer


@pytest.fixture
def stored(settings, tmp_path):
    """Lists a store that no other test has written to."""
    folder = tmp_path / "store"
    default = settings.STORAGES["default"] | {"OPTIONS": {"location": folder}}
    settings.STORAGES = settings.STORAGES | {"default": default}
    return lambda: {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def delete(what, name):
    result = command("delete", what, name, "--confirm", name)
    connection.check_constraints()
    return result


def test_with_answers_it_takes_the_name_even_if_the_first_came_after_the_page_was_shown(study):
    study()
    owner = signed_in(command("invite", "s", "o", "--role=owner")["link"])
    assert 'name="name"' not in owner.get("/studies/s/delete/").text
    vote("right")
    for typed in ("", "S", "b"):
        refused = owner.post("/studies/s/delete/", {"name": typed})
        assert (refused.status_code, "The study has 1 answer" in refused.text) == (400, True)
    with pytest.raises(CommandError, match=r"(?s)1 answer.*--confirm"):
        command("delete", "benchmark", "b")
    assert not command("delete", "study", "s", "--confirm=s", "--dry-run")["deleted"]
    assert owner.post("/benchmarks/b/delete/", {"name": "b"}).status_code == 403
    assert (Answer.every.count(), LogEntry.objects.filter(action="deletion").count()) == (1, 0)

    assert owner.post("/studies/s/delete/", {"name": "s"}).url == "/benchmarks/b/"
    assert not (Study.every.exists())
    assert not (Answer.every.exists())
    entry = LogEntry.objects.latest("pk")
    assert (entry.by, entry.study, entry.what) == ("o (owner)", "s", "Deleted the study, with 1 answer")


def test_a_study_takes_its_acceptances_and_disputes_and_leaves_decisions_and_releases(study, decide, exported):
    study(3, 1)
    ann = Annotator("a")
    for word in ("right", "wrong", "wrong"):
        ann.answer(word)
    decided = Dispute.objects.first().item.position
    decide("keep", decided)
    command("release", "b")
    released = exported("release=1")
    assert len(released) == 2
    assert any("1 open dispute" in words for words in delete("study", "s")["lost"])
    assert [status(n) for n in range(3)] == ["validated" if n == decided else "not-reviewed" for n in range(3)]
    assert exported("release=1") == released
    assert command("release", "b")["items"] == 1


def test_nobody_becomes_blind_again_and_a_seat_of_the_deleted_study_is_gone(study):
    study(1, 2, "--kind=item-review")
    reviewer = Annotator("a")
    seat = reviewer.next()
    reviewer.step(seat, choice=0)
    delete("study", "s")
    assert reviewer.post(seat, choice=0).status_code == 404
    add_study("blind")
    assert Annotator("a", "blind").next()["seat"] is None
    assert Annotator("b", "blind").next()["seat"]


def test_a_running_job_holds_a_deletion_off_and_a_waiting_one_goes_with_it(imported):
    imported()
    job = Job.objects.create(kind="release", benchmark=Benchmark.objects.get(), state="running")
    with pytest.raises(CommandError, match="a job is running: Release"):
        delete("benchmark", "b")
    Job.objects.filter(pk=job.pk).update(lease_until=timezone.now())
    delete("benchmark", "b")
    assert not Job.objects.exists()


def test_files_stay_while_another_benchmark_has_them_or_an_import_may_be_counting_on_them(stored, imported):
    imported(1, "first")
    shared = stored()
    imported(2, "second")
    both = stored()
    assert both > shared
    with keeping_files():
        assert not delete("benchmark", "second")["files_cleared"]
        tidy_up()
        assert stored() == both
        imported(2, "third")
    tidy_up()
    assert (stored(), OrphanedFile.objects.exists()) == (both, False)
    assert delete("benchmark", "third")["files_cleared"]
    assert stored() == shared


def test_a_file_stays_that_only_a_record_behind_an_edit_names(stored, imported):
    imported(2, "b")
    [hidden] = item(1).current.content.assets()
    record = item(1).source_data
    imported(1, "other")
    Item.every.filter(benchmark__name="other").update(source_data=record, clashed_at=timezone.now())
    delete("benchmark", "b")
    assert Asset.objects.get(pk=hidden).stored_name in stored()
    delete("benchmark", "other")
    assert not stored()


def test_files_that_the_store_would_not_give_up_go_with_the_sweep(stored, imported, monkeypatch):
    imported()
    with monkeypatch.context() as patch:
        patch.setattr(store, "delete", lambda name: store.path_of("absent").unlink())
        assert not delete("benchmark", "b")["files_cleared"]
    assert stored()
    tidy_up()
    assert not stored()


def test_the_demo_goes_without_a_trace_and_without_loading_its_rows(stored):
    benchmark, admin = copy_demo().benchmark, signed_in(command("signin")["link"])
    command("release", benchmark.name)
    before = stored()
    pictures = benchmark.studies.filter(kind_name="image").first()
    ann = Reviewer("uploader", pictures.name)
    ann.attach("never submitted")
    assert stored() > before
    loaded = set()

    def note(sender, **_):
        loaded.add(sender)

    post_init.connect(note)
    try:
        delete("study", pictures.name)
        assert stored() == before
        delete("study", benchmark.studies.get(kind_name="translation").name)
        post_init.disconnect(note)
        assert command("release", benchmark.name)["release"] == 2
        for page in ("", "disputes/", "images/", "translations/", "models/", "people/"):
            assert admin.get(f"/benchmarks/{benchmark.name}/{page}").status_code == 200
        post_init.connect(note)
        delete("benchmark", benchmark.name)
        delete("benchmark", "demo-from-clips")
        delete("benchmark", "demo-built")
        delete("benchmark", "demo-open-ended")
    finally:
        post_init.disconnect(note)
    assert not loaded & {Answer, Assignment, Seat, Item}
    models = apps.get_app_config("annotation").get_models(include_auto_created=True)
    assert {model.__name__ for model in models if model._base_manager.exists()} == {"Credential", "LogEntry"}
    assert not stored()

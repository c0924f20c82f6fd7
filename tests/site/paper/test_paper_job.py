"""A large paper's zip is made by a job. These tests commit, so that the job's second connection sees its row."""

import pytest

from annotation.http import long_requests
from annotation.models import Job, LogEntry
from annotation.services.jobs import uploads
from annotation.services.operations import worker
from annotation.services.storage import store
from tests.site.helpers.driving import Annotator, command
from tests.site.helpers.exporting import files_of


@pytest.fixture(autouse=True)
def _database(transactional_db):
    pass


@pytest.fixture
def at_once(study, download, monkeypatch):
    study(2, 1)
    Annotator("Marisol Quint").finish()
    files = download(query="&names=yes")
    monkeypatch.setattr(long_requests, "MAX_SECONDS", -1)
    return files


def test_the_job_shows_progress_and_gives_the_same_zip_until_a_name_is_erased(at_once, admin):
    [page] = {admin.get("/studies/s/paper/?download=zip&names=yes").url for _ in range(2)}
    job, stages = Job.objects.get(kind="request"), set()
    assert admin.get(f"{page}file/").status_code == 404
    worker.run_job(job.pk, lambda *_: stages.add(Job.objects.get(pk=job.pk).stage))
    assert {"Making the files for a paper", "Computing the figures for each tag"} < stages
    assert f'href="{page}file/"' in admin.get(page).text
    assert files_of(admin.get(f"{page}file/").getvalue()) == at_once
    assert LogEntry.objects.filter(action="export").count() == 2
    command("erase", "b", "Marisol Quint")
    assert (admin.get(f"{page}file/").status_code, store.exists(uploads.result_name(job))) == (404, False)


@pytest.mark.parametrize(("kind", "name"), [("study", "s"), ("benchmark", "b")])
def test_the_zip_is_deleted_with_what_it_reports(at_once, admin, kind, name):
    admin.get("/benchmarks/b/paper/?download=zip")
    worker.run_waiting_jobs()
    stored = uploads.result_name(Job.objects.get(kind="request", state="done"))
    assert store.exists(stored)
    command("delete", kind, name, "--confirm", name)
    assert not store.exists(stored)

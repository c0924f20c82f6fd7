"""Backups that go wrong, and work that is under way. tests/live/test_moving.py has the whole way."""

import hashlib
import io
import json
import os
import shutil
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection

from annotation.models import Answer, Asset, Benchmark, Credential, Job, LogEntry, Output
from annotation.services.accounts.access import COMMAND
from annotation.services.drafts import drafts
from annotation.services.jobs import uploads
from annotation.services.operations import deleting, worker
from annotation.services.operations.backups import backing_up
from annotation.services.storage import store
from tests.site.helpers import sample_project
from tests.site.helpers.driving import Annotator, add_study, command, path_of, signed_in
from tests.site.helpers.safeguarding import Worker
from tests.site.helpers.sample_project import SAMPLES
from tests.site.helpers.spoken import spoken_run
from tests.support.audits import audit_as
from tests.support.files import earmark_record, wav_bytes, write_benchmark, zip_bytes, zip_of

RELEASES = {path.stem for path in SAMPLES.glob("*.zip")} | {version("earmark")}


@pytest.fixture(autouse=True)
def _database(transactional_db):
    """A snapshot has a connection of its own, which sees only what is committed."""


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def start_anew(settings, tmp_path):
    """Empties the database, and returns the folder of a new store."""

    def run():
        call_command("flush", interactive=False, inhibit_post_migrate=True)
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        default = settings.STORAGES["default"] | {"OPTIONS": {"location": folder}}
        settings.STORAGES = settings.STORAGES | {"default": default}
        return folder

    return run


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def every_row():
    models = set(apps.get_app_config("annotation").get_models(include_auto_created=True)) - {LogEntry}
    rows = {model.__name__: sorted(map(repr, model._base_manager.values_list())) for model in models}
    return rows | {"log": list(LogEntry.objects.exclude(action__in=["backup", "restore"]).order_by("pk").values())}


def forged(members, changes=(), **manifest):
    """With checksums to match."""
    said = json.dumps(json.loads(members["manifest.json"]) | manifest).encode()
    members = {**members, "manifest.json": said, **dict(changes)}
    del members["SHA256SUMS"]
    sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in members.items())
    return zip_bytes(members | {"SHA256SUMS": sums})


def test_a_backup_holds_every_table_and_every_stored_file(start_anew, backup, tmp_path):
    """A new model or folder of the store fails here until the sample project uses it."""
    folder = start_anew()
    sample_project.build(tmp_path)
    command("backup", backup)
    members = members_of(backup)
    stored = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert {name.removeprefix("files/"): data for name, data in members.items() if name.startswith("files/")} == stored
    assert {name.partition("/")[0] for name in stored} == set(store.OWN_FOLDERS)
    tables = json.loads(members["manifest.json"])["tables"]
    assert set(tables) == set(connection.introspection.table_names()) - {"django_migrations"}
    unused = {name for name, entry in tables.items() if name.startswith("annotation_") and not entry["rows"]}
    assert unused == {"annotation_heartbeat"}
    before = every_row()
    start_anew()
    command("restore", backup)
    assert every_row() == before
    sample_project.check()
    if os.environ.get("KEEP_SAMPLE_BACKUP"):
        shutil.copyfile(backup, SAMPLES / f"{version('earmark')}.zip")


# The first release's is checked in the next test.
@pytest.mark.parametrize("release", sorted(RELEASES - {"0.1.0"}))
def test_the_backup_of_each_release_still_restores(start_anew, release):
    """For a release that is not out yet, scripts/make-sample-backup writes it. The others are never written again."""
    start_anew()
    command("restore", SAMPLES / f"{release}.zip")
    sample_project.check()


def test_a_project_of_the_first_release_goes_on(start_anew, backup, tmp_path):
    """One test, since the upgrade is slow."""
    start_anew()
    command("restore", SAMPLES / "0.1.0.zip")
    its_summaries_are_rebuilt_as_they_were_stored()
    sample_project.check()
    a_log_of_its_bundle_joins_it(tmp_path)
    it_takes_a_second_source_and_a_backup_keeps_both(start_anew, backup, tmp_path)


def it_takes_a_second_source_and_a_backup_keeps_both(start_anew, backup, tmp_path):
    # Its clip has the path of the first source's, and is longer.
    path = write_benchmark(tmp_path / "more", 1, seconds=0.2)
    command("import", path, "--name=b", "--add", "--source=more", "--prefix=more/")
    command("backup", backup)
    start_anew()
    command("restore", backup)
    for name, flags in {"more": ["--all"], "bench": ["--release=1"]}.items():
        command("export", "b", "--source", name, *flags, "--to", tmp_path / "out" / name)
    assert (tmp_path / "out/more/bench.json").read_bytes() == path.read_bytes()
    assert (tmp_path / "out/more/clips/0.wav").read_bytes() == (path.parent / "clips/0.wav").read_bytes()
    assert (tmp_path / "out/bench/clips/0.wav").read_bytes() == wav_bytes("clips/0.wav", sample_project.SECONDS)


def a_log_of_its_bundle_joins_it(tmp_path):
    # This bundle has three items, each in two option orders.
    log = tmp_path / "20260101_000000_samples_b_c130c70380fa.jsonl"
    log.write_text("".join(json.dumps({"doc_id": row, "filtered_resps": "A"}) + "\n" for row in range(6)))
    result = command("outputs", "b", log, "--name=late")
    assert (result["outputs"], result["missing"], result["variant"]) == (3, 0, "Majority of 2 option orders")


def its_summaries_are_rebuilt_as_they_were_stored():
    summaries = Answer.objects.order_by("pk").values_list("answer_summary", "brief")
    stored = list(summaries.all())
    Answer.objects.exclude(brief="").update(brief="AAAA")
    assert worker.finish(Job.objects.get(kind="rebuild")) == {}
    assert list(summaries.all()) == stored


def test_a_crowd_stays_signed_in_under_another_secret_key_and_no_staff_cookie_is_in_a_backup(
    study, admin, backup, start_anew, settings
):
    study()
    participant = Worker().enter(command("crowd", "s")["link"], "SIMULATED")
    seat = participant.next()["seat"]
    owner = signed_in(command("invite", "s", "o", "--role=owner")["link"])
    admin.post(path_of(Annotator("also the admin").link))
    command("backup", backup)
    held = b"".join(members_of(backup).values()).decode("latin-1")
    is_in = [client.cookies["earmark_session"].value in held for client in (participant.client, owner, admin)]
    assert is_in == [True, False, False]
    start_anew()
    settings.SECRET_KEY = "another"
    command("restore", backup)
    assert participant.next()["seat"] == seat


def test_replies_to_a_hidden_split_join_after_a_restore_under_another_secret_key(
    imported, backup, start_anew, settings, tmp_path
):
    imported(3)
    [name] = command("export", "b", "--all", "--withhold-keys", "--balance", "--to", tmp_path / "out")["files"]
    records = json.loads((tmp_path / "out" / name).read_text())
    replies = [{"id": each["id"], "response": f"right {each['question'][-2]}"} for each in records]
    (tmp_path / "replies.json").write_text(json.dumps(replies))
    command("backup", backup)
    start_anew()
    settings.SECRET_KEY = "another"
    command("restore", backup)
    assert command("outputs", "b", tmp_path / "replies.json", "--name=m")["correct"] == 3


def test_an_admin_restores_a_download_in_the_browser_and_is_signed_in_again(study, admin, start_anew):
    study()
    download = admin.post("/backup/", {"download": ""}).getvalue()
    assert "finished, with 1 benchmark" in admin.get("/backup/").text
    start_anew()
    newcomer = signed_in(command("signin")["link"])
    refused = newcomer.post("/backup/", {"file": SimpleUploadedFile("x.zip", download[:-1000])})
    assert (refused.status_code, "cut short" in refused.text) == (400, True)
    newcomer.post(newcomer.post("/backup/", {"file": SimpleUploadedFile("x.zip", download)}).url)
    assert newcomer.get("/studies/s/").status_code == 200


def test_a_bad_archive_is_refused_and_leaves_the_installation_as_it_was(study, backup, start_anew, monkeypatch):
    study(2)
    ann = Annotator("a")
    ann.answer()
    command("backup", backup)
    with pytest.raises(CommandError, match="This installation is not empty"):
        command("restore", backup)
    whole, good = backup.read_bytes(), members_of(backup)
    migrations = json.loads(good["manifest.json"])["migrations"]
    clip, holds = next(name for name in good if name.startswith("files/")), "tables/annotation_assignment.jsonl"
    flipped = whole.index(good[clip]) + 100
    folder = start_anew()
    command("token")
    before = list(Credential.objects.values())
    for data, message in [
        (b"", "not a backup, or it was cut short"),
        (whole[:-30], "not a backup, or it was cut short"),
        (zip_bytes({"a.txt": "a"}), "a zip, but not a backup"),
        (zip_bytes({"manifest.json": "{"}), "damaged: manifest.json cannot be read"),
        (whole[:flipped] + bytes([whole[flipped] ^ 1]) + whole[flipped + 1 :], f"damaged: {clip} cannot be read"),
        (zip_bytes(good | {clip: b"other"}), "does not match its checksum"),
        (zip_bytes({name: data for name, data in good.items() if name != clip}), "is missing"),
        (zip_bytes(good | {"files/assets/00/00": b""}), "has no checksum"),
        *((forged(good, {name: b""}), "never writes") for name in ("files/assets/../../x", "/x", "files/other/x")),
        (forged(good, version=2, earmark="9.0"), r"a newer Earmark \(9.0\) made it"),
        (forged(good, earmark="999.0"), r"a newer Earmark \(999.0\) made it"),
        (forged(good, migrations=[*migrations, ["annotation", "9999_later"]]), "a newer Earmark"),
        (forged(good, tables=None), "manifest.json is incomplete"),
        (forged(good, migrations=migrations[1:]), "its list of database migrations has gaps"),
        (forged(good, {holds: good[holds].replace(b'["', b'["0', 1)}), "this database refuses a row"),
    ]:
        backup.write_bytes(data)
        with pytest.raises(CommandError, match=f"^backup.zip: .*{message}"):
            command("restore", backup)
        assert (list(Credential.objects.values()), Benchmark.objects.count()) == (before, 0), message

    def put_then_fail(name, file, put=store.put):
        put(name, file)
        raise OSError("The disk is full")

    backup.write_bytes(whole)
    with monkeypatch.context() as patch:
        patch.setattr(store, "put", put_then_fail)
        with pytest.raises(CommandError, match="The disk is full"):
            command("restore", backup)
    assert (list(Credential.objects.values()), Benchmark.objects.count()) == (before, 0)
    assert not [path for path in folder.rglob("*") if path.is_file()]

    assert command("restore", backup)["answers"] == 1
    assert len(ann.finish()) == 1
    with pytest.raises(DatabaseError, match="append-only"):
        LogEntry.objects.all().delete()


def test_jobs_under_way_start_over_or_say_that_their_upload_is_gone(imported, backup, start_anew, tmp_path):
    imported(1, media=False)
    imported(1, "with-media")
    files = {"media": SimpleUploadedFile("media.zip", zip_of(tmp_path / "with-media"))}
    benchmark = Benchmark.objects.get(name="b")
    running, bereft = (uploads.enqueue_with(COMMAND, Job.Kind.ADD_MEDIA, benchmark.pk, files) for _ in range(2))
    Job.objects.filter(pk=running.pk).update(state="running", attempt=3, lease_until="2999-01-01T00:00Z")
    uploads.discard(bereft)
    with drafts.drafting("the import of c", None):
        made = command("backup", backup)
    assert (made["benchmarks"], made["missing"]) == (2, uploads.stored_names(bereft))
    start_anew()
    assert command("restore", backup)["benchmarks"] == Benchmark.every.count() == 2
    worker.run_waiting_jobs()
    running, bereft = (Job.objects.get(pk=job.pk) for job in (running, bereft))
    assert (running.state, running.result) == ("done", {"changed": 1})
    assert (bereft.state, bereft.error) == (
        "failed",
        "This job's uploaded file was not in the backup. Upload the file again.",
    )


def test_a_backup_is_private_and_replaces_an_earlier_one_only_when_whole(imported, backup, start_anew, tmp_path):
    start_anew()
    imported()
    command("backup", backup)
    earlier = backup.read_bytes()
    assert backup.stat().st_mode & 0o777 == 0o600
    assert [entry.what for entry in LogEntry.objects.filter(action="backup").order_by("pk")] == [
        "Backup to backup.zip began",
        "Backup to backup.zip finished, with 1 benchmark, 0 answers and 1 file",
    ]
    store.put(lost := Asset.objects.get().stored_name, io.BytesIO(b"rotten"))
    with pytest.raises(CommandError, match=f"{lost} is damaged"):
        command("backup", backup)
    assert command("backup", tmp_path / "other.zip", "--skip-missing")["damaged"] == [lost]
    store.delete(lost)
    with pytest.raises(CommandError, match=f"{lost} is not there"):
        command("backup", backup)
    assert (backup.read_bytes(), list(tmp_path.glob(".*"))) == (earlier, [])
    assert LogEntry.objects.latest("pk").what == "Backup to backup.zip did not finish"
    assert command("backup", backup, "--skip-missing")["missing"] == [lost]
    for path, message in [("b/bench.json", "--overwrite"), ("b", "not a file"), ("no/x.zip", "cannot be written")]:
        with pytest.raises(CommandError, match=message):
            command("backup", tmp_path / path)


def test_a_benchmark_deleted_during_a_backup_is_in_it_with_its_files(imported, backup, admin):
    imported()
    clip = Asset.objects.get().stored_name

    def delete(stage, done, total):
        if (stage, done) == ("Copying files", 0):
            deleting.delete(COMMAND, Benchmark.objects.get(), "")
            assert not deleting.clear_files()

    assert backing_up.back_up(COMMAND, backup, delete).benchmarks == 1
    assert f"files/{clip}" in members_of(backup)
    assert deleting.clear_files()
    download = admin.post("/backup/", {"download": ""}).getvalue()
    assert not [name for name in members_of(io.BytesIO(download)) if name.startswith("files/")]


def test_every_column_is_of_a_kind_that_a_backup_carries_between_the_databases():
    kinds = "Auto BigAuto Integer BigInteger PositiveInteger PositiveSmallInteger Float Boolean Char Text JSON UUID"
    known = {f"{kind}Field" for kind in (*kinds.split(), "DateTime", "Binary")}
    fields = (field for model in apps.get_models() for field in model._meta.fields if not field.is_relation)
    assert [str(field) for field in fields if field.get_internal_type() not in known] == []


def test_typed_answers_with_their_marks_and_spoken_replies_come_back(imported, backup, start_anew, tmp_path):
    imported([earmark_record(0, options=[], answer=None, reference="A dog")])
    add_study("s", 1)
    Annotator("typist").answer(None, text="right")
    command("collect", "s")
    command("outputs", "b", spoken_run(tmp_path / "run", [""]), "--name=m")
    command("outputs", "b", spoken_run(tmp_path / "other", [""], "other"), "--name=other")
    command("study", "marks", "--benchmark=b", "--kind=marking", "--run=s-answers")
    command("study", "spoken", "--benchmark=b", "--kind=marking", "--run=m", "--run=other")
    command("safeguards", "spoken", "--gold=item-0", "--run=m", "--answer=verdict=incorrect")
    marker = Annotator("marker", "marks")
    while (seat := marker.next())["seat"]:
        marker.answer(None, seat, verdict="correct")
    command("backup", backup)
    before = every_row()
    start_anew()
    command("restore", backup)
    assert every_row() == before
    assert store.path_of(Output.objects.get(run__name="m").clip.stored_name).exists()
    assert command("report", "s")["accuracy"]["value"] == 1


def test_typed_answers_keep_their_authors_and_can_be_marked_after_a_restore(imported, backup, start_anew):
    imported([earmark_record(0, options=[], answer=None, reference="A dog")])
    add_study("s", 2)
    for name in ("ann", "bob"):
        Annotator(name).answer(None, text=f"right {name}")
    command("collect", "s")
    command("study", "marks", "--benchmark=b", "--kind=marking", "--run=s-answers")
    audit_as(Annotator("ann", "marks"))
    before = command("report", "s")
    command("backup", backup)
    start_anew()
    command("restore", backup)
    assert command("report", "s") == before
    assert [seat["details"]["reply"] for seat in audit_as(Annotator("bob", "marks"))] == ["right ann"]
    assert command("report", "s")["accuracy"]["value"] == 1

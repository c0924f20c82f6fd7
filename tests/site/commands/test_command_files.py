"""Every command that writes replaces only its own earlier output, whole, or what it was told to."""

import json
import os
from pathlib import Path

import pytest
from django.core.management import CommandError

from annotation.models import LogEntry
from annotation.services.storage.bundle_files import BundleFile
from tests.site.helpers.driving import Annotator, command
from tests.support.files import earmark_record, write_benchmark

WRITERS = {
    "paper": ("paper", "s", "--to"),
    "worklist": ("worklist", "b", "--language=de", "--to"),
    "timesheet": ("timesheet", "s", "--csv"),
    "log": ("log", "--csv"),
    "images": ("images", "b", "--list"),
    "backup": ("backup",),
}


@pytest.fixture(autouse=True)
def _database(transactional_db):
    """A backup reads through a connection of its own."""


@pytest.fixture
def answered(study):
    study(2, 1)
    Annotator("a").answer()


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def export(folder, *options, benchmark="b"):
    return command("export", benchmark, "--to", folder, *options)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_replaced_only_if_the_command_wrote_it_or_was_told_to(answered, tmp_path, name):
    path = tmp_path / ("out.zip" if name in ("paper", "backup") else "out.csv")
    command(*WRITERS[name], path)
    command(*WRITERS[name], path)
    path.write_text("my own work")
    entries = LogEntry.objects.count()
    with pytest.raises(CommandError, match=r"out\.\w+: .*--overwrite"):
        command(*WRITERS[name], path)
    assert (path.read_text(), LogEntry.objects.count()) == ("my own work", entries)
    command(*WRITERS[name], path, "--overwrite")
    assert path.read_bytes() != b"my own work"
    command(*WRITERS[name], path)
    assert list(tmp_path.glob(".*")) == []


def test_one_command_does_not_replace_the_output_of_another(answered, tmp_path):
    for first, second, name in [("timesheet", "log", "a.csv"), ("backup", "paper", "a.zip")]:
        command(*WRITERS[first], tmp_path / name)
        with pytest.raises(CommandError, match="--overwrite"):
            command(*WRITERS[second], tmp_path / name)


def test_a_backup_does_not_replace_that_of_another_installation(imported, tmp_path):
    theirs = (Path(__file__).parents[2] / "backups/0.1.0.zip").read_bytes()
    (tmp_path / "theirs.zip").write_bytes(theirs)
    for _ in range(2):
        with pytest.raises(CommandError, match="--overwrite"):
            command("backup", tmp_path / "theirs.zip")
    assert (tmp_path / "theirs.zip").read_bytes() == theirs


def test_earmarks_own_data_is_never_written_over(answered, tmp_path, settings):
    home = settings.EARMARK_HOME
    (tmp_path / "link.csv").symlink_to(home / "secret-key")
    secret = (home / "secret-key").read_bytes()
    own = ["earmark.sqlite3", "earmark.sqlite3-wal", "secret-key", "store.lock", "address", "media/assets/x"]
    for path in [*(home / name for name in own), tmp_path / "link.csv"]:
        for name in ("log", "images", "timesheet", "backup"):
            with pytest.raises(CommandError, match="Earmark's own data"):
                command(*WRITERS[name], path, "--overwrite")
    with pytest.raises(CommandError, match="Earmark's own data"):
        export(home / "media", "--overwrite")
    assert (home / "secret-key").read_bytes() == secret
    # Under Compose, the home is the one folder that a container can write to.
    for _ in range(2):
        command("backup", home / "backup.zip")


def test_what_is_not_a_file_is_never_replaced(answered, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for writer, name in (("backup", "pipe"), ("log", "b")):
        with pytest.raises(CommandError, match="not a file"):
            command(*WRITERS[writer], tmp_path / name, "--overwrite")


@pytest.mark.parametrize(("name", "heading"), [("log", b"action"), ("timesheet", b"name"), ("images", b"id")])
def test_a_table_can_be_written_into_a_pipe(answered, name, heading):
    """As with `--csv /dev/stdout | gzip`."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe:
        with os.fdopen(writing, "wb"):
            command(*WRITERS[name], f"/dev/fd/{writing}")
        assert heading in pipe.readline().lower()


def test_an_export_leaves_the_imported_file_in_a_folder_that_was_renamed(tmp_path):
    command("import", write_benchmark(tmp_path / "old", [earmark_record(0)]), "--name=b")
    folder = (tmp_path / "old").rename(tmp_path / "new")
    before = contents(folder)
    with pytest.raises(CommandError, match="--overwrite"):
        export(folder)
    assert contents(folder) == before


def test_an_export_writes_nothing_where_it_would_replace_the_users_readme(imported, tmp_path):
    imported()
    out = tmp_path / "out"
    out.mkdir()
    (out / "README.md").write_text("Mine")
    with pytest.raises(CommandError, match=r"README\.md"):
        export(out, "--all", "--as=parquet")
    assert contents(out) == {"README.md": b"Mine"}
    export(out, "--all", "--as=parquet", "--overwrite")
    assert contents(out)["README.md"] != b"Mine"


def test_an_export_replaces_its_earlier_one_whole_and_keeps_everything_else(imported, tmp_path):
    imported()
    imported([earmark_record(0)], name="other")
    out = tmp_path / "out"
    export(out, "--all", "--as=lmms-eval", benchmark="b")
    (out / "notes.txt").write_text("Mine")
    export(out, "--all")
    export(tmp_path / "fresh", "--all")
    assert contents(out) == contents(tmp_path / "fresh") | {"notes.txt": b"Mine"}
    assert [path.name for path in out.iterdir() if path.is_dir()] == ["clips"]
    export(out, benchmark="other")
    assert contents(out).items() > contents(tmp_path / "fresh").items()


def test_the_users_copy_of_a_clip_is_not_taken_for_the_exports_own(imported, tmp_path):
    imported()
    (tmp_path / "b/bench.json").unlink()
    folder = (tmp_path / "b").rename(tmp_path / "clips only")
    export(folder, "--all")
    assert export(folder)["items"] == 0
    assert sorted(contents(folder)) == ["bench.json", "clips/0.wav"]


def test_no_keyed_file_stays_beside_a_hidden_split(imported, tmp_path):
    imported()
    out, hidden = tmp_path / "out", ("--all", "--as=earmark", "--withhold-keys")
    export(tmp_path / "fresh", *hidden)
    export(out, "--all")
    export(out, *hidden)
    assert contents(out) == contents(tmp_path / "fresh")
    export(out, "--all")
    (out / "bench.json").write_text(json.dumps(json.loads((out / "bench.json").read_text()), indent=7))
    with pytest.raises(CommandError, match=r"bench\.json: .*changed since"):
        export(out, *hidden)
    export(out, *hidden, "--overwrite")
    assert contents(out) == contents(tmp_path / "fresh")
    (out / "keys.json").write_text("[]")
    with pytest.raises(CommandError, match=r"keys\.json: .*hidden split"):
        export(out, *hidden, "--overwrite")


@pytest.mark.parametrize(("owner", "method"), [(BundleFile, "read"), (os, "replace")])
def test_an_export_interrupted_at_any_step_leaves_the_earlier_one_whole(imported, tmp_path, monkeypatch, owner, method):
    imported(2)
    out, real = tmp_path / "out", getattr(owner, method)
    export(tmp_path / "fresh", "--all", "--as=parquet")
    export(out, "--all", "--as=inspect")
    before = contents(out)
    for step in range(100):
        calls = iter(range(1000))

        def interrupted(*arguments, calls=calls, step=step):
            if next(calls) == step:
                raise KeyboardInterrupt
            return real(*arguments)

        monkeypatch.setattr(owner, method, interrupted)
        try:
            export(out, "--all", "--as=parquet")
            break
        except CommandError:
            if contents(out) != before:
                break
    assert step > 1
    assert contents(out) == contents(tmp_path / "fresh")

"""A later release is a copy of this one's code, with changed models and migrations for them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import annotation
from tests.support.files import write_benchmark
from tests.support.installation import Installation

MIGRATION = """
from django.db import migrations, models

def fill(apps, editor):
    apps.get_model("annotation", "Benchmark").objects.update(motto=models.functions.Upper("name"))
    apps.get_model("annotation", "Item").objects.update(position=models.F("position"))

class Migration(migrations.Migration):
    dependencies = [("annotation", "{last}")]
    operations = [{operations}]
"""
LATER = {
    "9998_motto": 'migrations.AddField("benchmark", "motto", models.TextField(default="")), migrations.RunPython(fill)',
    "9999_record": 'migrations.AlterField("item", "source", models.TextField(db_column="record"))',
}


@pytest.fixture(scope="module")
def later_release(tmp_path_factory):
    """The setting that runs it."""
    code = tmp_path_factory.mktemp("later") / "annotation"
    shutil.copytree(Path(annotation.__file__).parent, code)
    for name, operations in LATER.items():
        last = max(path.stem for path in code.glob("migrations/[0-9]*.py"))
        (code / f"migrations/{name}.py").write_text(MIGRATION.format(last=last, operations=operations))
    for name, old, new in [
        ("benchmarks", "    is_demo = ", '    motto = models.TextField(default="")\n    is_demo = '),
        ("items", " source = models.TextField()", ' source = models.TextField(db_column="record")'),
    ]:
        path = code / f"models/{name}.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    return {"PYTHONPATH": str(code.parent)}


@pytest.fixture(scope="module")
def present(tmp_path_factory):
    """It has benchmark 1 and has deleted benchmark 2."""
    earmark = Installation(tmp_path_factory.mktemp("present"))
    earmark.run("import", write_benchmark(earmark.folder / "in", 2, media=False), "--name=b")
    with closing(sqlite3.connect(earmark.home / "earmark.sqlite3")) as database, database:
        database.execute("UPDATE sqlite_sequence SET seq = 2 WHERE name = 'annotation_benchmark'")
    earmark.run("backup", "backup.zip")
    return earmark


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_backup_of_this_release_restores_in_a_later_one(present, later_release, tmp_path, request, database):
    settings = {"DATABASE_URL": request.getfixturevalue("postgres_url")} if database == "postgres" else {}
    later = Installation(tmp_path, **settings, **later_release)
    done = later.attempt("restore", present.folder / "backup.zip")
    assert done.returncode == 0, done.stderr
    sources = present.query("SELECT source FROM annotation_item ORDER BY id")
    assert later.query("SELECT record FROM annotation_item ORDER BY id") == sources
    later.run("import", present.folder / "in/bench.json", "--name=c")
    assert later.query("SELECT id, motto FROM annotation_benchmark ORDER BY id") == [(1, "B"), (3, "")]


def test_an_upgrade_copies_the_database_first_and_the_older_release_refuses_it(present, later_release, tmp_path):
    shutil.copytree(present.home, tmp_path / "home")
    older, later = Installation(tmp_path), Installation(tmp_path, **later_release)
    done = later.attempt("token")
    [copy] = (later.home / "backups").iterdir()
    assert (done.returncode, str(copy) in done.stderr, copy.stat().st_mode & 0o777) == (0, True, 0o600)
    assert later.query("SELECT motto FROM annotation_benchmark") == [("B",)]
    assert later.query("SELECT seq FROM sqlite_sequence WHERE name = 'annotation_benchmark'") == [(2,)]

    refused = older.attempt("migrate")
    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)
    assert "A newer Earmark has upgraded this database (migration annotation.9998_motto)" in refused.stderr
    copy.replace(older.home / "earmark.sqlite3")
    assert older.run("export", "b", "--all", "--to=out")["items"] == 2


def test_nothing_is_upgraded_if_the_copy_cannot_be_made(later_release, tmp_path):
    later = Installation(tmp_path, **later_release)
    (later.home / "backups").write_text("In the way")
    refused = later.attempt("token")
    assert (refused.returncode, "The database was not upgraded" in refused.stderr) == (1, True)
    assert not later.query("SELECT 1 FROM django_migrations WHERE name = '9998_motto'")

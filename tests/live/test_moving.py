"""A project goes from a laptop to the team's services and back, and nothing about it changes."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

import psycopg

from tests.support.installation import Installation


def inside(earmark, *steps):
    command = [sys.executable, "-m", "tests.live.inside", earmark.folder.parent, *steps]
    done = subprocess.run(command, env=earmark.env, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def database_that_sorts_as_english(server):
    name = uuid.uuid4().hex
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"""CREATE DATABASE "{name}" TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'""")
    return f"{server}/{name}"


def test_reports_and_exports_are_identical_on_postgresql_with_s3_and_back_on_sqlite(tmp_path, postgres_server, bucket):
    def installation(name, **settings):
        (tmp_path / name).mkdir()
        return Installation(tmp_path / name, **settings)

    def same_as_on_the_laptop(described):
        assert described.keys() == first["describe"].keys()
        assert [name for name, value in first["describe"].items() if described[name] != value] == []

    laptop = installation("laptop", demo=True)
    first = inside(laptop, "prepare", "describe", "back_up_during_submits")
    answered = (
        "SELECT DISTINCT kind_name FROM annotation_study s JOIN annotation_seat ON study_id = s.id AND answer_id > 0"
    )
    assert len(laptop.query(answered)) == 8
    asked = first["back_up_during_submits"]
    assert {purpose for _, purpose, _ in asked} == {"results", "gold"}

    team = installation("team", DATABASE_URL=database_that_sorts_as_english(postgres_server), **bucket.settings)
    sorted_by_locale = """SELECT table_name, column_name FROM information_schema.columns WHERE collation_name IS NULL
        AND table_name LIKE 'annotation%' AND data_type IN ('text', 'character varying')"""
    restored = team.run("restore", tmp_path / "backup.zip")
    assert laptop.query("SELECT count(*) FROM annotation_answer") == [(restored["answers"] + len(asked),)]
    assert len(bucket.names()) == restored["files"]
    assert not (team.home / "media").exists()
    assert team.query(sorted_by_locale) == []
    second = inside(team, "describe", "back_up_during_submits")
    same_as_on_the_laptop(second["describe"])
    # With another secret key, the same person goes on to the same items, the same gold and the same sound.
    assert second["back_up_during_submits"] == asked

    back = installation("back")
    assert back.run("restore", tmp_path / "backup.zip") == restored
    same_as_on_the_laptop(inside(back, "reverse_unordered_rows", "describe")["describe"])

import csv
import io

import pytest
from django.db import DatabaseError, connection, transaction
from django.test import Client

from annotation.models import Benchmark, Decision, LogEntry, Person, Run
from annotation.services.accounts import log
from tests.site.helpers.driving import Annotator, command, item, signed_in, vote
from tests.site.helpers.reviewing import translation
from tests.support.audits import add_judged
from tests.support.languages import translated_record


def logged(action):
    return command("log", f"--action={action}")["entries"][::-1]


def said(action, *parts):
    return [tuple(entry[part] for part in parts) for entry in logged(action)]


def test_decisions_edits_releases_and_exports_are_logged_with_who_and_why(study, imported, admin, decide, tmp_path):
    study(2, 1)
    vote("wrong")
    owner = signed_in(command("invite", "s", "Olga", "--role=owner")["link"])
    number = next(n for n in (0, 1) if item(n).disputes.exists())
    wrong = next(option.id for option in item(number).current.content.options if option.text.startswith("wrong"))
    decide("rekey", number, key=wrong)
    assert said("decision", "by", "item", "what", "reason") == [
        ("admin (admin)", f"item-{number}", "Key changed: question", "Listened twice")
    ]
    imported(3)
    assert [what.partition(" from ")[0] for [what] in said("edit", "what")] == ["Revision 2", "New version"]

    command("release", "b", "--note=First")
    assert said("release", "by", "what", "reason") == [("the command line", "Release 1, of 1 item", "First")]
    assert not logged("export")
    command("export", "b", "--to", tmp_path / "out", "--all")
    token = Client(headers={"Authorization": f"Bearer {command('token', '--benchmark=b')['token']}"})
    address = "/api/v1/benchmarks/b/export/?release=latest"
    assert token.get(address, headers={"If-None-Match": token.get(address)["ETag"]}).status_code == 304
    owner.get("/studies/s/paper/?download&names=yes")
    command("paper", "s", "--to", tmp_path)
    command("timesheet", "s", "--csv", tmp_path / "time.csv")
    assert said("export", "by", "what") == [
        ("the command line", "3 items as native, validated or not"),
        ("an export token", "1 item as native, release 1"),
        ("Olga (owner)", "Tables and answers for a paper, with names"),
        ("the command line", "Tables and answers for a paper, with pseudonyms"),
        ("the command line", "The timesheet"),
    ]


def test_what_else_changes_a_figure_or_who_may_see_keys_is_logged(study, imported, admin, edit, tmp_path):
    records = [translated_record(n, de=["Welches der 35 Tiere?", "Ein Hund", "Eine Katze", "Nichts"]) for n in range(3)]
    records[0]["turns"][0]["text"] += " "
    study(records)

    def entries_of(change, *arguments):
        last = LogEntry.objects.latest("pk").pk
        change(*arguments)
        return list(LogEntry.objects.filter(pk__gt=last).order_by("pk").values_list("action", "what"))

    def logs(action, what, change, *arguments):
        assert entries_of(change, *arguments) == [(action, what)]

    dismissal = (admin.post, f"/items/{item().pk}/dismiss/", {"dismiss": "stray-whitespace"})
    logs("decision", "Dismissed 1 item warning (stray-whitespace)", *dismissal)
    dismissal = (admin.post, "/benchmarks/b/translations/dismiss/", {"dismiss": f"{translation().pk} numbers-differ"})
    logs("decision", "Dismissed 1 translation warning (numbers-differ)", *dismissal)
    logs("edit", "The glossary for de: 1 added", command, "glossary", "b", "--language=de", "--require=dog=Hund")
    logs("edit", "The glossary for de: 1 removed", command, "glossary", "b", "--language=de", "--remove=dog")
    logs("edit", "State: paused", admin.post, "/studies/s/state/", {"state": "paused"})
    assert not entries_of(admin.post, "/studies/s/state/", {"state": "paused"})
    form = {"answers": 4, "instructions": "Listen"}
    logs("edit", "Answers wanted: 4; Instructions: version 2", admin.post, "/studies/s/settings/", form)
    logs("edit", "Item limit: 5", command, "safeguards", "s", "--cap=5")
    logs("edit", "Made a gold item", command, "safeguards", "s", "--gold=item-1")
    logs("edit", "No longer a gold item", command, "safeguards", "s", "--remove=item-1")
    logs("import", "1 output for the run m, scored by tolerant", add_judged, "m", ["A dog"])
    change = f"/runs/{Run.objects.get().pk}/change/"
    logs("edit", "The run m: scorer mmau, model M", admin.post, change, {"scorer": "mmau", "model": "M"})
    logs("deletion", "Deleted the run m", admin.post, change, {"delete": ""})
    logs("account", "Invited o as an owner", command, "invite", "s", "o", "--role=owner")
    logs("account", "Made an export token", command, "token", "--benchmark=b")
    logs("account", "Admin added: second", command, "admins", "--add=second")
    logs("account", "Admin deactivated: second", command, "admins", "--deactivate=second")
    edit({"turn-0": "Ours?"})
    records[0]["turns"][0]["text"] = "Theirs?"
    imported(records)
    clash = (admin.post, f"/items/{item().pk}/clash/", {"base": 2, "take": "edit"})
    logs("decision", "Kept the edit over the version in bench.jsonl", *clash)
    for line in (
        ("worklist", "b", "--language=es", "--to", tmp_path / "es.csv"),
        ("images", "b", "--list", tmp_path / "images.csv"),
        ("log", "--csv", tmp_path / "log.csv"),
    ):
        assert [action for action, _ in entries_of(command, *line)] == ["export"], line


def test_a_change_that_cannot_be_logged_is_not_made(study, decide, monkeypatch):
    study()
    monkeypatch.setattr(log, "record_for_items", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        decide("drop")
    assert not (Decision.objects.exists())
    assert not (item().is_dropped)


def test_the_database_refuses_to_change_or_remove_an_entry(imported):
    imported()
    before, table = list(LogEntry.objects.values()), LogEntry._meta.db_table
    columns = [field.column for field in LogEntry._meta.fields]
    statements = [
        f"DELETE FROM {table}",
        *(f'UPDATE {table} SET "{column}" = "{column}"' for column in columns),
        f"UPDATE {table} SET reason = 'Erased 1'",
        f"REPLACE INTO {table} SELECT * FROM {table}" if connection.vendor == "sqlite" else f"TRUNCATE {table}",
    ]
    for statement in statements:
        with pytest.raises(DatabaseError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(statement)
    assert before
    assert list(LogEntry.objects.values()) == before


def test_an_erased_name_leaves_the_log(study, admin, decide):
    study()
    Annotator("Marta Quist").answer()
    command("exclude", "s", "Marta Quist", "--reason=Marta clicked through")
    command("reinstate", "s", "Marta Quist")
    decide("drop", reason="As Marta Quist said")
    assert said("exclusion", "study", "annotator", "reason") == [("s", "Marta Quist", "Marta clicked through")]
    name = command("erase", "b", "Marta Quist")["name"]
    assert said("exclusion", "annotator", "reason") == [(name, f"{name} clicked through")]
    assert said("reinstatement", "annotator") == said("erasure", "annotator") == [(name,)]
    assert "Marta" not in admin.get("/log/").text + str(list(LogEntry.objects.values()))
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        LogEntry.objects.filter(action="exclusion").update(reason="Something else")


def test_the_log_outlives_a_benchmark_without_names_and_is_not_shown_to_the_owner_of_its_namesake(study, admin):
    study()
    Annotator("Marta Quist")
    command("exclude", "s", "Marta Quist", "--reason=Too quick, says marta")
    number = Person.objects.get().pk
    command("delete", "benchmark", "b")
    assert said("exclusion", "benchmark", "annotator", "reason") == [
        ("b", f"Annotator {number}", f"Too quick, says Erased {number}")
    ]
    study()
    owner = signed_in(command("invite", "s", "o", "--role=owner")["link"])
    assert "Too quick" in admin.get("/log/").text
    assert "Too quick" not in owner.get("/benchmarks/b/log/").text


def test_the_page_filters_and_its_csv_holds_every_match_as_text(imported, admin):
    imported()
    benchmark, actor = Benchmark.objects.get(), log.Actor(is_command=True)
    log.record_for_items(actor, log.Action.EDIT, [(item(), "Revision 2")] * 1001, "=cmd() <b>")
    log.record(actor, log.Action.EDIT, benchmark, "Another")
    page = admin.get("/benchmarks/b/log/?action=edit&search=CMD&since=2020-01-01").text
    assert "1,001 entries" in page
    assert "=cmd() &lt;b&gt;" in page
    assert "0 entries" in admin.get("/log/?until=2020-01-01").text
    assert admin.get("/log/?since=yesterday&search=%00&as=csv").status_code == 400
    text = admin.get("/log/?search=cmd&as=csv").getvalue().decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len({row["number"] for row in rows}) == len(rows) == 1001
    assert {row["reason"] for row in rows} == {"'=cmd() <b>"}
    assert said("export", "by", "what") == [("admin (admin)", "The log")]

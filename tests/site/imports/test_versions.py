"""A new version of a file, by command and in the browser, and the mapping step."""

import re
from datetime import timedelta
from random import Random

import pytest
from django.core.management import CommandError
from django.db.models import F
from django.utils import timezone

from annotation.http import long_requests
from annotation.models import Answer, Benchmark, Item, Job, Revision, Seat, Tag
from annotation.services.items import browsing, history
from annotation.services.jobs import uploads
from annotation.services.storage import store
from tests.site.helpers.driving import Annotator, add_study, command, item, signed_in, status
from tests.site.helpers.importing import counts, offer, steer, upload, work
from tests.site.helpers.long_requests import through_its_job
from tests.support.files import earmark_record, mmau_record, put_media, wav_bytes, write_benchmark, zip_of
from tests.support.layouts import as_csv


@pytest.fixture
def version(tmp_path):
    """Import the records as benchmark "b", without their media."""

    def run(records, *options):
        path = write_benchmark(tmp_path / "next", records, media=False)
        return counts(command("import", path, "--name=b", *options))

    return run


def test_mmaus_march_file_then_the_current_one(reference, tmp_path):
    old, new = (reference / "mmau" / f"mmau-test-mini{date}.json" for date in (".2025-03-25", ""))
    command("import", old, "--name=b")
    preview = command("import", new, "--name=b", "--dry-run")
    assert (counts(preview), Revision.objects.count()) == ((106, 258, 106, 0), 1000)
    result = command("import", new, "--name=b")
    assert (counts(result), result["items"]) == ((106, 258, 106, 0), 1000)
    assert result["findings"]["duplicate-options"] == preview["findings"]["duplicate-options"] == 27
    assert command("export", "b", "--all", "--to", tmp_path) == {"files": [new.name], "items": 1000, "left_out": {}}
    assert (tmp_path / new.name).read_bytes() == new.read_bytes()
    assert (counts(command("import", new, "--name=b")), Revision.objects.count()) == ((0, 0, 0, 0), 1364)


def test_only_changed_items_lose_validation_and_answers_stay_with_their_revision(study, version, exported):
    study(4, 1)
    Annotator("a").finish()
    records = [mmau_record(2, task="other"), mmau_record(1, question="Reworded?"), mmau_record(0), mmau_record(7)]
    assert version(records) == (1, 2, 1, 0)
    assert [status(n) for n in (0, 1, 2, 3, 7)] == ["validated", "not-reviewed", "validated", "removed", "blocked"]
    assert list(Answer.objects.values_list("assignment__revision__number", flat=True)) == [1] * 4
    assert exported("all=1") == records
    assert version([*records, mmau_record(3)]) == (1, 0, 0, 0)
    assert (status(3), item(3).current.number) == ("validated", 1)


def test_the_tags_on_offer_follow_versions_and_are_the_benchmarks_own(imported, version):
    def tasks(name):
        return browsing.tag_values(Benchmark.objects.get(name=name))["task"]

    # Longer than anything that PostgreSQL can index, even compressed.
    long = Random(1).randbytes(5000).hex()
    imported([mmau_record(n, task=task) for n, task in enumerate(["kept", "old"])])
    imported([mmau_record(0, task="elsewhere")], "other")
    version([mmau_record(n, task=task) for n, task in enumerate(["kept", "new", long])])
    assert (tasks("b"), tasks("other")) == (sorted(["kept", "new", long]), ["elsewhere"])
    assert Tag.objects.exclude(benchmark=F("item__benchmark")).count() == 0


def test_a_removed_item_loses_its_seats_and_a_drop_outlasts_its_return(study, version, decide):
    study(3, 1)
    decide("drop", 2)
    version(1, "--confirm=b")
    assert Seat.objects.count() == 1
    version(3)
    assert (Seat.objects.count(), status(2)) == (2, "dropped")


def test_unchanged_options_keep_their_ids_wherever_they_move(imported, version, edit, exported):
    imported([earmark_record(0, translations={"de": {"turns": ["?"], "options": ["R", "F", "S"]}})])
    options = [{"text": "odd 0", "by": 1}, {"text": "fresh", "by": 2}, {"text": "right 0", "by": 3}]
    german = {"de": {"turns": ["?"], "options": ["S", "N", "R"]}}
    turns = [{"text": "First."}, *earmark_record(0)["turns"]]
    assert version([earmark_record(0, turns=turns, options=options, answer=2, translations=german)]) == (0, 1, 0, 0)
    first, fresh, last = (option.id for option in item().current.content.options)
    assert (first, last, fresh == "o1") == ("o2", "o0", False)
    assert history.present_translations(item())[0].options == {"o2": "S", fresh: "N", "o0": "R"}
    assert "Order of options" in [change.what for change in history.history_of(item())[0].changes]
    edit({"remove-o2": "on"})
    [record] = exported("all=1")
    assert (record["options"], record["answer"], record["translations"]["de"]["options"]) == (
        options[1:],
        1,
        ["N", "R"],
    )


def test_a_clash_keeps_the_edit_and_stays_in_sight_until_settled(imported, version, edit, exported, admin):
    imported(4)
    for number in range(4):
        edit({"turn-0": "Ours?"}, number)
    records = [mmau_record(n, question=q) for n, q in enumerate(["Theirs?", "Theirs?", "Ours?"])]
    records.append(mmau_record(3, task="other"))
    assert version(records) == (0, 1, 0, 2)
    assert version(records) == (0, 0, 0, 0)
    assert exported("all=1") == [record | {"question": "Ours?"} for record in records]
    assert "2 conflicts" in admin.get("/benchmarks/b/new-version/").text
    assert "Theirs?" in admin.get(f"/items/{item().pk}/").text
    for number, take in enumerate(["file", "edit"]):
        assert admin.post(f"/items/{item(number).pk}/clash/", {"base": 2, "take": take}).status_code == 302
    assert [record["question"] for record in exported("all=1")] == ["Theirs?", "Ours?", "Ours?", "Ours?"]
    assert "conflict" not in admin.get("/benchmarks/b/new-version/").text


@pytest.mark.parametrize(("take", "question"), [("edit", "Ours?"), ("file", "Theirs?")])
@pytest.mark.parametrize("way", ["command", "page", "job"])
def test_all_conflicts_are_settled_at_once(imported, version, edit, exported, admin, monkeypatch, way, take, question):
    imported(3)
    for number in range(3):
        edit({"turn-0": "Ours?"}, number)
    version([mmau_record(n, question="Theirs?") for n in range(3)])
    assert [each["id"] for each in command("conflicts", "b")["conflicts"]] == ["item-0", "item-1", "item-2"]
    if way == "command":
        assert command("conflicts", "b", "--take", take) == {"settled": 3, "conflicts": []}
    elif way == "job":
        monkeypatch.setattr(long_requests, "MAX_SECONDS", 0)
        url = "/benchmarks/b/new-version/"
        digest = re.search(r'name="digest" value="(\w+)"', through_its_job(admin, admin.get(url)).text)[1]
        assert (
            "Settled 3 conflicts" in through_its_job(admin, admin.post(url, {"take-all": take, "digest": digest})).text
        )
    else:
        url = "/benchmarks/b/new-version/"
        form = {"take-all": take, "digest": admin.get(url).context["digest"]}
        assert admin.post(url, form | {"digest": "of other conflicts"}).status_code == 400
        assert "Settled 3 conflicts" in admin.post(url, form, follow=True).text
    assert [record["question"] for record in exported("all=1")] == [question] * 3
    assert command("conflicts", "b")["conflicts"] == []


def test_media_is_kept_when_absent_and_replaced_when_different(imported, tmp_path):
    imported(2)
    path = write_benchmark(tmp_path / "next", 2, media=False)
    put_media(path.parent, ["clips/1.wav"])
    kept = item(0).current.content.assets()
    (path.parent / "clips/1.wav").write_bytes(wav_bytes("another take"))
    result = command("import", path, "--name=b")
    assert (counts(result), "missing-media" in result["findings"]) == ((0, 1, 0, 0), False)
    assert (item(0).current.content.assets(), item(1).current.number) == (kept, 2)


def test_media_that_comes_late_is_no_clash(imported, edit, tmp_path):
    imported(1, media=False)
    edit({"turn-0": "Ours?"})
    assert counts(imported(1)) == (0, 1, 0, 0)
    assert (status(), item().current.content.question) == ("not-reviewed", "Ours?")


def test_rows_without_ids_are_known_by_what_they_say_and_the_mapping_is_remembered(tmp_path):
    def table(*questions, options=()):
        rows = [{"text": question, "A": "x", "B": "y", "C": "z", "answer": 1} for question in questions]
        (tmp_path / "t.csv").write_bytes(as_csv(rows))
        return counts(command("import", tmp_path / "t.csv", "--name=b", *options))

    table("a", "b", "c", "d", options=["--map=question=text", "--map=key=from-1"])
    before = {each.current.content.question: each.pk for each in Item.objects.all()}
    assert table("b", "c2", "d", "e") == (1, 1, 1, 0)
    after = list(Item.objects.present().order_by("position"))
    assert [(each.source_id, each.pk) for each in after[:3]] == [(str(n), before[q]) for n, q in enumerate("bcd", 1)]
    assert {each.current.content.key_position for each in after} == {0}
    assert table("a", "b", "c2", "d", "e") == (1, 0, 0, 0)
    assert Item.objects.get(source_id="1").pk == before["a"]


def test_someone_who_saw_an_item_does_not_get_its_new_groupmate(imported):
    imported([earmark_record(0), earmark_record(1)])
    add_study("s", 2)
    Annotator("a").finish()
    imported([earmark_record(2, group="g"), earmark_record(0, group="g"), earmark_record(1, group="g")])
    add_study("t", 1)
    assert "Question 2?" not in Annotator("a", "t").finish()
    assert Item.objects.values("group_number").distinct().count() == 1


def test_a_version_that_cannot_hold_an_edit_is_refused_whole(imported, edit, tmp_path):
    imported(1)
    edit({"option-new": "fifth"})
    row = {"id": "item-0", "question": "?", "audio": "./clips/0.wav", "A": "x", "B": "y", "answer": "A"}
    (tmp_path / "t.csv").write_bytes(as_csv([row]))
    with pytest.raises(CommandError, match="'item-0' was edited here, and this version cannot hold"):
        command("import", tmp_path / "t.csv", "--name=b")
    assert Benchmark.objects.get().format == "mmau"


def test_an_owner_sees_the_changes_first_and_again_if_they_have_moved(study, edit):
    study(2)
    owner, adjudicator = (signed_in(command("invite", "s", r, "--role", r)["link"]) for r in ("owner", "adjudicator"))
    url = offer(owner, [mmau_record(0, question="<b>New?</b>"), mmau_record(5)])
    page = owner.get(url)
    assert all(text in page.text for text in ("1 added, 1 changed, 1 removed", "&lt;b&gt;New?", "Question 5?"))
    digest = page.context["job"].result["digest"]
    assert adjudicator.post(url, {"digest": digest}).status_code == 403
    assert Revision.objects.count() == 2
    edit({"turn-0": "Ours?"})
    page = steer(owner, url, digest=digest)
    assert all(text in page.text for text in ("has changed since", "1 in conflict"))
    assert (owner.post(url, {"digest": digest}).status_code, status(1)) == (400, "not-reviewed")
    assert "Applied: 1 added, 0 changed" in steer(owner, url, digest=page.context["job"].result["digest"]).text
    assert (status(1), item().current.content.question) == ("removed", "Ours?")


def test_a_cancelled_or_forgotten_upload_is_discarded(imported, admin):
    imported(1)
    steer(admin, offer(admin, [mmau_record(1)]), cancel="")
    offer(admin, [mmau_record(1)])
    over = list(Job.objects.filter(kind="new-version"))
    Job.objects.update(changed_at=timezone.now() - timedelta(days=8))
    uploads.clear_away_old()
    for job in over:
        with pytest.raises(FileNotFoundError):
            store.read(f"uploads/{job.pk}-data", range(1))
    assert (len(over), Item.objects.count()) == (2, 1)


def test_a_table_waits_for_its_mapping_and_previews_three_items(admin, tmp_path):
    rows = [{"text": f"Q{n}?", "file": f"{n}.wav", "A": "x", "B": "y", "C": "z", "answer": 1} for n in range(5)]
    put_media(tmp_path, [row["file"] for row in rows])
    (tmp_path / "t.csv").write_bytes(as_csv(rows))
    url = f"/jobs/{upload(admin, 't.zip', zip_of(tmp_path)).pk}/"
    work()
    assert "Which column is the question?" in admin.get(url).text
    form = {f"column-{n}": role for n, role in enumerate(["question", "media", *["options"] * 3, "answer"])}
    assert "Only one column can be “Right answer”" in admin.post(url, form | {"column-0": "answer"}).text
    assert "could be a number" in steer(admin, url, **form, confirm="").text
    page = steer(admin, url, **form, key="from-0", confirm="")
    assert [each["content"].question for each in page.context["sample"]] == ["Q0?", "Q2?", "Q4?"]
    [sha256] = page.context["sample"][0]["content"].assets()
    assert admin.get(f"{url}media/{sha256}").getvalue() == wav_bytes("0.wav")
    assert (admin.get(f"{url}media/{'0' * 64}").status_code, Benchmark.objects.count()) == (404, 0)
    steer(admin, url, **form, key="from-0", confirm="")
    assert [each.current.content.key_position for each in Item.objects.all()] == [1] * 5

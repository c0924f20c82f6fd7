"""Tags and splits that are set in Earmark, by a command or on the Items page."""

import json
from collections import Counter

import pytest
from django.core.management import CommandError

from annotation.models import Benchmark, Item, Job, Release, Study, Tag
from annotation.services.items import browsing, bulk_changes
from annotation.services.operations import worker
from tests.site.helpers.driving import Annotator, command, item, status
from tests.site.helpers.exporting import take_as_sound
from tests.support.files import earmark_record, mmau_record, write_benchmark

ITEMS = "/benchmarks/b/items/"


def tagged(name):
    """Return each item's value by its number, and check that the rows for filtering agree."""
    values = {each.source_id: each.current.content.tags.get(name) for each in Item.objects.present()}
    values = {source_id: value for source_id, value in values.items() if value}
    assert dict(Tag.objects.filter(name=name, item__is_removed=False).values_list("item__source_id", "value")) == values
    return {int(source_id.removeprefix("item-")): value for source_id, value in values.items()}


def new_version(tmp_path, records):
    return command("import", write_benchmark(tmp_path / "next", records), "--name=b")


def test_a_tag_keeps_validation_and_survives_a_new_version(study, exported, tmp_path):
    study(3, 1)
    Annotator("a").finish()
    assert command("tag", "b", "topic=birds", "--only=task=sound", "--only=task=music")["changed"] == 2
    assert command("tag", "b", " Topic =BIRDS")["changed"] == 1
    assert command("tag", "b", "topic=", "--only=task=music")["changed"] == 1
    assert [status(n) for n in range(3)] == ["validated"] * 3
    assert Annotator("b").finish() == []
    assert exported() == [mmau_record(0, topic="birds"), mmau_record(1), mmau_record(2, topic="birds")]
    assert item().current.assets.count() == 1

    result = new_version(tmp_path, [mmau_record(0, question="New?"), *map(mmau_record, (1, 2, 3))])
    assert (result["changed"], result["added"], result["clashing"]) == (1, 1, 0)
    assert tagged("topic") == {0: "birds", 2: "birds"}
    assert status(2) == "validated"


def test_tags_and_splits_change_neither_a_report_nor_its_methods(study, tmp_path):
    def said(name):
        return command("report", "s"), command("paper", "s", "--to", tmp_path / name)["methods"]

    study(4, 2)
    Annotator("a").finish()
    Annotator("b").answer("wrong")
    before = said("before")
    command("tag", "b", "topic=birds")
    command("split", "b", "train=0.5", "test=0.5")
    assert said("after") == before


def test_a_tag_of_the_file_that_was_taken_away_stays_away(imported, tmp_path):
    imported(2)
    command("tag", "b", "task=", "--only=task=sound")
    new_version(tmp_path, 2)
    assert tagged("task") == {1: "music"}
    assert command("tag", "b", "task=noise", "--only=task=")["changed"] == 1


def test_a_tag_set_during_a_review_neither_blocks_the_edit_nor_is_lost(study):
    study(1, 1, "--kind=item-review", "--set=listen=none")
    reviewer = Annotator("a")
    seat = reviewer.step(reviewer.next(), choice=0).json()
    command("tag", "b", "topic=birds")
    reviewer.answer(None, seat, verdict="edit", edit={"turns": ["Better?"]})
    assert (item().current.content.question, tagged("topic"), status()) == ("Better?", {0: "birds"}, "validated")


@pytest.mark.parametrize("name", ["id", "answer", "audio_id", "choices", "", "x" * 81])
def test_a_tag_cannot_overwrite_a_field(imported, name):
    imported(2)
    with pytest.raises(CommandError, match=r"another name|a name without|80 characters"):
        command("tag", "b", f"{name}=x")
    assert item().current.number == 1


def test_splits_are_stratified_and_later_items_move_no_earlier_one(imported, tmp_path):
    records = [mmau_record(n, split="test-mini") for n in range(45)]
    imported(records[:30], seconds=0.05)
    result = command("split", "b", "train=0.8", "test=0.2", "--stratify=task", "--seed=5")
    first = tagged("split")
    assert result["splits"] == Counter(first.values()) == {"train": 24, "test": 6}
    assert Counter(n % 3 for n in first if first[n] == "test") == {0: 2, 1: 2, 2: 2}
    assert "'test-mini'" in result["notes"][0]

    new_version(tmp_path, records)
    result = command("split", "b", "train=80", "test=20", "--stratify=task", "--seed=6")
    assert (result["splits"], result["kept"]) == ({"train": 36, "test": 9}, 30)
    assert first.items() <= tagged("split").items()
    assert command("split", "b", "train=0.5", "test=0.5")["assigned"] == 0
    assert command("split", "b", "train=0.6", "test=0.4", "--reassign")["splits"] == {"train": 27, "test": 18}


def test_imported_splits_stay_and_groups_and_shared_clips_are_on_one_side(imported):
    records = [earmark_record(n, group=f"g{n // 2}") for n in range(12)]
    records[2]["turns"][0]["media"] = ["clips/0.wav"]
    records[0]["tags"], records[11]["tags"] = {"split": "test"}, {"split": "train"}
    imported(records, seconds=0.05)
    assert command("split", "b", "train=0.5", "test=0.5")["splits"] == {"train": 6, "test": 6}
    splits = tagged("split")
    assert [splits[n] for n in (0, 1, 2, 3, 10, 11)] == ["test"] * 4 + ["train"] * 2
    assert all(splits[n] == splits[n + 1] for n in range(0, 12, 2))


def test_a_split_that_would_be_empty_is_refused(imported):
    imported([mmau_record(n, audio_id="one.wav") for n in range(4)])
    with pytest.raises(CommandError, match=r"would get no item.*4 of them must stay together"):
        command("split", "b", "train=0.5", "test=0.5")
    assert tagged("split") == {}


def test_the_finding_for_a_clip_in_two_splits_follows_tags_drops_and_versions(imported, admin, decide, tmp_path):
    def record(n, split, clip="one.wav"):
        return mmau_record(n, split=split, audio_id=clip)

    def found():
        listed = admin.get(ITEMS + "?finding=clip-in-two-splits")
        count = browsing.finding_counts(Benchmark.objects.get()).get("clip-in-two-splits", 0)
        assert count == len(listed.context["page"]) == listed.text.count("Clip in two splits · Edit")
        return [each.source_id[-1] for each in listed.context["page"]]

    records = [record(0, "train"), record(1, "train"), record(2, "test"), record(3, "test", "own.wav")]
    assert imported(records)["findings"] == {"clip-in-two-splits": 3}
    assert "also used in the split test" in admin.get(f"/items/{item().pk}/").text
    assert "Clip in two splits: 3 items" in admin.get("/benchmarks/b/").text
    decide("drop", 2)
    assert found() == []
    decide("restore", 2)
    assert found() == ["0", "1", "2"]
    new_version(tmp_path, [*records[:2], record(2, "test", "two.wav"), record(3, "test")])
    assert found() == ["0", "1", "3"]
    command("tag", "b", "split=test")
    assert found() == []


def act(admin, action, query="", **fields):
    """Press a button of the Items page, and return the address that it leads to."""
    return admin.post(f"{ITEMS}choose/?{query}", {"action": action, **fields})["Location"]


def test_the_items_page_leads_to_each_action_with_its_selection(imported, admin):
    imported(6)
    take_as_sound()
    two_tasks = 'tag=["task","sound"]&tag=["task","music"]'
    assert admin.post(act(admin, "tag", two_tasks), {"name": "part", "value": "x", "count": 4}).status_code == 302
    assert tagged("part") == dict.fromkeys((0, 1, 3, 4), "x")

    address = act(admin, "study", two_tasks, item=[item(1).pk, item(3).pk])
    assert admin.post(address, {"name": "s", "answers": 1, "seed": 1}).status_code == 302
    assert sorted(Study.objects.get().units.values_list("item__source_id", flat=True)) == ["item-1", "item-3"]

    admin.post(act(admin, "split", two_tasks), {"shares": "train = 0.75, test=0.25", "seed": 1})
    assert Counter(tagged("split").values()) == {"train": 3, "test": 1}

    page = admin.get(act(admin, "export", "q=question+5"))
    assert "Only validated items (1)" in page.text
    file = admin.get("/api/v1/benchmarks/b/export/", {"selection": page.context["chosen"].query})
    assert json.loads(file.content) == [mmau_record(5)]

    admin.post(act(admin, "release", two_tasks), {"note": ""})
    worker.run_job(Job.objects.get(kind="release").pk)
    assert (Release.objects.get().item_count, Release.objects.get().left_out) == (4, {"not-selected": 2})


def test_a_warning_is_dismissed_on_the_matching_items(imported, admin):
    imported([mmau_record(n, question=f"Question  {n}?") for n in range(3)])
    admin.post(act(admin, "dismiss", 'finding=stray-whitespace&tag=["task","music"]'), {"count": 1})
    assert [item(n).findings.get().is_dismissed for n in range(3)] == [False, True, False]


def test_a_long_list_of_ids_and_a_large_change_work_over_many_pages(imported, admin, monkeypatch):
    imported(130, media=False)
    ids = "\r\n".join(f"item-{n}" for n in range(120))
    assert "item-999" in admin.post(f"{ITEMS}choose/", {"ids": "item-1\nitem-999"}).text
    address = act(admin, "list", ids=ids)
    assert len(address) < 100
    assert admin.get(address).context["page"].paginator.count == 120
    monkeypatch.setattr(bulk_changes, "MAX_ITEMS_AT_ONCE", 100)
    for action, form, said in [
        ("tag", {"name": "part", "value": "x"}, "Changed the tag part on 120 items."),
        ("drop", {"reason": "Licence"}, "Dropped 120 items."),
    ]:
        job_page = admin.post(act(admin, action, address.partition("?")[2]), form | {"count": 120})["Location"]
        worker.run_job(Job.objects.get(kind="bulk-change", state="queued").pk)
        assert said in admin.get(job_page, follow=True).text
    assert len(tagged("part")) == Item.objects.filter(is_dropped=True).count() == 120
    assert admin.get(f"{ITEMS}change/?action=drop&id_list=forgotten").status_code == 400


def test_a_split_that_was_given_at_the_import_is_not_replaced(imported, tmp_path):
    imported(4)
    added = write_benchmark(tmp_path / "more", [mmau_record(n) for n in (4, 5)])
    command("import", added, "--name=b", "--add", "--tag=split=test")
    assert command("split", "b", "train=0.5", "dev=0.5")["splits"] == {"train": 2, "dev": 2, "test": 2}


def test_a_tag_that_the_own_format_cannot_hold_is_named_when_it_is_set_and_at_the_export(admin, tmp_path):
    (tmp_path / "f.csv").write_text("id,question,A,B,answer,level\nq1,Who?,Dog,Cat,Dog,\nq2,What?,Rain,Wind,Wind,low\n")
    command("import", tmp_path / "f.csv", "--name=b")
    export, said = ("export", "b", "--all", "--to", tmp_path / "out"), "f.csv has no column for the tag topic"
    assert command("tag", "b", "level=high")["notes"] == []
    assert "notes" not in command(*export)
    [note] = command("tag", "b", "topic=birds")["notes"]
    assert note.startswith(said)
    assert (command(*export)["notes"], command(*export, "--as=earmark").get("notes")) == ([note], None)
    assert said in admin.get("/benchmarks/b/export/").text
    posted = {"action": "tag", "name": "topic", "value": "cats", "count": 2}
    assert said in admin.post(f"{ITEMS}change/", posted, follow=True).text


def test_added_items_join_a_study_whose_tag_a_new_version_spells_otherwise(imported, tmp_path):
    imported([mmau_record(0, task="music"), mmau_record(1, task="sound")])
    command("study", "s", "--benchmark=b", "--kind=baseline", "--only=task=music")
    tasks = ("music", "sound", "Music", "Music")
    new_version(tmp_path, [mmau_record(n, task=task) for n, task in enumerate(tasks)])
    assert sorted(Study.objects.get().units.values_list("item__source_id", flat=True)) == ["item-0", "item-2", "item-3"]

"""Which old item each row of a new version is, and what must be confirmed before it takes most of a benchmark."""

import json
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.models import Acceptance, Asset, Benchmark, Decision, Item, Translation
from tests.site.helpers.driving import command
from tests.site.helpers.importing import counts, offer, steer, work
from tests.support.files import mmau_record, put_media, wav_bytes, write_benchmark
from tests.support.layouts import as_csv

CASE = Path(__file__).parents[2] / "cases/rows-without-ids"


def present():
    items = Item.objects.present().order_by("position")
    return [(item.pk, item.is_dropped) for item in items]


def drop(admin, item):
    form = {"base": item.current.number, "ruling": "drop", "reason": "Unclear"}
    assert admin.post(f"/items/{item.pk}/decide/", form).status_code == 302


@pytest.mark.parametrize("has_media", [True, False])
def test_rows_without_ids_keep_their_items_when_the_top_row_goes_and_the_clips_move(admin, tmp_path, has_media):
    for name in ("robin", "trumpet", "humpback", "brahms_strings") * has_media:
        put_media(tmp_path, [f"{name}.ogg"])
    command("import", CASE / "v1.csv", "--name=b", "--media", tmp_path)
    drop(admin, Item.objects.get(source_id="2"))
    before = present()
    result = command("import", CASE / "v2.csv", "--name=b", "--media", tmp_path)
    assert (counts(result), present()) == ((0, 3, 1, 0), before[1:])
    assert result["differences"]["removed"][0]["question"] == "Which animal is calling?"
    assert {c["what"] for each in result["differences"]["changed"] for c in each["changes"]} == {"Question's media"}


@pytest.fixture
def table(tmp_path):
    """Import rows of (path, sound, question), which all have the same options."""

    def run(*rows):
        for path, sound, _ in rows:
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_bytes(wav_bytes(sound))
        records = [{"clip": path, "prompt": text, "options": "glad|sad", "key": "sad"} for path, _, text in rows]
        (tmp_path / "f.csv").write_bytes(as_csv(records))
        return counts(command("import", tmp_path / "f.csv", "--name=b"))

    return run


def test_rows_that_all_ask_the_same_follow_their_sound_when_the_clips_are_numbered_again(table):
    table(*((f"{n}.wav", sound, "Mood?") for n, sound in enumerate("abcd")))
    before = present()
    assert table(*((f"{n}.wav", sound, "Mood?") for n, sound in enumerate("bcd"))) == (0, 3, 1, 0)
    assert present() == before[1:]


def test_rows_that_are_all_reworded_and_sorted_follow_their_clips(table):
    table(*((f"{sound}.wav", sound, "Mood?") for sound in "abcd"))
    before = present()
    assert table(*((f"{sound}.wav", sound, "What is the mood?") for sound in "dcb")) == (0, 3, 1, 0)
    assert present() == before[:0:-1]


def test_another_question_on_another_clip_does_not_inherit_a_drop(table, admin):
    rows = [(f"{sound}.wav", sound, f"Mood of {sound}?") for sound in "abcd"]
    table(*rows[:3])
    drop(admin, Item.objects.get(source_id="1"))
    assert table(rows[3], *rows[1:3]) == (1, 0, 1, 0)
    assert [is_dropped for _, is_dropped in present()] == [False] * 3


OTHERS = {
    "other ids": [mmau_record(n) for n in range(10, 14)],
    "the same ids": [mmau_record(n + 10, id=f"item-{n}") for n in range(4)],
    "only other clips": [mmau_record(n, audio_id=f"other/{n}x.wav") for n in range(4)],
    "other questions on the same clips": [
        mmau_record(n + 10, id=f"item-{n}", audio_id=f"./clips/{n}.wav") for n in range(4)
    ],
    "one item": [mmau_record(0)],
    "no keys": [mmau_record(n, answer="") for n in range(4)],
}


@pytest.mark.parametrize("name", OTHERS)
def test_a_version_that_takes_most_items_is_refused_until_it_is_confirmed(imported, tmp_path, name):
    imported(4)
    before = (present(), Asset.objects.count(), Benchmark.every.count())
    path = write_benchmark(tmp_path / "next", OTHERS[name])
    assert "of the 4 items" in command("import", path, "--name=b", "--dry-run")["warning"]
    for flags in ([], ["--confirm=c"]):
        with pytest.raises(CommandError, match=r"of the 4 items(.|\n)*--confirm"):
            command("import", path, "--name=b", *flags)
    assert (present(), Asset.objects.count(), Benchmark.every.count()) == before
    assert command("import", path, "--name=b", "--confirm=b")["items"] == len(OTHERS[name])


@pytest.mark.parametrize(
    "records",
    [
        [mmau_record(n) for n in (0, 1, *range(10, 20))],
        [mmau_record(n, question="Reworded?", answer=f"odd {n}") for n in range(4)],
        [mmau_record(n, audio_id=f"moved/{n}.wav") for n in range(4)],
    ],
)
def test_other_versions_need_no_confirming(imported, tmp_path, records):
    imported(4)
    assert command("import", write_benchmark(tmp_path / "next", records), "--name=b")["items"] == len(records)


def test_the_browser_asks_for_the_name(imported, admin):
    imported(4)
    before, url = present(), offer(admin, OTHERS["other ids"])
    page = admin.get(url)
    digest = page.context["job"].result["digest"]
    assert "remove 4 of the 4 items" in page.text
    for typed in ({}, {"name": "c"}):
        assert "Type “b”" in admin.post(url, {"digest": digest, **typed}).text
        work()
    assert present() == before
    steer(admin, url, digest=digest, name="b")
    assert sorted(Item.objects.present().values_list("source_id", flat=True)) == [f"item-{n}" for n in range(10, 14)]


@pytest.mark.parametrize("having", ["release", "run"])
def test_deleting_a_benchmark_with_a_release_or_a_run_needs_its_name(imported, admin, tmp_path, having):
    imported(2)
    if having == "release":
        Benchmark.objects.update(source_is_sound=True)
        command("release", "b")
    else:
        (tmp_path / "r.jsonl").write_text(json.dumps({"id": "item-0", "response": "right 0"}))
        command("outputs", "b", tmp_path / "r.jsonl", "--name=r")
    with pytest.raises(CommandError, match="--confirm"):
        command("delete", "benchmark", "b")
    assert "To confirm, type its name" in admin.get("/benchmarks/b/delete/").text
    assert f"{having}. To delete it, confirm" in admin.post("/benchmarks/b/delete/").text
    assert command("delete", "benchmark", "b", "--confirm=b")["deleted"]


def translations(word):
    rows = [{"id": f"item-{n}", "question": f"{word} {n}?", "choices": [f"{word} {c}" for c in "abcd"]} for n in (0, 1)]
    return json.dumps(rows).encode()


@pytest.fixture
def accepted(imported, tmp_path):
    """Two accepted German translations, and a file that would replace both."""
    imported(2)
    for word in ("Erste", "Zweite", "Autre"):
        (tmp_path / "t.json").write_bytes(translations(word))
        if word != "Autre":
            command("translations", "b", tmp_path / "t.json", "--language=de")
    for each in Translation.objects.present():
        about = {"item": each.item, "aspect": "translation", "language": "de", "covers": each.covers}
        decision = Decision.objects.create(**about, ruling="keep", revision=each.item.current, last_answer=0)
        Acceptance.objects.create(**about, decision=decision)
    return tmp_path / "t.json"


def test_a_file_that_replaces_most_accepted_translations_needs_confirming(accepted):
    with pytest.raises(CommandError, match=r"2 accepted translations(.|\n)*--confirm"):
        command("translations", "b", accepted, "--language=de", "--replace-accepted")
    assert command("translations", "b")["states"]["de"] == {"accepted": 2}
    assert command("translations", "b", accepted, "--language=de", "--replace-accepted", "--confirm=b")["changed"] == 2


def test_in_the_browser_too(accepted, admin):
    file = SimpleUploadedFile("t.json", accepted.read_bytes())
    url = admin.post(
        "/benchmarks/b/translations/upload/", {"file": file, "language": "de", "replace_accepted": "on"}
    ).url
    work()
    assert "2 accepted translations" in admin.get(url).text
    assert "Type “b”" in admin.post(url, {"name": "c"}).text
    work()
    assert command("translations", "b")["states"]["de"] == {"accepted": 2}
    steer(admin, url, name="b")
    assert "accepted" not in command("translations", "b")["states"]["de"]

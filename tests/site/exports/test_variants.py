import json
import shlex
from collections import Counter

import pytest
from django.core.management import CommandError

from annotation.models import Assignment, Item
from tests.site.helpers.driving import Annotator, add_study, command
from tests.site.helpers.exporting import EXPORT, bundle, manifest, take_as_sound
from tests.site.helpers.reviewing import Speaker, review_study
from tests.support.files import earmark_record, mmau_record, put_media
from tests.support.languages import ANIMAL, translated_record
from tests.support.layouts import Question, as_array, as_csv, xmodbench


@pytest.fixture
def sound(imported):
    def make(records):
        imported(records)
        take_as_sound()

    return make


@pytest.fixture
def directions(tmp_path):
    """Eight instances in two directions. The subtask "lost" has no clips, so none of it is validated."""
    folder = tmp_path / "tasks"
    put_media(folder, [f"clips/{n}.wav" for n in range(8)])
    for subtask, numbers in {"zoo": range(8), "lost": [9]}.items():
        (folder / subtask).mkdir()
        for direction in ("audio_text", "vision_text"):
            records = [
                xmodbench(n, Question(f"{direction} {n}?", ["dog", "cat", "owl", "cow"], n % 4)) for n in numbers
            ]
            (folder / subtask / f"{subtask}_questions_{direction}.json").write_bytes(as_array(records))
    command("import", folder, "--name=b")
    take_as_sound()


@pytest.fixture
def table(tmp_path):
    def make(*options, **cells):
        put_media(tmp_path / "b", ["0.wav"])
        (tmp_path / "b/f.csv").write_bytes(as_csv([{"id": "q", "question": "Who?", "audio": "0.wav", **cells}]))
        command("import", tmp_path / "b", "--name=b", *options)

    return make


def texts(record):
    return [option["text"] for option in record["options"]]


def test_withheld_keys_are_nowhere_in_the_bundle(sound, admin, exported):
    sound([earmark_record(n, solution="right", tags={"heard": "right"}) for n in range(8)])
    command("release", "b")
    query = "release=1&withhold_keys=1&balance=1&options=2"
    files = bundle(admin, query)
    records = exported(query)
    assert all(record.keys() == {"id", "language", "turns", "options"} for record in records)
    assert all(record["turns"][0]["media"][0] in files for record in records)
    assert not any(name.startswith(("clips", "CHANGES")) for name in files)
    rows = json.loads(files["manifest.json"])["rows"]
    assert not any("options" in row for row in rows)
    assert not {row["checksum"] for row in rows} & {row["checksum"] for row in manifest(admin, "release=1")["rows"]}
    assert Counter(texts(record)[0].startswith("right") for record in records) == {True: 4, False: 4}


def test_a_hidden_split_has_one_direction_of_each_instance_and_always_the_same(directions, admin, exported):
    def source_ids(query):
        return sorted(record["tags"]["source_id"] for record in exported(f"as=earmark&withhold_keys=1&keep=id&{query}"))

    ids = source_ids("")
    assert sorted(name[-1] for name in ids) == list("01234567")
    assert source_ids("balance=1&seed=2") == ids
    said = manifest(admin, "withhold_keys=1")
    assert Counter(each["reason"] for each in said["left_out"]) == {"other-direction": 8, "blocked": 2}
    assert "zoo" not in json.dumps(said)
    Item.objects.filter(source_id=ids[0]).update(is_dropped=True)
    assert [name for name in source_ids("all=1") if name.startswith("zoo")] == ids[1:]


@pytest.mark.parametrize(
    ("cells", "row"),
    [
        ({"reference": "A dog"}, ["Who?", ""]),
        (
            {
                "options": "dog|cat",
                "answer": "dog",
                "question_de": "Wer?",
                "options_de": "Hund|Katze",
                "answer_de": "Hund",
            },
            ["Who?", "dog|cat", "", "Wer?", "Hund|Katze"],
        ),
    ],
)
def test_a_table_withholds_a_reference_answer_and_the_keys_of_its_translations(table, admin, cells, row):
    table(**cells)
    _, question, _, *rest = bundle(admin, "all=1&withhold_keys=1")["f.csv"].decode().splitlines()[1].split(",")
    assert [question, *rest] in (row, ["|".join(cell.split("|")[::-1]) for cell in row])


def test_the_directions_of_an_instance_keep_the_same_options_for_models_and_people(directions, exported):
    offered = {record["id"]: texts(record) for record in exported("as=earmark&options=2&seed=7")}
    assert all(offered[f"zoo/audio-text/{n}"] == offered[f"zoo/vision-text/{n}"] for n in range(8))
    add_study("s", 1, "--set=options=2", "--set=shuffle=no", "--seed=7")
    Annotator("a").finish(("dog", "cat", "owl", "cow"))
    shown = {
        h.unit.item.source_id: [h.revision.content.option(o).text for o in h.order] for h in Assignment.objects.all()
    }
    assert len(shown) == 8
    assert shown.items() <= offered.items()


def test_a_bundle_imports_again_though_some_of_its_files_are_empty(directions, tmp_path):
    command("export", "b", "--to", tmp_path / "out", "--options=3", "--balance")
    again = command("import", tmp_path / "out", "--name=copy")
    assert (again["items"], again["findings"]) == (16, {})
    assert again["notes"] == ["Passed over 2 files with no items, such as 'lost_questions_audio_text.json'."]


@pytest.mark.parametrize(
    ("options", "cells"),
    [
        ([], {"reference": "A dog"}),
        (["--map=options=it's $x", "--map=key=from-1", "--language=de"], {"it's $x": "Hund|Katze|Eule", "answer": 1}),
    ],
)
def test_the_command_on_the_card_reads_a_table_as_it_was_read(table, tmp_path, monkeypatch, options, cells):
    table(*options, **cells)
    take_as_sound()
    command("release", "b")
    command("export", "b", "--release=1", "--to", tmp_path / "out")
    monkeypatch.chdir(tmp_path / "out")
    [line] = (line for line in (tmp_path / "out/README.md").read_text().splitlines() if "earmark import" in line)
    command(*shlex.split(line)[1:])
    original, copy = ((each.language, each.current.content) for each in Item.objects.order_by("pk"))
    assert copy == original


def test_fewer_options_are_those_that_a_baseline_offers_people(sound, exported):
    sound(4)
    add_study("s", 1, "--set=options=2", "--set=shuffle=no", "--seed=7")
    Annotator("a").finish()
    offered = {
        h.unit.item.source_id: [h.revision.content.option(o).text for o in h.order] for h in Assignment.objects.all()
    }
    assert {record["id"]: record["choices"] for record in exported("options=2&seed=7")} == offered


def test_an_input_is_withheld_where_the_item_survives_it(sound, admin, exported):
    sound([translated_record(0, pictured=True), earmark_record(1, options=[{"media": [f"{n}.wav"]} for n in "ab"])])
    [record] = exported("all=1&inputs=images")
    assert (record["turns"][0]["media"], record["options"][0]["media"]) == ([], ["images/0-0.png"])
    assert json.loads(admin.get(f"{EXPORT}?all=1&inputs=images")["X-Earmark-Left-Out"]) == {"unsuited-to-variant": 1}
    assert not any(name.endswith(".png") for name in bundle(admin, "all=1&inputs=audio"))


@pytest.mark.parametrize("target", ["parquet", "lmms-eval", "inspect"])
def test_what_a_target_cannot_express_is_named_before_anything_is_written(sound, tmp_path, target):
    sound([mmau_record(0), mmau_record(1, answer="no option")])
    export = ("export", "b", "--all", "--as", target, "--to", tmp_path / "out")
    with pytest.raises(CommandError, match="item-1: its key is not one of its options"):
        command(*export)
    assert not (tmp_path / "out").exists()
    assert command(*export, "--skip")["left_out"] == {"inexpressible": 1}


def test_balance_evens_the_keys_out_around_those_that_cannot_move(sound, exported):
    fixed = ["right", "wrong", "odd", "None of the above"]
    sound([mmau_record(n, **({"choices": fixed, "answer": "right"} if n < 3 else {})) for n in range(12)])
    records = exported("balance=1")
    assert Counter(record["choices"].index(record["answer"]) for record in records) == dict.fromkeys(range(4), 3)
    assert all(record["answer"].startswith("right") for record in records)
    assert [record["choices"] for record in records[:3]] == [fixed] * 3
    assert records == exported("balance=1") != exported("balance=1&seed=2")


def test_orders_differ_keep_their_key_and_map_back(sound, admin, exported):
    sound(2)
    records, rows = exported("as=earmark&orders=10"), manifest(admin, "as=earmark&orders=10")["rows"]
    assert [record["id"] for record in records[8:11]] == ["item-0#9", "item-0#10", "item-1#1"]
    assert len({tuple(texts(record)) for record in records}) == 20
    for record, row in zip(records, rows, strict=True):
        original = mmau_record(int(row["item"][-1]))
        assert texts(record) == [original["choices"][position] for position in row["options"]]
        assert texts(record)[record["answer"]] == original["answer"]


def test_translations_follow_their_options(sound, exported):
    sound([translated_record(0)])
    review_study()
    Speaker("a").review()
    german = dict(zip(ANIMAL["en"], ANIMAL["de"], strict=True))
    together, alone = exported("orders=2"), exported("orders=2&language=de")
    for record, translated in zip(together, alone, strict=True):
        assert record["translations"]["de"]["options"] == [german[text] for text in texts(record)] == texts(translated)
        assert texts(translated)[-1] == "Nichts davon"

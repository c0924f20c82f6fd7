"""Exports follow the selection and the tag `split`."""

import csv
import io
import json
from collections import Counter

import pyarrow.parquet as pq
import pytest
import yaml
from django.core.management import CommandError

from tests.site.helpers.driving import Annotator, add_study, command
from tests.site.helpers.exporting import EXPORT, take_as_sound
from tests.support.files import mmau_record, put_media, wav_bytes
from tests.support.languages import ANIMAL, translated_record

SPLITS = ["train", "test", "train", "dev-set", "test", "train"]
IDS = {"dev_set": ["item-3"], "test": ["item-1", "item-4"], "train": ["item-0", "item-2", "item-5"]}
PAGE = {"Accept": "text/html"}


@pytest.fixture
def divided(imported):
    imported([mmau_record(n, split=split) for n, split in enumerate(SPLITS)], seconds=0.05)
    take_as_sound()


@pytest.fixture
def export(tmp_path):
    def run(*flags):
        folder = tmp_path / f"out {len(list(tmp_path.iterdir()))}"
        return folder, command("export", "b", "--to", folder, *flags)

    return run


def rows_in(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".csv":
        return list(csv.DictReader(io.StringIO(path.read_text())))
    return json.loads(path.read_text()) if path.suffix == ".json" else [*map(json.loads, path.read_text().splitlines())]


def ids_by_file(folder, result):
    return {name: [row["id"] for row in rows_in(folder / name)] for name in result["files"]}


@pytest.mark.parametrize(("target", "suffix"), [("parquet", "parquet"), ("chat", "jsonl")])
def test_a_release_has_a_file_for_each_split_as_it_was_then(divided, export, target, suffix):
    command("release", "b")
    command("tag", "b", "split=train")
    folder, result = export("--release=1", f"--as={target}")
    assert ids_by_file(folder, result) == {f"data/{name}.{suffix}": ids for name, ids in IDS.items()}
    card = (folder / "README.md").read_text()
    [config] = yaml.safe_load(card.split("---")[1])["configs"]
    assert config["data_files"] == [{"split": name, "path": [f"data/{name}.{suffix}"]} for name in IDS]
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["splits"] == {"dev_set": 1, "test": 2, "train": 3}
    assert all(rows_in(folder / row["file"])[row["position"]]["id"] == row["id"] for row in manifest["rows"])
    only_test = export("--release=1", f"--as={target}", "--only=split=test")
    assert ids_by_file(*only_test) == {f"data/test.{suffix}": IDS["test"]}
    assert "item-0" not in (only_test[0] / "manifest.json").read_text()


def test_a_harness_is_given_the_test_split_unless_another_is_selected(divided, export):
    folder, result = export("--as=lmms-eval")
    assert (ids_by_file(folder, result), result["left_out"]) == ({"data/test.parquet": IDS["test"]}, {"other-split": 4})
    assert ids_by_file(*export("--as=inspect")) == {"samples.jsonl": IDS["test"]}
    assert ids_by_file(*export("--as=lmms-eval", "--only=split=train")) == {"data/train.parquet": IDS["train"]}


def test_a_file_that_is_one_test_set_and_items_without_a_split(imported, export):
    imported([mmau_record(n, split="test-mini") for n in range(3)])
    take_as_sound()
    assert export("--as=parquet")[1]["files"] == ["data/test.parquet"]
    command("tag", "b", "split=", "--only=task=music")
    command("tag", "b", "split=train", "--only=task=sound")
    assert export("--as=parquet")[1]["files"] == [
        f"data/{name}.parquet" for name in ("test_mini", "train", "unassigned")
    ]


def test_the_own_format_keeps_imported_splits_in_its_one_file(divided, export, tmp_path):
    assert (export()[0] / "bench.json").read_bytes() == (tmp_path / "b" / "bench.json").read_bytes()


def test_a_table_without_the_column_gets_a_file_for_each_split(export, tmp_path):
    lines = ["id,audio,question,A,B,answer", *(f"item-{n},{n}.wav,Which {n}?,dog,cat,dog" for n in range(4))]
    put_media(tmp_path / "b", [f"{n}.wav" for n in range(4)])
    (tmp_path / "b" / "t.csv").write_text("\n".join(lines) + "\n")
    command("import", tmp_path / "b" / "t.csv", "--name=b")
    command("split", "b", "train=0.75", "test=0.25")
    folder, result = export("--all")
    train, test = ((folder / f"t-{name}.csv").read_text().splitlines() for name in ("train", "test"))
    assert (len(result["files"]), len(test), train[0], sorted(train[1:] + test[1:])) == (2, 2, lines[0], lines[1:])


@pytest.mark.parametrize("target", ["native", "earmark", "parquet", "chat"])
def test_keys_are_withheld_for_one_split_only(divided, export, tmp_path, target):
    command("release", "b", "--note=The key of item-1 was mended")
    folder, result = export("--release=1", f"--as={target}", "--hidden-split=test")
    files = ids_by_file(folder, result)
    [hidden] = [name for name in files if "test" in name]
    assert sorted(ids for name, ids in files.items() if name != hidden) == [IDS["train"], IDS["dev_set"]]
    assert result["items"] == 6
    for name in files:
        has_keys = {
            row.get("answer") not in (None, "") or bool(row.get("answer_text")) for row in rows_in(folder / name)
        }
        assert has_keys == {name != hidden}
    for path in (path for path in folder.rglob("*") if path.is_file()):
        text = str(rows_in(path)) if path.suffix == ".parquet" else path.read_text(errors="replace")
        assert not any(word in text + str(path.relative_to(folder)) for word in ("item-1", "item-4", "clips/1.wav"))

    replies = tmp_path / "replies.json"
    numbers = {row["id"]: 1 if "Question 1" in str(row) else 4 for row in rows_in(folder / hidden)}
    replies.write_text(json.dumps([{"id": name, "output": f"right {n}"} for name, n in numbers.items()]))
    run = command("outputs", "b", replies, "--name=m")
    assert (run["accuracy"]["value"], run["outputs"], run["missing"]) == (1, 2, 0)


def test_an_export_of_one_split_says_nothing_of_another(divided, export, edit):
    edit({"key": "o1"}, 1)
    edit({"key": "o1"}, 2)
    add_study("s", 1)
    Annotator("a").finish("wrong")
    command("release", "b")
    assert "wrong 1" in (export("--release=1")[0] / "CHANGES.md").read_text()
    folder, _ = export("--release=1", "--only=split=train")
    assert "wrong 2" in (folder / "CHANGES.md").read_text()
    assert not any(word in path.read_text() for path in folder.glob("*.*") for word in ("item-1", "wrong 1"))


def test_an_open_item_may_not_share_a_clip_with_a_hidden_one(imported, export, tmp_path):
    imported([mmau_record(n, split=split, audio_id=f"{n % 2}.wav") for n, split in enumerate(["test", *["train"] * 2])])
    take_as_sound()
    with pytest.raises(CommandError, match="item-2: it has the same clip as item-0"):
        export("--hidden-split=test")
    with pytest.raises(CommandError, match=r"no split 'dev' to hide\. The splits are: test, train"):
        export("--hidden-split=dev")
    with pytest.raises(CommandError, match="not both"):
        export("--hidden-split=test", "--withhold-keys")
    folder, result = export("--hidden-split=test", "--skip")
    assert (result["left_out"], ids_by_file(folder, result)["bench-train.json"]) == (
        {"shared-with-hidden-split": 1},
        ["item-1"],
    )


def test_a_selection_narrows_an_export_and_never_lets_an_unvalidated_item_out(imported, export, admin):
    imported(6)
    assert export("--only=task=music")[1]["left_out"] == {"not-selected": 4, "not-reviewed": 2}
    with pytest.raises(CommandError, match="--all"):
        export("--status=not-reviewed")
    assert ids_by_file(*export("--status=not-reviewed", "--only=task=music", "--all")) == {
        "bench.json": ["item-1", "item-4"]
    }
    reply = admin.get(f"{EXPORT}?all=1&only=task=music&only=task=sound&id=item-0&id=item-2")
    assert json.loads(reply.content) == [mmau_record(0)]
    assert admin.get(f"{EXPORT}?all=1&id=item-9").status_code == 400


def test_chat_has_the_media_the_prompt_and_the_answer(divided, export):
    folder, _ = export("--as=chat", "--only=split=dev-set")
    [row] = rows_in(folder / "data/dev_set.jsonl")
    user, assistant = row["messages"]
    clip, text = user["content"]
    assert (user["role"], clip["type"], text["type"]) == ("user", "audio", "text")
    assert (folder / clip["path"]).read_bytes() == wav_bytes("./clips/3.wav", 0.05)
    assert text["text"].startswith("Question 3?\nA. right 3\nB. wrong 3")
    assert assistant == {"role": "assistant", "content": [{"type": "text", "text": "A"}]}


def test_chat_gives_one_language_all_or_one_drawn_for_each_item(imported, export):
    records = [translated_record(n, ANIMAL, ("de", "ja")) for n in range(240)]
    imported([record | {"turns": [record["turns"][0] | {"media": ["a.wav"]}]} for record in records])

    def languages(*flags):
        rows = rows_in(export("--as=chat", "--all", *flags)[0] / "data/test.jsonl")
        assert all(ANIMAL[row["language"]][0] in row["messages"][0]["content"][1]["text"] for row in rows)
        return [row["language"] for row in rows]

    assert languages("--language=de") == ["de"] * 240
    assert languages("--language=all") == ["en", "de", "ja"] * 240
    drawn = languages("--language=random")
    assert len(drawn) == 240
    assert all(58 < Counter(drawn)[code] < 102 for code in ("en", "de", "ja"))
    assert drawn == languages("--language=random", "--seed=1") != languages("--language=random", "--seed=2")


def test_a_language_has_a_file_name_of_its_own_and_is_never_an_empty_download(imported, admin):
    imported([translated_record(0, ANIMAL, ("de", "ja"))])
    names = [admin.get(f"{EXPORT}?all=1&language={code}")["Content-Disposition"] for code in ("", "de", "ja")]
    assert names == [f'attachment; filename="bench{part}.jsonl"' for part in ("", "-de", "-ja")]
    take_as_sound()
    refused = admin.get(f"{EXPORT}?language=de", headers=PAGE)
    assert refused.status_code == 400
    assert "would be empty, because every item is left out (Translation not reviewed: 1)" in refused.text


def test_all_languages_of_a_format_that_holds_one_come_in_earmarks_format(divided, admin):
    reply = admin.get(f"{EXPORT}?language=all&as=native", headers=PAGE)
    assert (reply.status_code, reply["Content-Disposition"]) == (200, 'attachment; filename="bench.earmark.jsonl"')


def test_an_export_with_keys_alone_is_not_called_a_hidden_split(divided, export):
    with pytest.raises(CommandError, match="no item of the split test"):
        export("--hidden-split=test", "--only=split=train")


@pytest.mark.parametrize("shape", ["a list", "by id", "among the items"])
def test_what_stands_around_the_open_items_gives_no_hidden_key_away(export, tmp_path, shape):
    asked = {"options": ["Dog", "Cat"], "answer": "Dog"}
    items = {f"q{n}": {"question": f"Who is {n}?", **asked, "split": SPLITS[n]} for n in range(2)}
    listed = [{"id": name, **each} for name, each in items.items()]
    around = {"a list": {"questions": listed}, "by id": {"questions": items}, "among the items": items}[shape]
    (tmp_path / "f.json").write_text(json.dumps({"solutions": {"q1": "It is the dog"}} | around))
    command("import", tmp_path / "f.json", "--name=b")
    if shape == "among the items":
        with pytest.raises(CommandError, match=r"beside its items.*--as earmark"):
            export("--all", "--hidden-split=test")
    else:
        folder, _ = export("--all", "--hidden-split=test")
        assert rows_in(folder / "f-train.json") == (listed[:1] if shape == "a list" else {"q0": items["q0"]})

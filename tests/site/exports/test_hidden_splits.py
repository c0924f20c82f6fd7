"""A hidden split holds nothing that tells the key, and replies to it can still be scored."""

import io
import json
import re
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest
from django.core.management import CommandError
from PIL import Image

from annotation.files.packed_rows import packed
from annotation.models import Benchmark, Bundle, Item, Run
from tests.site.helpers.driving import command
from tests.site.helpers.exporting import EXPORT, bundle, take_as_sound
from tests.support.files import earmark_record, mmau_record, put_media, write_benchmark
from tests.support.languages import translated_record
from tests.support.layouts import LAYOUTS, Question, as_array, as_csv, as_lines, as_parquet, mugen
from tests.support.media import CHANGED_CLIPS, EXACT_CLIPS, SECRET, clip, image, pictures_of, samples_of, tones

TELL = SECRET.decode()
HIDDEN = "all=1&withhold_keys=1"
QUESTIONS = [Question(f"Question {n}?", [f"{word} {n}" for word in ("dog", "cat", "owl")], n % 3) for n in range(3)]


def tagged(name):
    return clip("wav", "pcm_s16le", samples=tones(0.02, level=0.1 + sum(name.encode()) % 80 / 100))


def telling(value, name=""):
    """The value with the secret in every id, path, embedded file, tag and unknown field."""
    if isinstance(value, dict) and "bytes" in value:
        return {"bytes": tagged(str(value["bytes"])), "path": f"{TELL}.wav", "note": TELL}
    if isinstance(value, dict):
        extra = {} if name == "options" else {"explanation": TELL}
        return {key: telling(each, key) for key, each in value.items()} | extra
    if isinstance(value, list):
        return [telling(each) for each in value]
    if name == "other_attributes":
        return json.dumps(telling(json.loads(value)))
    if isinstance(value, str):
        return value.replace("item-", f"{TELL}-").replace("clips/", f"{TELL}/{TELL}-").replace("animals", TELL)
    return value


def import_telling(folder, name):
    layout = LAYOUTS[name]
    (folder / TELL).mkdir(parents=True)
    for number in range(len(QUESTIONS)):
        (folder / TELL / f"{TELL}-{number}.wav").write_bytes(tagged(str(number)))
    records = [telling(layout.record(number, question)) for number, question in enumerate(QUESTIONS)]
    (folder / layout.file).write_bytes(layout.encode(records))
    command("import", folder, "--name=b")
    take_as_sound()


def readable(name, data):
    if not name.endswith(".parquet"):
        return data
    table = pq.read_table(io.BytesIO(data))
    return repr([table.to_pylist(), table.schema.metadata]).encode()


def rows_of(files):
    return json.loads(files["manifest.json"])["rows"]


def score(tmp_path, rows, *options, name="m"):
    (tmp_path / "replies.jsonl").write_bytes(as_lines(rows))
    return command("outputs", "b", tmp_path / "replies.jsonl", f"--name={name}", *options)


def right_letter(record, start="right"):
    return "ABCD"[[choice.startswith(start) for choice in record["choices"]].index(True)]


@pytest.mark.parametrize("name", LAYOUTS)
def test_nothing_of_the_source_but_the_question_goes_out_in_any_format(admin, tmp_path, name):
    import_telling(tmp_path / "b", name)
    command("release", "b", f"--note=The key is {TELL}")
    ids = set()
    for target in ("native", "earmark", "parquet", "lmms-eval", "inspect"):
        files = bundle(admin, f"release=1&withhold_keys=1&as={target}")
        assert [path for path, data in files.items() if SECRET in path.encode() + readable(path, data)] == []
        ids.add(tuple(row["id"] for row in rows_of(files)))
    assert [len(each) for each in ids] == [3]


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_own_format_reads_back_as_the_same_questions_with_no_keys(tmp_path, name):
    def asked(benchmark):
        contents = [item.current.content for item in Item.objects.filter(benchmark__name=benchmark)]
        parts = (sorted((part.text, [bool(m.asset) for m in part.media]) for part in each.parts) for each in contents)
        return sorted(parts), {each.has_key for each in contents}

    import_telling(tmp_path / "b", name)
    command("export", "b", "--withhold-keys", "--to", tmp_path / "out")
    command("import", tmp_path / "out", "--name=copy")
    assert asked("copy") == (asked("b")[0], {False})


@pytest.mark.parametrize("name", ["mmau", "csv", "mugen"])
def test_a_hidden_split_of_no_items_is_empty(admin, tmp_path, name):
    import_telling(tmp_path / "b", name)
    Item.objects.update(is_dropped=True)
    assert rows_of(bundle(admin, HIDDEN)) == []


def test_each_language_and_order_has_a_row_that_joins_and_ids_differ_by_language(imported, exported, admin, tmp_path):
    imported([translated_record(n, languages=["de"]) for n in range(2)])
    ids = [row["id"] for row in rows_of(bundle(admin, f"{HIDDEN}&as=parquet&language=all&orders=2"))]
    assert [name[17:] for name in ids] == ["#1", "#2", "@de#1", "@de#2"] * 2
    assert score(tmp_path, [{"id": name, "response": "A"} for name in ids], name="all")["unjoined"] == 0
    exported(HIDDEN)
    german = exported(f"{HIDDEN}&language=de")
    exported(f"{HIDDEN}&language=en")
    score(tmp_path, [{"id": record["id"], "response": "A"} for record in german])
    assert set(Run.objects.get(name="m").outputs.values_list("language", flat=True)) == {"de"}


def test_the_files_are_the_same_whatever_the_keys_tags_groups_and_order_of_rows(imported, admin):
    def split(name, records):
        imported(records, name)
        Benchmark.objects.update(secret="same")
        return admin.get(f"/api/v1/benchmarks/{name}/export/?{HIDDEN}").getvalue()

    one = split("b", [earmark_record(n, answer=0, group="dog", tags={"heard": "dog"}) for n in range(8)])
    other = split("c", [earmark_record(n, answer=n % 2, group=str(n)) for n in reversed(range(8))])
    assert (one, len(one.splitlines())) == (other, 8)


def test_ids_and_file_names_cannot_be_worked_out_without_the_benchmarks_secret(imported, admin):
    def names():
        return set(re.findall(r"[0-9a-f]{16,}", admin.get(f"{EXPORT}?{HIDDEN}").getvalue().decode()))

    imported(3)
    before = names()
    Benchmark.objects.update(secret="another")
    assert (len(before), before & names()) == (6, set())


def test_folders_and_what_stands_around_the_records_stay_out(admin, tmp_path):
    for task in ("dog", "cat"):
        (tmp_path / "b" / task).mkdir(parents=True)
        (tmp_path / "b" / task / "test.parquet").write_bytes(as_parquet([mugen(len(task), QUESTIONS[0])]))
    command("import", tmp_path / "b", "--name=b")
    files = bundle(admin, HIDDEN)
    assert sorted(files) == ["README.md", "manifest.json", "test.parquet"]
    assert not re.search(rb"\b(dog|cat)\b", b" ".join(readable(*each) for each in files.items()))
    kept = pq.read_table(io.BytesIO(bundle(admin, f"{HIDDEN}&keep=task")["test.parquet"]))
    assert sorted(kept["task"].to_pylist()) == ["cat", "dog"]
    assert json.loads(kept.schema.metadata[b"huggingface"])["info"]["features"]["audio1"] == {"_type": "Audio"}


@pytest.mark.parametrize("name", ["f.json", "f.csv"])
def test_a_wrapper_or_a_title_stays_out(admin, tmp_path, name):
    put_media(tmp_path / "b", ["clips/0.wav", "clips/1.wav"])
    records = [LAYOUTS["csv"].record(n, QUESTIONS[n]) for n in range(2)]
    wrapped = json.dumps({"keys": TELL, "data": records}).encode()
    (tmp_path / "b" / name).write_bytes(wrapped if name == "f.json" else SECRET + b"\r\n" + as_csv(records))
    command("import", tmp_path / "b", "--name=b")
    assert SECRET not in bundle(admin, HIDDEN)[name]


def test_a_table_keeps_its_authors_own_text_though_it_looks_like_a_formula(admin, tmp_path):
    put_media(tmp_path / "b", ["clips/0.wav"])
    (tmp_path / "b/f.csv").write_bytes(as_csv([LAYOUTS["csv"].record(0, Question("How loud?", ["-3 dB", "=x"], 0))]))
    command("import", tmp_path / "b", "--name=b")
    assert re.search(",-3 dB,=x,|,=x,-3 dB,", bundle(admin, HIDDEN)["f.csv"].decode())


def test_a_table_whose_clips_are_its_ids_gets_a_column_of_ids(admin, tmp_path):
    put_media(tmp_path / "b", ["clips/0.wav"])
    (tmp_path / "b/f.json").write_bytes(as_array([LAYOUTS["json"].record(0, QUESTIONS[0])]))
    command("import", tmp_path / "b", "--name=b", "--map=id=file", "--map=media=file")
    files = bundle(admin, HIDDEN)
    [record] = json.loads(files["f.json"])
    assert (record["id"], record["file"] in files) == (rows_of(files)[0]["id"], True)


def test_the_columns_that_the_owner_names_are_kept_and_a_key_never_is(imported, admin, exported, tmp_path):
    imported([mmau_record(0, year=2020, thinking="So", task="sound")])
    [record] = exported(f"{HIDDEN}&keep=task&keep=year&keep=id")
    assert list(record) == ["id", "audio_id", "question", "choices", "answer", "source_id", "task", "year"]
    assert [record[name] for name in ("answer", "source_id", "task", "year")] == ["", "item-0", "sound", 2020]
    assert exported(f"{HIDDEN}&keep=task&as=earmark")[0]["tags"] == {"task": "sound"}
    for target in ("parquet", "lmms-eval"):
        table = pq.read_table(io.BytesIO(bundle(admin, f"{HIDDEN}&keep=task&as={target}")["data/test.parquet"]))
        assert table["tags"].to_pylist() == [{"task": "sound"}]
    sample = json.loads(bundle(admin, f"{HIDDEN}&keep=task&as=inspect")["samples.jsonl"])
    assert sample["metadata"]["tags"] == {"task": "sound"}
    assert 'name="keep" value="task"' in admin.get("/benchmarks/b/export/").text
    export = ("export", "b", "--all", "--to", tmp_path / "out")
    for column in ("answer", "tusk"):
        with pytest.raises(CommandError, match="Choose from: task, year, thinking, id"):
            command(*export, "--withhold-keys", "--keep=task", f"--keep={column}")
    with pytest.raises(CommandError, match="Withhold the keys too"):
        command(*export, "--keep=task")


def test_media_has_the_same_samples_and_no_tags(admin, tmp_path):
    clips = ["chunks.wav", "cover.flac", "cover.mp3", "vorbis.ogg", "itunes.m4a", "16.aiff", "subtitles.mp4"]
    originals = {name: EXACT_CLIPS[name]() for name in clips}
    originals |= {name: CHANGED_CLIPS[name][0]() for name in ("float64.wav", "2-khz.wav", "nine.wav")}
    originals |= {"p.png": image("PNG"), "p.jpg": image("JPEG"), "lossy.mp4": CHANGED_CLIPS["mpeg4.mp4"][0]()}
    (folder := tmp_path / "b").mkdir()
    for name, data in originals.items():
        (folder / name).write_bytes(data)
    records = [earmark_record(name, turns=[{"text": name, "media": [name]}]) for name in originals]
    (folder / "f.jsonl").write_bytes(as_lines(records))
    command("import", folder, "--name=b")
    assert "cannot be saved again without loss" in admin.get(f"{EXPORT}?{HIDDEN}").json()["detail"]
    files = bundle(admin, f"{HIDDEN}&skip=1")
    turns = [json.loads(line)["turns"][0] for line in files["f.earmark.jsonl"].splitlines()]
    assert {turn["text"] for turn in turns} == originals.keys() - {"lossy.mp4"}
    for turn in turns:
        original, data = originals[turn["text"]], files[turn["media"][0]]
        assert (SECRET in original, SECRET in data) == (True, False)
        if turn["text"].endswith("mp4"):
            assert pictures_of(data) == pictures_of(original)
        if turn["text"].startswith("p."):
            assert Image.open(io.BytesIO(data)).tobytes() == Image.open(io.BytesIO(original)).tobytes()
        else:
            assert np.array_equal(samples_of(data), samples_of(original))


@pytest.mark.parametrize(
    "reply_to",
    [
        lambda record, letter: record | {"model_output": record["choices"]["ABCD".index(letter)]},
        lambda record, letter: {"id": record["id"], "response": letter},
        lambda record, letter: {"ref": record["id"], "response": letter},
        lambda record, letter: {"id": record["id"], "instruction": "", "answer": "", "response": f"({letter})"},
        lambda record, letter: {"doc_id": 0, "doc": record, "target": "", "filtered_resps": [letter]},
    ],
    ids=["mmau", "table", "another column", "mugen", "lmms-eval"],
)
def test_replies_under_neutral_ids_find_their_split_and_its_order_of_options(imported, exported, tmp_path, reply_to):
    imported(8)
    records = exported(f"{HIDDEN}&balance=1")
    exported(HIDDEN)
    exported(f"{HIDDEN}&balance=1&seed=2")
    result = score(tmp_path, [reply_to(each, right_letter(each)) for each in reversed(records)], "--scorer=tolerant")
    assert (result["correct"], result["outputs"], result["missing"]) == (8, 8, 0)
    assert not {record["id"] for record in records} & set(Item.objects.values_list("source_id", flat=True))


def test_later_replies_are_added_to_the_runs_own_split(imported, exported, tmp_path):
    imported(4)
    replies = [{"id": record["id"], "response": "A"} for record in exported(HIDDEN)]
    score(tmp_path, replies[:2])
    exported(f"{HIDDEN}&as=earmark")
    assert score(tmp_path, replies[2:])["outputs"] == 4


def test_replies_with_no_ids_must_say_whose_order_they_are_in(imported, exported, tmp_path):
    imported([mmau_record(n, answer=f"{'right' if n % 2 else 'wrong'} {n}") for n in range(12)])
    records = exported(HIDDEN)
    key, options = Bundle.objects.get().key, ["--scorer=tolerant"]
    starts = [("wrong", "right")[int(record["question"][9:-1]) % 2] for record in records]
    replies = [{"response": right_letter(record, start)} for record, start in zip(records, starts, strict=True)]
    with pytest.raises(CommandError, match=f"such as {key}"):
        score(tmp_path, replies, *options)
    assert score(tmp_path, replies, f"--bundle={key}", *options)["correct"] == 12
    by_clip = [reply | {"audio": record["audio_id"]} for reply, record in zip(replies, records, strict=True)]
    assert score(tmp_path, by_clip[::-1], f"--bundle={key}", *options, name="clips")["correct"] == 12
    in_order = [{"response": "BA"[n % 2]} for n in range(12)]
    assert score(tmp_path, in_order, "--bundle=none", *options, name="source")["correct"] == 12
    results = {str(row): reply for row, reply in enumerate(replies)}
    (tmp_path / "x.json").write_bytes(as_array({"task_name": "test_audio_text", "results": results}))
    assert command("outputs", "b", tmp_path / "x.json", "--name=x", f"--bundle={key}", *options)["correct"] == 12


def test_a_hidden_split_of_the_first_release_still_joins_under_the_items_own_ids(imported, tmp_path):
    imported(2)
    variant = {"withhold_keys": True, "inputs": "both", "options": None, "balance": True, "orders": 1, "seed": 1}
    rows = packed((item.pk, item.revision_id, None, "en", ["o1", "o0", "o2", "o3"]) for item in Item.objects.all())
    stored = {"choices": {"variant": variant}, "rows": rows, "item_count": 2, "left_out": []}
    Bundle.objects.create(benchmark=Benchmark.objects.get(), key="0" * 12, **stored)
    replies = [{"id": f"item-{n}", "response": "B"} for n in range(2)]
    assert score(tmp_path, replies, f"--bundle={'0' * 12}", "--scorer=tolerant")["correct"] == 2
    assert Run.objects.get().bundle_id


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("withhold-keys=1", "'withhold-keys' is not a parameter"),
        ("withold_keys=1", "withhold_keys"),
        ("withhold_keys", "withhold_keys=1"),
    ],
)
def test_a_mistyped_request_for_a_hidden_split_does_not_get_the_keys(imported, admin, query, message):
    imported()
    reply = admin.get(f"{EXPORT}?all=1&{query}")
    assert reply.status_code == 400
    assert message in reply.json()["detail"]


@pytest.mark.parametrize("stored", [{}, {"options": ["right", "wrong"], "distractors": []}], ids=["0.2.0", "0.1.0"])
def test_a_table_that_keeps_the_right_option_in_its_own_column_is_hidden_only_in_another_format(tmp_path, stored):
    rows = [{"id": n, "question": f"Question {n}?", "right": "Dog", "wrong": "Cat"} for n in range(4)]
    (tmp_path / "items.jsonl").write_bytes(as_lines(rows))
    command("import", tmp_path / "items.jsonl", "--name=b", "--map=options=right,wrong", "--map=answer=right")
    [source] = Benchmark.objects.get().sources
    source["layout"]["settings"]["columns"] |= stored
    Benchmark.objects.update(sources=[source])
    hidden = ("export", "b", "--all", "--withhold-keys", "--to", tmp_path / "out")
    with pytest.raises(CommandError, match=r"column 'right' always holds the right option.*--as earmark"):
        command(*hidden)
    [name] = command(*hidden, "--as=earmark", "--balance")["files"]
    records = map(json.loads, (tmp_path / "out" / name).read_text().splitlines())
    assert sorted(record["options"][0]["text"] for record in records) == ["Cat", "Cat", "Dog", "Dog"]


def test_the_remedy_for_a_file_that_keeps_its_tags_is_not_another_format(tmp_path):
    (tmp_path / "broken.wav").write_bytes(b"RIFF" + SECRET)
    (tmp_path / "items.jsonl").write_bytes(as_lines([{"audio": "broken.wav", "question": "Who?", "answer": "A dog"}]))
    command("import", tmp_path / "items.jsonl", "--name=b")
    with pytest.raises(CommandError, match="Replace those files"):
        command("export", "b", "--all", "--withhold-keys", "--to", tmp_path / "out")


def key_positions(records):
    return Counter(map(right_letter, records))


def test_keys_that_the_source_has_in_one_position_cannot_be_read_off_a_hidden_split(imported, exported):
    imported(80)
    Benchmark.objects.update(secret="fixed")
    assert len(key_positions(exported("all=1"))) == 1
    assert sorted(spread := key_positions(exported(HIDDEN))) == list("ABCD")
    assert max(spread.values()) < 32


@pytest.mark.parametrize("other", ["", "&balance=1&seed=2", "&balance=1"])
def test_comparing_a_balanced_hidden_split_with_another_does_not_show_the_keys(imported, exported, other):
    imported(120)
    Benchmark.objects.update(secret="fixed")
    balanced = {each["question"]: each for each in exported(f"{HIDDEN}&balance=1")}
    assert set(key_positions(balanced.values()).values()) == {30}
    Item.objects.filter(source_id="item-0").update(is_dropped=True)
    pairs = [(each["choices"], balanced[each["question"]]["choices"]) for each in exported(HIDDEN + other)]
    moved = [[a for a, b in zip(*pair, strict=True) if a != b] for pair in pairs]
    swaps = [each for each in moved if len(each) == 2]
    assert len(swaps) < 50
    assert sum(right_letter({"choices": a}) == right_letter({"choices": b}) for a, b in pairs) < 50
    assert sum(any(text.startswith("right") for text in each) for each in swaps) < 0.8 * len(swaps)


def test_a_hidden_split_with_other_options_is_refused_unless_the_last_one_was_not_published(imported, admin):
    imported(4)
    assert admin.get(f"{EXPORT}?{HIDDEN}&options=2").status_code == 200
    assert admin.get(f"{EXPORT}?{HIDDEN}&options=2&as=earmark&balance=1").status_code == 200
    for other in ("", "&options=3", "&options=2&seed=2"):
        refused = admin.get(f"{EXPORT}?{HIDDEN}{other}")
        assert refused.status_code == 400
        assert "replace_hidden" in refused.json()["detail"]
    assert admin.get(f"{EXPORT}?{HIDDEN}&replace_hidden=1").status_code == 200
    assert admin.get(f"{EXPORT}?{HIDDEN}&as=earmark").status_code == 200
    assert admin.get(f"{EXPORT}?{HIDDEN}&options=2").status_code == 400


def test_a_hidden_split_is_refused_if_options_that_cannot_move_tell_the_keys(imported, tmp_path):
    def records(key):
        choices = ["Duży pies", "Mały kot", "Stara sowa"]
        return [mmau_record(n, question=f"Co słychać {n}?", choices=choices, answer=choices[key(n)]) for n in range(30)]

    imported(records(lambda n: 0))
    with pytest.raises(CommandError, match=r"30 of the 30 .* option A"):
        command("export", "b", "--all", "--withhold-keys", "--to", tmp_path / "hidden")
    imported(records(lambda n: n % 3), "c")
    assert command("export", "c", "--all", "--withhold-keys", "--to", tmp_path / "hidden")["items"] == 30


def test_a_yes_or_no_table_is_hidden_in_its_own_format(tmp_path):
    rows = [{"id": f"q{n}", "question": f"Is it {n}?", "answer": "yes" if n % 3 else "no"} for n in range(20)]
    (tmp_path / "items.jsonl").write_bytes(as_lines(rows))
    command("import", tmp_path / "items.jsonl", "--name=b")
    command("export", "b", "--all", "--withhold-keys", "--to", tmp_path / "out")
    records = [*map(json.loads, (tmp_path / "out" / "items.jsonl").read_text().splitlines())]
    assert {(tuple(record), record["answer"]) for record in records} == {(("id", "question", "answer"), "")}
    for name, (yes, no) in {"words": ("Yes", "No"), "letters": "AB"}.items():
        replies = [{"id": each["id"], "response": yes if int(each["question"][6:-1]) % 3 else no} for each in records]
        assert score(tmp_path, replies, name=name)["correct"] == 20


def test_the_ids_can_be_kept_whatever_each_source_calls_them(tmp_path):
    for column in ("id", "uid"):
        row = {column: f"by-{column}", "question": f"Is it {column}?", "options": ["Dog", "Cat"], "answer": "Dog"}
        (tmp_path / f"{column}.jsonl").write_bytes(as_lines([row]))
        command("import", tmp_path / f"{column}.jsonl", "--name=b", "--add")
    [name] = command("export", "b", "--all", "--withhold-keys", "--keep=id", "--to", tmp_path / "out")["files"]
    records = map(json.loads, (tmp_path / "out" / name).read_text().splitlines())
    assert {record.get("tags", {}).get("source_id") for record in records} == {"by-id", "by-uid"}


def test_replies_to_a_hidden_split_are_not_scored_against_questions_reworded_since(imported, exported, tmp_path):
    imported(4)
    replies = [{"id": record["id"], "response": right_letter(record)} for record in exported(HIDDEN)]
    records = [mmau_record(n, question=f"Which is not {n}?", answer=f"wrong {n}") for n in range(4)]
    command("import", write_benchmark(tmp_path / "next", records), "--name=b", "--confirm=b")
    later = [{"id": record["id"], "response": right_letter(record, "wrong")} for record in exported(HIDDEN)]
    for name, each in {"earlier": replies, "later": later}.items():
        assert score(tmp_path, each, "--scorer=tolerant", name=name)["correct"] == 4


def test_of_two_hidden_splits_that_ask_alike_the_one_with_the_later_keys_scores(imported, exported, admin, tmp_path):
    imported(4)
    replies = [{"id": record["id"], "response": right_letter(record, "wrong")} for record in exported(HIDDEN)]
    records = [mmau_record(n, answer=f"wrong {n}") for n in range(4)]
    command("import", write_benchmark(tmp_path / "next", records), "--name=b", "--confirm=b")
    bundle(admin, f"{HIDDEN}&as=chat")
    assert score(tmp_path, replies, "--scorer=tolerant")["correct"] == 4

"""Every layout through the commands and the endpoint."""

import io
import json
import os
import random
import tracemalloc
import zipfile
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.domain.errors import Refusal
from annotation.domain.item import Option
from annotation.models import Asset, Benchmark, Item, Revision
from annotation.services.accounts.access import COMMAND
from annotation.services.exports import exporting
from annotation.services.imports import importing
from annotation.services.items import editing
from tests.site.helpers.driving import command
from tests.support import layouts
from tests.support.files import png_bytes, put_media, wav_bytes, zip_of
from tests.support.layouts import LAYOUTS, QUESTIONS


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def put_layout(folder, name):
    put_media(folder, [f"clips/{number}.wav" for number in range(len(QUESTIONS))])
    return put(folder / LAYOUTS[name].file, LAYOUTS[name].write(QUESTIONS))


def put_directions(folder, questions=QUESTIONS):
    for direction in ("audio_text", "vision_text"):
        put(folder / f"01_perception/zoo/zoo_questions_{direction}.json", LAYOUTS["xmodbench tree"].write(questions))
    return folder


def post_edit(admin, item, fields):
    assert (
        admin.post(f"/items/{item.pk}/edit/", {"base": item.current.number, "reason": "x", **fields}).status_code == 302
    )


def test_xmodbench_imports_1356_items_and_exports_equal_file_for_file(reference, tmp_path):
    tasks = reference / "xmodbench" / "tasks"
    files = {path.relative_to(tasks).as_posix(): path.read_bytes() for path in tasks.rglob("*.json")}
    parts = [p for data in files.values() for r in json.loads(data) for p in (r["conditions"], *r["options"].values())]
    media = {
        part["input"].removeprefix("/srv/author/"): part["modality"] for part in parts if part["modality"] != "Text"
    }
    for path, modality in media.items():
        put(tmp_path / "media" / path, png_bytes(path) if modality == "Image" else wav_bytes(path, 0.05))
    result = command("import", tasks, "--name=x", "--media", tmp_path / "media")
    assert (result["format"], result["items"], Benchmark.objects.get().scorer) == ("xmodbench", 1356, "letter")
    assert not {"missing-media", "broken-media", "key-not-in-options"} & result["findings"].keys()
    assert (
        Item.objects.values("group_number").distinct().count(),
        Item.objects.values("direction").distinct().count(),
    ) == (226, 6)
    assert [item.group.split("/")[0] for item in Item.objects.exclude(misalignment="")] == ["panaroma"] * 48
    assert command("export", "x", "--all", "--to", tmp_path / "out")["files"] == sorted(files)
    assert {name: (tmp_path / "out" / name).read_bytes() for name in files} == files
    assert all((tmp_path / "out" / path).is_file() for path in media)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_comes_back_as_it_came(name, tmp_path, admin):
    path = put_layout(tmp_path / "in", name)
    result = command("import", path, "--name=b")
    assert (result["format"], result["items"]) == (LAYOUTS[name].format, 3)
    assert not {"missing-media", "broken-media", "key-not-in-options"} & result["findings"].keys()
    [file] = command("export", "b", "--all", "--to", tmp_path / "out")["files"]
    written = tmp_path / "out" / file
    if path.suffix == ".parquet":
        assert pq.read_table(written).equals(pq.read_table(path), check_metadata=True)
        assert list((tmp_path / "out").iterdir()) == [written]
    else:
        assert written.read_bytes() == (LAYOUTS["csv"].write(QUESTIONS) if name == "xlsx" else path.read_bytes())
    assert admin.get("/api/v1/benchmarks/b/export/?all=1").getvalue() == written.read_bytes()
    again = command("import", written, "--name=b", "--even-if-exported")
    assert (again["added"], again["changed"], again["removed"], Revision.objects.count()) == (0, 0, 0, 3)
    [converted] = command("export", "b", "--all", "--as=earmark", "--to", tmp_path / "own")["files"]
    assert "missing-media" not in command("import", tmp_path / "own" / converted, "--name=own")["findings"]


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_damaged_file_gives_a_message_and_changes_nothing(name, tmp_path):
    path = put_layout(tmp_path, name)
    command("import", path, "--name=b")
    whole, chance = path.read_bytes(), random.Random(name)

    def stored():
        return [list(model.objects.values()) for model in (Benchmark, Item, Revision, Asset)]

    before = stored()
    for at in chance.sample(range(8, len(whole) - 30), 10):
        # A cut can leave sound text, so text gets a NUL too.
        path.write_bytes(whole[:at] if path.suffix in (".parquet", ".xlsx") else whole[:at] + b"\0" + whole[at:])
        for benchmark in ("b", "new"):
            with pytest.raises(CommandError, match=path.name):
                command("import", path, "--name", benchmark)
    assert stored() == before


def test_an_export_that_leaves_an_item_out_keeps_the_rows_aligned(tmp_path, admin):
    command("import", put_directions(tmp_path / "in"), "--name=b")
    target = Item.objects.get(source_id="zoo/vision-text/1")
    admin.post(f"/items/{target.pk}/decide/", {"base": 1, "ruling": "drop", "reason": "Blurred"})
    reply = admin.get("/api/v1/benchmarks/b/export/?all=1")
    assert json.loads(reply["X-Earmark-Left-Out"]) == {"dropped": 1, "held-back": 1}
    archive = zipfile.ZipFile(io.BytesIO(reply.getvalue()))
    asked = [[record["question"] for record in json.loads(archive.read(name))] for name in archive.namelist()]
    assert asked == [["Question 0?", "Question 2?"]] * 2


def test_directions_that_do_not_line_up_say_so_until_a_new_version_mends_them(tmp_path):
    file = put_directions(tmp_path) / "01_perception/zoo/zoo_questions_audio_text.json"
    for questions, count, words in (
        (QUESTIONS[:2], 5, "differ in length (audio-text: 2, vision-text: 3)"),
        ([*QUESTIONS[:2], replace(QUESTIONS[2], key=0)], 2, "different keys (audio-text: A, vision-text: C)"),
        (QUESTIONS, 0, ""),
    ):
        file.write_bytes(LAYOUTS["xmodbench tree"].write(questions))
        command("import", tmp_path, "--name=b")
        assert [words in item.misalignment for item in Item.objects.exclude(misalignment="")] == [True] * count
    assert Item.objects.values("group_number").distinct().count() == 3
    file.write_bytes(b"")
    with pytest.raises(CommandError, match=r"audio_text.json: it is empty"):
        command("import", tmp_path, "--name=b")


def test_the_hubs_files_are_a_new_version_of_the_same_items(tmp_path):
    command("import", put_directions(tmp_path / "tree"), "--name=b")
    before = list(Item.objects.order_by("position").values_list("pk", "group_number", "revision__question_hash"))
    for direction in ("audio_text", "vision_text"):
        put(tmp_path / f"hub/data/{direction}.jsonl", LAYOUTS["xmodbench hub"].write(QUESTIONS))
    result = command("import", tmp_path / "hub", "--name=b")
    assert (result["added"], result["removed"]) == (0, 0)
    assert (
        list(Item.objects.order_by("position").values_list("pk", "group_number", "revision__question_hash")) == before
    )


def test_mugens_tasks_are_one_benchmark_and_a_replaced_clip_is_embedded(tmp_path, admin):
    for task in ("Pitch", "Tempo"):
        put(tmp_path / "in" / task / "data" / LAYOUTS["mugen"].file, LAYOUTS["mugen"].write(QUESTIONS))
    put(tmp_path / "in/__MACOSX/Pitch/x.parquet", b"junk")
    assert command("import", put(tmp_path / "mugen.zip", zip_of(tmp_path / "in")), "--name=b")["items"] == 6
    item = Item.objects.get(source_id="Tempo/3")
    assert item.current.content.tags["task"] == "Tempo"
    post_edit(admin, item, {"remove-o0": "on", "file-2": SimpleUploadedFile("new.wav", wav_bytes("new"))})
    files = command("export", "b", "--all", "--to", tmp_path / "out")["files"]
    row = pq.read_table(tmp_path / "out" / files[1]).to_pylist()[2]
    assert (row["audio1"]["bytes"], row["audio2"], row["audio3"]) == (wav_bytes("new"), layouts.clip("2 2"), None)
    assert row["answer"] == "(B)"


def test_shards_are_one_table_and_none_may_be_missing(tmp_path):
    for part in range(2):
        records = [layouts.mmau_struct(part * 3 + n, question) for n, question in enumerate(QUESTIONS)]
        put(tmp_path / f"data/test-0000{part}-of-00002.parquet", layouts.as_parquet(records))
        if not part:
            with pytest.raises(CommandError, match="1 of the 2 parts"):
                command("import", tmp_path, "--name=b")
    assert command("import", tmp_path, "--name=b")["items"] == 6


def test_an_edit_that_the_format_cannot_hold_is_refused_in_a_sentence(tmp_path):
    command("import", put_layout(tmp_path, "csv"), "--name=b")
    item = Item.objects.first()
    four = replace(item.current.content, options=(*item.current.content.options, Option("x", "fourth")))
    editing.require_possible(item, four)
    with pytest.raises(Refusal, match=r"Table format.* cannot hold that edit: the file has columns for 4 options"):
        editing.require_possible(item, replace(four, options=(*four.options, Option("y", "fifth"))))


def test_embedded_media_is_streamed_in_and_out(tmp_path):
    rows = [layouts.mmau_struct(n, QUESTIONS[0]) | {"context": {"bytes": os.urandom(2**20)}} for n in range(64)]
    path = put(tmp_path / "big.parquet", layouts.as_parquet(rows, write_batch_size=1))
    del rows
    tracemalloc.start()
    try:
        importing.import_path(COMMAND, importing.ImportChoices("b"), path)
        exporting.export_to(COMMAND, "b", exporting.ExportChoices(everything=True), tmp_path / "out")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 32 * 2**20 < (tmp_path / "out/big.parquet").stat().st_size

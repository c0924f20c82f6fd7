import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from tests.site.helpers.driving import Annotator, command, question
from tests.support.files import earmark_record, mmau_record, put_media, wav_bytes, write_benchmark


def test_only_validated_items_are_exported_and_the_rest_are_counted_by_reason(study, decide, admin, tmp_path):
    study([*map(mmau_record, range(4)), mmau_record(4, answer="nowhere")], 1)
    ann = Annotator("a")
    while (seat := ann.next())["seat"]:
        word = {"Question 0?": "right", "Question 3?": None}.get(question(seat), "wrong")
        ann.answer(word, seat, outcome="answered" if word else "skipped")
    decide("drop", 2)
    left_out = {"disputed": 1, "dropped": 1, "not-reviewed": 1, "blocked": 1}
    out = tmp_path / "out"
    assert command("export", "b", "--to", out) == {"files": ["bench.json"], "items": 1, "left_out": left_out}
    assert json.loads((out / "bench.json").read_text()) == [mmau_record(0)]
    assert [path.name for path in (out / "clips").iterdir()] == ["0.wav"]
    reply = admin.get("/api/v1/benchmarks/b/export/?as=native", headers={"Accept": "application/octet-stream"})
    assert (reply.content, json.loads(reply["X-Earmark-Left-Out"])) == ((out / "bench.json").read_bytes(), left_out)


@pytest.mark.parametrize(("record", "empty"), [(mmau_record(0), "[]\n"), (earmark_record(0), "")])
def test_with_nothing_validated_the_data_file_is_empty(imported, tmp_path, record, empty):
    imported([record])
    result = command("export", "b", "--to", tmp_path / "out")
    assert (result["items"], result["left_out"]) == (0, {"not-reviewed": 1})
    assert (tmp_path / "out" / result["files"][0]).read_text() == empty


def test_the_zip_holds_original_bytes_at_paths_that_resolve(imported, admin, edit):
    imported(2)
    edit({"file-0": SimpleUploadedFile("new.wav", wav_bytes("new"))}, 1)
    archive = zipfile.ZipFile(io.BytesIO(admin.get("/api/v1/benchmarks/b/export/?all=1&media=1").getvalue()))
    clips = [archive.read(record["audio_id"].removeprefix("./")) for record in json.loads(archive.read("bench.json"))]
    assert clips == [wav_bytes("./clips/0.wav"), wav_bytes("new")]


@pytest.mark.parametrize("written", ["/home/someone/data/clips/0.wav", "C:\\data\\clips\\0.wav", "../clips/0.wav"])
def test_a_foreign_path_stays_as_written_unless_asked(tmp_path, exported, written):
    put_media(tmp_path / "in", ["clips/0.wav"])
    command("import", write_benchmark(tmp_path / "in", [mmau_record(0, audio_id=written)], media=False), "--name=b")
    assert exported("all=1")[0]["audio_id"] == written
    command("export", "b", "--all", "--relative-paths", "--to", tmp_path / "out")
    assert json.loads((tmp_path / "out/bench.json").read_text())[0]["audio_id"] == "clips/0.wav"
    assert (tmp_path / "out/clips/0.wav").read_bytes() == wav_bytes("clips/0.wav")


def test_an_export_never_overwrites_the_imported_file(imported, tmp_path):
    imported()
    with pytest.raises(CommandError, match="the file that was imported"):
        command("export", "b", "--to", tmp_path / "b")
    assert json.loads((tmp_path / "b/bench.json").read_text()) == [mmau_record(0)]


def test_mmau_exported_in_earmarks_format_imports_with_the_same_findings(imported, tmp_path):
    first = imported([mmau_record(0), mmau_record(1, answer="2"), mmau_record(2, answer="")])
    [name] = command("export", "b", "--all", "--as=earmark", "--to", tmp_path / "out")["files"]
    records = [json.loads(line) for line in (tmp_path / "out" / name).read_text().splitlines()]
    assert [record.get("answer", "absent") for record in records] == [0, -1, "absent"]
    again = command("import", tmp_path / "out" / name, "--name=again")
    assert again["format"] == "earmark"
    assert again["findings"]["key-not-in-options"] == first["findings"]["key-not-in-options"] == 1
    assert "missing-media" not in again["findings"]


def test_removing_an_option_keeps_translations_and_unknown_fields_aligned(imported, edit, exported):
    options = [{"text": "a", "by": 1}, {"text": "b", "by": 2}, {"text": "c", "by": 3}]
    german = {"turns": ["?"], "options": ["A", "B", "C"]}
    imported([earmark_record(0, options=options, answer=2, translations={"de": german})])
    edit({"remove-o0": "on"})
    [record] = exported("all=1")
    assert (record["options"], record["answer"], record["translations"]["de"]["options"]) == (
        options[1:],
        1,
        ["B", "C"],
    )


@pytest.mark.parametrize(
    ("query", "code"), [("as=pdf", 400), ("release=latest", 404), ("language=de", 404), ("media=2", 400)]
)
def test_what_cannot_be_exported_is_refused_and_not_ignored(imported, admin, query, code):
    imported()
    reply = admin.get(f"/api/v1/benchmarks/b/export/?{query}")
    assert (reply.status_code, "detail" in reply.json()) == (code, True)


def test_an_item_that_kept_its_clip_through_a_clash_goes_out_with_that_clip(imported, edit, tmp_path):
    imported([mmau_record(n, audio_id="a.wav") for n in range(2)])
    edit({"turn-0": "Reworded?"})
    (tmp_path / "b/a.wav").write_bytes(wav_bytes("new"))
    assert command("import", tmp_path / "b/bench.json", "--name=b")["clashing"] == 1
    command("export", "b", "--all", "--to", tmp_path / "out")
    records = json.loads((tmp_path / "out/bench.json").read_text())
    assert [(tmp_path / "out" / r["audio_id"]).read_bytes() for r in records] == [wav_bytes("a.wav"), wav_bytes("new")]
    assert records[1] == mmau_record(1, audio_id="a.wav")

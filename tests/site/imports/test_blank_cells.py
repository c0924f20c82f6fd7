"""A blank key, clip or question blocks its item, in every format, until the owner mends it."""

from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.models import Benchmark, Finding, Item, Seat
from annotation.services.rebuilding import rebuild
from tests.site.helpers.driving import Annotator, add_study, command, status
from tests.support import layouts
from tests.support.files import earmark_record, mmau_record, put_media, wav_bytes
from tests.support.layouts import LAYOUTS, QUESTIONS, Question, as_csv

CASE = Path(__file__).parents[2] / "cases/blank-cells/items.csv"
CLIPS = ["robin.ogg", "trumpet.ogg", "brahms_strings.ogg", "concert-crowd.mp3"]
BLANKS = {"q2": "blank-key", "q3": "blank-clip", "q4": "blank-question"}


def findings():
    return dict(Finding.objects.values_list("item__source_id", "code"))


def mend(admin, item, **fields):
    reply = admin.post(f"/items/{item.pk}/edit/", {"base": item.current.number, "reason": "Was blank", **fields})
    assert reply.status_code == 302, reply.context["form"].errors


def new_clip():
    return {"file-0": SimpleUploadedFile("new.wav", wav_bytes("new"))}


@pytest.fixture
def case(tmp_path):
    put_media(tmp_path, CLIPS)
    return lambda *flags: command("import", CASE, "--name=b", "--media", tmp_path, *flags)


def test_each_blank_cell_blocks_its_item(case, tmp_path):
    assert case("--dry-run")["findings"] == case()["findings"] == dict.fromkeys(BLANKS.values(), 1)
    assert findings() == BLANKS
    Benchmark.objects.update(source_is_sound=True)
    assert command("export", "b", "--to", tmp_path / "out")["left_out"] == {"blocked": 3}
    add_study("s", 1)
    assert sorted(Annotator("a").finish("A")) == ["Which animal is calling?", "Who makes this noise?"]


FIELDS = {
    "blank-key": ("answer", "Answer", "key", "correct_answer"),
    "blank-question": ("question", "Question", "instruction", "prompt"),
    "blank-clip": ("audio_id", "audio_path", "audio", "context", "reference_audio", "Clip", "file"),
}


def blanked(record, code):
    if "turns" in record and code != "blank-key":
        record["turns"][0] |= {"text": ""} if code == "blank-question" else {"media": []}
    if "conditions" in record and code == "blank-clip":
        record["conditions"]["input"] = ""
    return record | {name: "" if isinstance(record[name], str) else None for name in FIELDS[code] if name in record}


@pytest.mark.parametrize("name", LAYOUTS)
def test_in_every_format_and_the_owner_mends_each(name, tmp_path, admin):
    layout, questions = LAYOUTS[name], [*QUESTIONS, Question("Last?", ["x", "y", "z"], 0)]
    whole = [layout.record(number, question) for number, question in enumerate(questions)]
    put_media(tmp_path, [f"clips/{n}.wav" for n in range(4)])
    (tmp_path / layout.file).write_bytes(layout.encode([*map(blanked, whole, FIELDS), whole[3]]))
    command("import", tmp_path / layout.file, "--name=b")
    items = list(Item.objects.order_by("position"))
    assert findings() == {item.source_id: code for item, code in zip(items, FIELDS, strict=False)}
    mend(admin, items[0], key="o0")
    mend(admin, items[1], **{"turn-0": "Question 1?"})
    mend(admin, items[2], **new_clip())
    assert findings() == {}
    [file] = command("export", "b", "--all", "--to", tmp_path / "out")["files"]
    command("import", tmp_path / "out" / file, "--name=again")
    hashes = Item.objects.order_by("position").values_list("revision__question_hash")
    assert list(hashes.filter(benchmark__name="again")) == list(hashes.filter(benchmark__name="b"))


def test_an_export_in_earmarks_format_keeps_the_blanks(case, tmp_path):
    case()
    [file] = command("export", "b", "--all", "--as=earmark", "--to", tmp_path / "out")["files"]
    assert command("import", tmp_path / "out" / file, "--name=again")["findings"] == dict.fromkeys(BLANKS.values(), 1)


@pytest.mark.parametrize("target", ["parquet", "lmms-eval", "inspect"])
def test_no_model_is_given_an_item_with_a_blank(case, tmp_path, target):
    case()
    with pytest.raises(CommandError, match=r"q2: its key is blank.\sq3: its clip is blank.\sq4: its question is"):
        command("export", "b", "--all", "--as", target, "--to", tmp_path / "out")


def test_the_only_item_needs_a_question_too(imported):
    assert imported([mmau_record(0, question="")])["findings"] == {"blank-question": 1}


def test_an_edit_that_empties_the_question_blocks(imported, edit):
    imported(1)
    edit({"turn-0": ""})
    assert (findings(), status()) == ({"item-0": "blank-question"}, "blocked")


@pytest.mark.parametrize("columns", [("audio", "image"), ("image", "audio")])
def test_a_picture_is_no_clip(tmp_path, admin, columns):
    put_media(tmp_path, ["0.wav", "0.png"])
    cells = [{"audio": clip, "image": "0.png"} for clip in ("0.wav", "")]
    rows = [{name: each[name] for name in columns} | {"question": "?", "options": "x|y", "key": "x"} for each in cells]
    (tmp_path / "f.csv").write_bytes(as_csv(rows))
    command("import", tmp_path / "f.csv", "--name=b")
    assert findings() == {"2": "blank-clip"}
    mend(admin, Item.objects.get(source_id="2"), **new_clip())
    command("export", "b", "--all", "--to", tmp_path / "out")
    mended = layouts.Reader(tmp_path)((tmp_path / "out/f.csv").read_bytes(), "g.csv").entries[1].source
    assert dict(zip(columns, mended.split(","), strict=False))["image"] == "0.png"
    assert findings() == {}


def test_a_direction_without_clips_needs_none(tmp_path):
    put_media(tmp_path, ["0.wav", "0.png"])
    cells = [("audio-text", "0.wav", ""), ("audio-text", "", ""), ("vision-text", "", "0.png")]
    asked = {"question": "?", "options": "x|y", "key": "x"}
    rows = [dict(zip(("direction", "audio", "image"), each, strict=True)) | asked for each in cells]
    (tmp_path / "f.csv").write_bytes(as_csv(rows))
    command("import", tmp_path / "f.csv", "--name=b")
    assert findings() == {"2": "blank-clip"}


def test_a_blank_reference_answer_can_be_written(tmp_path, admin):
    (tmp_path / "f.csv").write_text("id,question,reference\na,What?,A door slams\nb,Who?,\n")
    command("import", tmp_path / "f.csv", "--name=b")
    assert Finding.objects.filter(item__source_id="b", code="blank-key").exists()
    mend(admin, Item.objects.get(source_id="b"), reference="A child")
    assert findings() == {}


@pytest.mark.parametrize(
    "records",
    [
        [mmau_record(n, answer="") for n in range(2)],
        [mmau_record(n, question="") for n in range(2)],
        [earmark_record(n, turns=[{"text": "Text alone?", "media": []}]) for n in range(2)],
        [earmark_record(0), earmark_record(1, turns=[{"text": "?"}]), earmark_record(2, turns=[{"media": ["q.wav"]}])],
    ],
    ids=["withheld keys", "spoken questions", "no clips at all", "left out on purpose"],
)
def test_what_a_benchmark_does_without_is_no_fault(imported, records):
    assert imported(records)["findings"] == {}


def test_an_upgrade_finds_the_blanks_in_stored_items(case, monkeypatch, admin):
    with monkeypatch.context() as as_it_was:
        as_it_was.setattr("annotation.services.items.findings.run_checks", lambda subject: [])
        case()
        add_study("s", 1)
    Item.objects.update(required_parts="")
    assert Seat.objects.count() == 5
    Benchmark.objects.update(derived_versions={})
    rebuild(Benchmark.objects.get().pk)
    assert findings() == BLANKS
    assert sorted(Seat.objects.values_list("unit__item__source_id", flat=True)) == ["q1", "q5"]
    mend(admin, Item.objects.get(source_id="q2"), key="o1")
    assert (Seat.objects.count(), case()["changed"]) == (3, 0)

"""Edits, variants and corrections of nested records, distractors and the other shapes of tables."""

import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotation.models import Finding, Item
from tests.site.helpers.driving import command
from tests.site.helpers.exporting import take_as_sound
from tests.site.helpers.ways_in import ByUpload, Refused
from tests.site.imports.test_cases import CASES, CLIPS
from tests.support.files import put_media, wav_bytes
from tests.support.layouts import as_array

SHAPES = [
    "keyed-by-id/nested.json",
    "questions-per-clip/items.json",
    "options-in-question/items.jsonl",
    "question-templates/items.jsonl",
    "media-by-stem/items.jsonl",
    "data-uri/items.jsonl",
    "yes-no/items.jsonl",
    "distractors/columns.csv",
]


@pytest.fixture
def media(tmp_path):
    put_media(tmp_path / "media", CLIPS)
    return tmp_path / "media"


def said(benchmark):
    items = Item.objects.filter(benchmark__name=benchmark).order_by("position")
    return [
        (c.question, sorted(o.text for o in c.options), c.key_option and c.key_option.text, c.assets())
        for c in (item.current.content for item in items)
    ]


@pytest.mark.parametrize("name", SHAPES)
def test_an_edit_in_the_browser_is_in_the_export(admin, media, tmp_path, name):
    command("import", CASES / name, "--name=b", "--media", media)
    before, first = said("b"), Item.objects.order_by("position").first()
    wrong = next(option for option in first.current.content.options if option.id != first.current.content.key)
    form = {"base": 1, "reason": "Clearer", "turn-0": "What do you hear?", "key": wrong.id}
    form |= {"file-0": SimpleUploadedFile("new.wav", wav_bytes("new"))}
    assert admin.post(f"/items/{first.pk}/edit/", form).status_code == 302
    command("export", "b", "--all", "--to", tmp_path / "out")
    command("import", tmp_path / "out", "--name=copy")
    [(question, _, key, assets), *others] = said("copy")
    assert (question, key, assets == before[0][3], others) == ("What do you hear?", wrong.text, False, before[1:])
    assert said("copy") == said("b")


@pytest.mark.parametrize("name", SHAPES[:-2])
def test_a_hidden_split_has_the_questions_and_no_key(media, tmp_path, name):
    command("import", CASES / name, "--name=b", "--media", media)
    take_as_sound()
    command("export", "b", "--withhold-keys", "--to", tmp_path / "out")
    command("import", tmp_path / "out", "--name=copy")
    assert sorted(each[:3] for each in said("copy")) == sorted((*each[:2], None) for each in said("b"))
    assert all(assets for *_, assets in said("copy"))


@pytest.mark.parametrize(
    ("name", "flag"), [(SHAPES[-2], "--balance"), (SHAPES[-1], "--balance"), (SHAPES[-1], "--withhold-keys")]
)
def test_options_that_a_file_gives_no_order_are_moved_only_in_another_format(media, tmp_path, name, flag):
    command("import", CASES / name, "--name=b", "--media", media)
    take_as_sound()
    with pytest.raises(
        CommandError, match=r"(?s)(always holds the right option|does not list its options in an order).*earmark"
    ):
        command("export", "b", flag, "--to", tmp_path / "out")
    assert command("export", "b", flag, "--as=earmark", "--to", tmp_path / "out")


def test_a_clip_column_that_is_blank_in_every_row_gives_each_item_a_finding(tmp_path):
    (tmp_path / "f.csv").write_text("id,audio,question,A,B,answer\n1,,What?,x,y,A\n2,,Who?,x,y,B\n")
    result = command("import", tmp_path / "f.csv", "--name=b")
    assert result["findings"] == {"blank-clip": 2}
    assert result["notes"][0].startswith("No item has any media")
    assert command("import", tmp_path / "f.csv", "--name=text", "--map=media=")["findings"] == {}


def test_the_command_names_the_tags_and_the_columns_that_it_does_not_use(tmp_path):
    (tmp_path / "f.csv").write_text("question,A,B,answer,topic,explanation\nWhat?,x,y,A,birds,Because\n")
    call_command("import", tmp_path / "f.csv", "--name=b", stdout=(output := io.StringIO()))
    assert "  tags: topic\n  not shown, but kept for exports: explanation\n" in output.getvalue()


def test_the_records_are_chosen_by_flag_or_on_the_page(admin, tmp_path):
    row = {"question": "What?", "options": ["x", "y"], "answer": "y"}
    (file := tmp_path / "f.json").write_bytes(as_array({"train": [row], "test": [row, row | {"question": "Who?"}]}))
    with pytest.raises(Refused, match="Say which to import: 'train', or 'test'"):
        ByUpload(admin).bring(file, None)
    assert ByUpload(admin).bring(file, None, form={"records": "test"})["items"] == 2
    assert command("import", file, "--name=c", "--records=test")["items"] == 2
    assert command("import", file, "--name=c")["changed"] == 0


@pytest.mark.parametrize(
    ("row", "form", "expected"),
    [
        ({"w": "Who? (a) Ann (b) Bo", "answer": "b"}, {"w": "question"}, ("Who?", ["Ann", "Bo"], "Bo")),
        (
            {"question": "Who? (a) Ann (b) Bo", "answer": "Bo"},
            {"answer": "reference"},
            ("Who? (a) Ann (b) Bo", [], None),
        ),
        ({"question": "Rain?", "answer": ""}, {"options_from": "yes-no"}, ("Rain?", ["No", "Yes"], None)),
        (
            {"question": "Who?", "r": "Bo", "n": ["Ann"]},
            {"r": "answer", "n": "distractors"},
            ("Who?", ["Ann", "Bo"], "Bo"),
        ),
        ({"question": "A <X>?", "x": "harp", "answer": "no"}, {"x": "slots"}, ("A harp?", ["No", "Yes"], "No")),
        (
            {"question": "?", "p2": "y", "p1": "x", "answer": "A"},
            {"p1": "options", "p2": "options"},
            ("?", ["x", "y"], "x"),
        ),
    ],
)
def test_any_part_of_the_reading_is_corrected_on_the_page(admin, tmp_path, row, form, expected):
    (file := tmp_path / "f.json").write_text(json.dumps([row]))
    ByUpload(admin).bring(file, None, form=form)
    assert said("b")[0][:3] == expected
    assert not Finding.objects.exists()

"""Every file in tests/cases, by command and by upload. Each is model-written, in a shape that real files have."""

import csv
import io
import json
from pathlib import Path

import pytest

from annotation.models import Asset, Finding, Item, Translation, Verdict
from tests.site.helpers.driving import Annotator, add_study, command
from tests.site.helpers.exporting import take_as_sound
from tests.site.helpers.ways_in import ByCommand, ByUpload, Refused
from tests.support.files import put_media

CASES = Path(__file__).parents[2] / "cases"
CLIPS = ["robin.ogg", "trumpet.ogg", "humpback.ogg", "brahms_strings.ogg", "concert-crowd.mp3"]
TUNE = ["Harp", "Trumpet", "Banjo", "Organ"]
RIGHT = ["A bird", "Trumpet", "Under water", "A string orchestra"]
ANSWERS = ["a bird\na robin\na songbird", "a trumpet\na brass horn", "under water\nin the sea\nthe ocean"]

# By file: what is observed after an import with no flag. Unless it says otherwise, there is no finding.
READ = {
    "labels-without-space/items.jsonl": {"keys": "ABCD", "second options": TUNE},
    "two-keys/items.csv": {
        "keys": "AB-D",
        "findings": {"q3": "keys-disagree"},
        "says": ["'answer'", "Under water", "'correct_option'", "“A”"],
    },
    "media-by-stem/items.jsonl": {"keys": "ABCD", "places": CLIPS[:4]},
    "question-templates/items.jsonl": {"keys": "ABBA", "third question": "Does the flute drown out the violin?"},
    "tag-spellings/items.csv": {
        "topics": ["Animal sounds", "Music"] * 2,
        "says": ["“animal  sounds” is read as", "“Music ”"],
    },
    "blank-cells/items.csv": {"findings": {"q2": "blank-key", "q3": "blank-clip", "q4": "blank-question"}},
    "yes-no/items.jsonl": {"keys": "ABBA", "second options": ["Yes", "No"]},
    "options-in-question/items.jsonl": {
        "keys": "ABCD",
        "second options": TUNE,
        "third question": "Where was this most likely recorded?",
    },
    "keyed-by-id/top.json": {"keys": "ABC", "ids": ["q1", "q2", "q3"]},
    "keyed-by-id/nested.json": {"keys": "ABC", "ids": ["q1", "q2", "q3"]},
    "questions-per-clip/items.json": {
        "keys": "ABBAC",
        "places": [CLIPS[n] for n in (0, 0, 1, 1, 2)],
        "topics": ["nature", "nature", "music", "music", "nature"],
    },
    "distractors/list.jsonl": {"right": RIGHT, "option counts": {4}, "key moves": True},
    "distractors/columns.csv": {"right": RIGHT, "option counts": {4}, "key moves": True},
    "several-references/in-answer.jsonl": {"references": ANSWERS, "option counts": {0}},
    "several-keys/list.jsonl": {"keys": "--A", "findings": {"m1": "several-keys", "m2": "several-keys"}},
    "several-keys/letters.csv": {"keys": "--A", "findings": {"m1": "several-keys", "m2": "several-keys"}},
    "data-uri/items.jsonl": {"playable": 3},
}
# By file: what the refusal names, the flags that it names, and how each way settles it, with what is then observed.
ASKED = {
    "counting/items.jsonl": (
        ["'1' on line 1"],
        ["--map key=text", "--map key=from-1"],
        "--map=key=text",
        {"key": "text"},
        {"keys": "BCBB"},
    ),
    "code-pages/turkish-cp1254.csv": (
        ["not UTF-8"],
        ["--encoding"],
        "--encoding=cp1254",
        {"encoding": "cp1254"},
        {"keys": "BAC", "first option": "Bağlama"},
    ),
    "code-pages/czech-cp1250.csv": (
        ["not UTF-8"],
        ["--encoding"],
        "--encoding=cp1250",
        {"encoding": "cp1250"},
        {"keys": "BAC", "second options": ["Pták", "Kočka", "Včela"]},
    ),
    "several-references/items.jsonl": (
        ["'answers'"],
        ["--map reference=answers", "--map options=answers"],
        "--map=reference=answers",
        {"answers": "reference"},
        {"references": ANSWERS},
    ),
    "odd-language/mixed-items.jsonl": (
        ["line 4", "'mixed'"],
        ["--map language="],
        "--map=language=",
        {"language": ""},
        {"keys": "ABCD"},
    ),
}
# By file of outputs: how many of the four replies are right, and how many verdicts are stored.
SCORED = {
    "outputs-reordered/by-uniq-id.jsonl": (4, 0),
    "outputs-reordered/by-clip.jsonl": (4, 0),
    "verdict-column/unknown-name.jsonl": (3, 4),
    "prompt-wrapped/outputs.jsonl": (4, 0),
    "reply-column/outputs.jsonl": (4, 0),
    "reply-column/with-verdicts.jsonl": (4, 4),
    "tagged-replies/outputs.jsonl": (4, 0),
}
REFUSED_LATER = {
    "verdict-column/unknown-value.jsonl": ("score", ["line 3", "partly"], ["--map verdict="]),
    "odd-language/translations.jsonl": ("translate", ["line 3", "German"], ["--language"]),
}
TESTED_ALONE = {"rows-without-ids/v1.csv", "rows-without-ids/v2.csv", "windows-paths/items.csv"}


@pytest.fixture(params=["command", "upload"])
def way(request, admin):
    return ByCommand() if request.param == "command" else ByUpload(admin)


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    put_media(folder := tmp_path_factory.mktemp("clips"), CLIPS)
    return folder


def present():
    return list(Item.objects.present().order_by("position"))


def require(expected, result):
    contents = [item.current.content for item in present()]
    keys = "".join("-" if each.key is None else "ABCD"[each.key_position] for each in contents)
    clips = [media for each in contents for media in each.all_media()]
    said = " ".join([*result["notes"], *Finding.objects.values_list("message", flat=True)])
    observed = {
        "findings": dict(Finding.objects.values_list("item__source_id", "code")),
        "says": [words for words in expected.get("says", ()) if words in said],
        "ids": [item.source_id for item in present()],
        "keys": keys,
        "key moves": len(set(keys)) > 1,
        "right": [each.key_option and each.key_option.text for each in contents],
        "option counts": {len(each.options) for each in contents},
        "first option": next((option.text for option in contents[0].options), None),
        "second options": [option.text for option in contents[1].options],
        "third question": contents[2].question,
        "references": [each.reference for each in contents],
        "topics": [each.tags.get("topic") for each in contents],
        "places": [media.place for media in clips],
        "playable": Asset.objects.filter(pk__in=[media.asset for media in clips], state="ready").count(),
    }
    expected = {"findings": {}} | expected
    assert {name: observed[name] for name in expected} == expected


def require_refusal(way, attempt, named, flags):
    with pytest.raises(Refused) as refusal:
        attempt()
    wanted = named + flags * isinstance(way, ByCommand)
    assert [words for words in wanted if words not in str(refusal.value)] == []


def test_no_case_is_left_out():
    tested = {*READ, *ASKED, *SCORED, *REFUSED_LATER, *TESTED_ALONE}
    tested |= {f"{name.partition('/')[0]}/items.jsonl" for name in (*SCORED, *REFUSED_LATER)}
    assert {path.relative_to(CASES).as_posix() for path in CASES.glob("*/*")} == tested


@pytest.mark.parametrize("name", READ)
def test_a_file_comes_in_with_no_flag_and_goes_out_as_it_came(way, media, tmp_path, name):
    result = way.bring(CASES / name, media)
    require(READ[name], result)
    assert "base64" not in json.dumps(result)
    command("export", "b", "--all", "--to", tmp_path / "out")
    assert (tmp_path / "out" / Path(name).name).read_bytes() == (CASES / name).read_bytes()


@pytest.mark.parametrize("name", ASKED)
def test_a_doubt_is_refused_and_settled_as_the_refusal_says(way, media, name):
    named, flags, flag, form, expected = ASKED[name]
    require_refusal(way, lambda: way.bring(CASES / name, media), named, flags)
    assert present() == []
    require(expected, way.bring(CASES / name, media, [flag], form))


@pytest.mark.parametrize("name", SCORED)
def test_outputs_are_joined_and_read_with_no_flag(way, media, name):
    way.bring((CASES / name).with_name("items.jsonl"), media)
    result = way.score(CASES / name)
    assert (result["outputs"], result["correct"], Verdict.objects.count()) == (4, *SCORED[name])


@pytest.mark.parametrize("name", REFUSED_LATER)
def test_an_odd_value_is_refused_with_its_line(way, media, name):
    verb, named, flags = REFUSED_LATER[name]
    way.bring((CASES / name).with_name("items.jsonl"), media)
    require_refusal(way, lambda: getattr(way, verb)(CASES / name), named, flags)
    assert (Verdict.objects.count(), Translation.objects.count()) == (0, 0)


def test_clips_named_by_stem_are_missed_aloud_and_can_be_added_later(way, media):
    result = way.bring(CASES / "media-by-stem/items.jsonl", None)
    assert [note for note in result["notes"] if note.startswith("No item has any media")]
    assert command("media", "b", media)["changed"] == 4


def test_yes_and_no_can_stay_free_text(way, media):
    form = {"answer": "reference"}
    result = way.bring(CASES / "yes-no/items.jsonl", media, ["--map=reference=answer"], form)
    require({"references": ["Yes", "No", "no", "yes"], "option counts": {0}}, result)


@pytest.mark.parametrize("name", ["list.jsonl", "letters.csv"])
def test_items_with_several_keys_are_neither_asked_nor_scored_until_they_are_mended(admin, media, tmp_path, name):
    command("import", CASES / "several-keys" / name, "--name=b", "--media", media)
    add_study("s")
    assert Annotator("ann").finish("A whale") == ["Which of these can be heard?"]
    replies = [
        {"id": "m1", "response": "A, C", "answer": "A,C"},
        {"id": "m2", "response": "B"},
        {"id": "m3", "response": "A", "answer": "A"},
    ]
    (tmp_path / "out.json").write_text(json.dumps(replies))
    result = command("outputs", "b", tmp_path / "out.json", "--name=r")
    assert (result["correct"], result["accuracy"]["n"]) == (1, 1)
    first = present()[0]
    assert admin.post(f"/items/{first.pk}/edit/", {"base": 1, "reason": "One key", "key": "o2"}).status_code == 302
    assert list(Finding.objects.values_list("item__source_id", flat=True)) == ["m2"]
    for page in ("models", "suspects", "releases"):
        assert admin.get(f"/benchmarks/b/{page}/").status_code == 200


def test_rows_without_ids_keep_their_items(way, admin, media):
    way.bring(CASES / "rows-without-ids/v1.csv", media)
    form = {"base": 1, "ruling": "drop", "reason": "Unclear"}
    assert admin.post(f"/items/{present()[1].pk}/decide/", form).status_code == 302
    before = [(item.pk, item.is_dropped) for item in present()]
    result = way.bring(CASES / "rows-without-ids/v2.csv", media)
    assert [(item.pk, item.is_dropped) for item in present()] == before[1:]
    assert [[change["after"] for change in each["changes"]] for each in result["differences"]["changed"]] == [
        [f"audio/{clip}"] for clip in CLIPS[1:4]
    ]


def test_windows_paths_open_from_the_folder_of_a_release(way, media, tmp_path):
    way.bring(CASES / "windows-paths/items.csv", media)
    take_as_sound()
    command("release", "b")
    command("export", "b", "--release=1", "--to", tmp_path / "out")
    paths = [row["audio"] for row in csv.DictReader(io.StringIO((tmp_path / "out/items.csv").read_text()))]
    assert [(tmp_path / "out" / path).read_bytes() for path in paths] == [(media / c).read_bytes() for c in CLIPS[:4]]
    assert not any("\\" in path or "data" in path for path in paths)

"""Clips' own licences and credits reach every bundle, and a hidden split says no more of them than is safe."""

import json

import pytest

from annotation.domain.built import built_sentences
from annotation.domain.item import Content, Media, Option, Turn
from annotation.formats.parts.clip_credits import ClipCredit, credits_of, licence_alone, without_titles
from annotation.models import Item
from tests.site.helpers.driving import command
from tests.site.helpers.exporting import bundle, rows_of, take_as_sound
from tests.site.helpers.writing import Writer, start_writing
from tests.support.files import mmau_record, put_media
from tests.support.layouts import as_csv
from tests.support.recipes.corpora import labelled_rows, write_table

ASKED = Content((Turn("Who?", (Media("a.wav", "1"),)),), (Option("o0", "A dog"), Option("o1", "The cat or 猫")))


def credits(admin, query):
    return [tuple(row.values()) for row in rows_of(bundle(admin, query)["credits.csv"].decode())]


def test_an_imported_table_s_credits_reach_each_format_and_the_folder_imports_again(db, admin, tmp_path):
    rows = [
        {"id": f"q{n}", "question": "What?", "clip": f"{n}.wav", "A": "x", "B": "y", "answer": "A"}
        | {"Audio License": licence, "Uploader": name}
        for n, (licence, name) in enumerate([("CC-BY-4.0", "=Maker"), ("CC0", ""), ("", "")])
    ]
    put_media(tmp_path / "in", [row["clip"] for row in rows])
    (tmp_path / "in/t.csv").write_bytes(as_csv(rows, ";"))
    command("import", tmp_path / "in/t.csv", "--name=b")
    take_as_sound()
    command("release", "b")
    assert credits(admin, "release=1") == [("q0", "0.wav", "CC-BY-4.0", "'=Maker"), ("q1", "1.wav", "CC0", "")]
    for_inspect = bundle(admin, "release=1&as=inspect")
    assert [row[1] in for_inspect for row in credits(admin, "release=1&as=inspect")] == [True, True]
    assert "known for 2 of 3 media files" in for_inspect["README.md"].decode()
    assert "credits.csv" not in bundle(admin, "release=1&as=earmark&inputs=silence")
    command("export", "b", "--release=1", "--to", tmp_path / "out")
    assert command("import", tmp_path / "out", "--name=copy")["items"] == 3


def test_written_and_built_items_keep_their_clips_credits_among_other_sources(db, admin, tmp_path):
    start_writing(tmp_path, clips=1)
    Writer("Simulated").write()
    rows = [
        row | {"licence": "CC0", "credit": f"{row['label']}.wav by ann{n}"} for n, row in enumerate(labelled_rows(1))
    ]
    command("build", "pick-clip", write_table(tmp_path / "corpus", rows), "--name=b", "--add", "--count=2")
    files = bundle(admin, "all=1&orders=2")
    listed = [tuple(row.values()) for row in rows_of(files["credits.csv"].decode())]
    assert (listed[0][0], *listed[0][2:]) == ("written-1", "CC-BY-4.0", "Recordist 0")
    assert len(listed) == sum(len(item.current.content.assets()) for item in Item.objects.all())
    by_clip = {row["clip"]: row["credit"] for row in rows}
    assert all(
        files[path] == (tmp_path / "corpus" / clip).read_bytes()
        for _, path, _, credit in listed[1:]
        for clip in by_clip
        if by_clip[clip] == credit
    )
    assert b"Recordist 0" in files["b.earmark.jsonl"]
    hidden = credits(admin, "all=1&withhold_keys=1&keep_credits=1")
    assert hidden == sorted({("", "", row[2], row[3].split(" by ")[-1]) for row in listed})


def test_a_hidden_split_names_no_maker_unless_asked(imported, admin):
    song = {"choices": ["Imagine", "Radio Ga Ga"], "answer": "Radio Ga Ga", "artist": "Queen"}
    licences = ["CC BY-NC 4.0", "https://example.org/gaga/terms"]
    imported([mmau_record(n, license=licence, **song) for n, licence in enumerate(licences)])
    take_as_sound()
    command("release", "b")
    files = bundle(admin, "release=1&withhold_keys=1")
    assert [word for word in (b"Queen", b"gaga") if word in b"".join(files.values())] == []
    assert "credits.csv" not in files
    assert b"own licences: CC BY-NC 4.0; other. The credits of the hidden split are left out" in files["README.md"]


@pytest.mark.parametrize(
    "licence", ["cc0-1.0", "https://creativecommons.org/licenses/by/4.0/", "Attribution NonCommercial", "Apache-2.0"]
)
def test_a_well_known_licence_is_always_named(licence):
    asked = Content(ASKED.turns, (Option("o0", "Common tern"), Option("o1", "Non-speech")))
    credit = ClipCredit(licence, "")
    assert licence_alone(credit) == without_titles(credit, asked) == credit


def test_a_hidden_split_s_files_have_no_title_and_tie_no_credit_to_a_file(imported, admin):
    told = ["“Woof” by ann (https://example.org/s/123)", "silly-sounds", "zzz.wav"]
    imported([mmau_record(n, license="CC-BY-4.0", credit=credit, split="test") for n, credit in enumerate(told)])
    take_as_sound()
    command("release", "b")
    for query in ("release=1&withhold_keys=1", "release=1&hidden_split=test&as=chat"):
        query += "&keep_credits=1"
        files = bundle(admin, query)
        assert credits(admin, query) == [("", "", "CC-BY-4.0", ""), ("", "", "CC-BY-4.0", "ann")]
        assert [word for word in (b"Woof", b"s/123", b"silly-", b"zzz") if word in b"".join(files.values())] == []
        assert b"that could reveal a key are left out" in files["README.md"]


@pytest.mark.parametrize(
    ("credit", "shown"),
    [
        ("J. Smith and Theo Ng", "J. Smith and Theo Ng"),
        ("Woof by ann, CC BY 4.0", "ann"),
        ("ann <https://example.org/woof>", "ann"),
        ("example.org/people/ann/sounds/1", ""),
        ("Woof - ann", ""),
        ("'Woof', ann", ""),
        ("DogLover", ""),
        ("小猫", ""),
        ("100032", ""),
    ],
)
def test_a_credit_is_cut_down_to_a_name(credit, shown):
    assert without_titles(ClipCredit("CC0", credit), ASKED) == ("CC0", shown)


def test_a_hidden_split_does_not_say_how_many_built_items_have_noise():
    recipe = json.dumps({"name": "degradations", "seed": 7, "remarks": ["the noise is synthetic"]})
    assert list(built_sentences([(recipe, 3)], is_hidden=True))[1:] == ["In some built items, the noise is synthetic."]


def test_a_credit_follows_a_processed_clip_but_not_a_replacement():
    other = Content((Turn("Who?", (Media("b.wav", "2"),)),), ASKED.options)
    note = {"name": "r", "seed": 1, "settings": {}, "clips": [{"sha256": "0", "credit": "Ann"}]}
    for record in ({"credit": "Ann"}, {"recipe": note}):
        assert [credit for _, credit in credits_of(record, ASKED, ASKED)] == [("", "Ann")]
        assert list(credits_of(record, other, ASKED)) == []

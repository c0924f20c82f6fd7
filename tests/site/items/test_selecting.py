"""The same flags select the same items for a study, a release and an export."""

from importlib import import_module

import pytest
from django.core.management import CommandError

from annotation.models import Release, Study, Tag
from tests.site.helpers.driving import Annotator, add_study, command, item
from tests.support.files import mmau_record


@pytest.fixture
def six(imported, tmp_path, monkeypatch):
    """Tasks go round sound, music and speech. Items 0 to 2 are hard, and item 4 has a stray space."""
    records = [mmau_record(n, **({"level": "hard"} if n < 3 else {})) for n in range(6)]
    records[4]["choices"][1] += " "
    imported(records)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ids.txt").write_bytes(b"\xef\xbb\xbfitem-5\r\n\r\n item-1 \r\nitem-5")
    (tmp_path / "more.txt").write_text("item-0\n")
    (tmp_path / "wrong.txt").write_text("item-0\nitem-77\n")
    (tmp_path / "empty.txt").write_text("\n")


def numbers(ids):
    return sorted(int(each.removeprefix("item-")) for each in ids)


def asked_in(name):
    return numbers(Study.objects.get(name=name).units.values_list("item__source_id", flat=True))


SELECTIONS = {
    "--only=task=sound --only=task=music": [0, 1, 3, 4],
    "--only=task=sound --only=task=music --only=level=hard": [0, 1],
    "--only=level=": [3, 4, 5],
    "--ids=ids.txt": [1, 5],
    "--ids=ids.txt --ids=more.txt --only=level=hard": [0, 1],
    "--finding=stray-whitespace --finding=blank-key": [4],
}


def test_a_study_and_a_release_take_the_selected_items(six):
    add_study("all", 1)
    Annotator("a", "all").finish()
    for n, (flags, expected) in enumerate(SELECTIONS.items()):
        add_study(f"s{n}", 1, *flags.split())
        assert asked_in(f"s{n}") == expected
        made = command("release", "b", *flags.split())
        assert (made["items"], made["left_out"]) == (len(expected), {"not-selected": 6 - len(expected)})
        release = Release.objects.get(number=made["release"])
        assert numbers(release.entries.filter(status="validated").values_list("source_id", flat=True)) == expected
        assert release.selection == Study.objects.get(name=f"s{n}").selection


def test_statuses_are_alternatives(six):
    add_study("first", 1, "--only=task=sound")
    add_study("second", 1, "--ids=ids.txt")
    Annotator("a", "first").finish()
    Annotator("b", "second").finish("wrong")
    add_study("rest", 1, "--status=not-reviewed")
    add_study("open", 1, "--status=not-reviewed", "--status=disputed")
    assert (asked_in("rest"), asked_in("open")) == ([2, 4], [1, 2, 4, 5])
    assert Study.objects.get(name="open").limited_to == "items with status: not reviewed or disputed"


@pytest.mark.parametrize("start", [["study", "s", "--benchmark=b", "--kind=baseline"], ["release", "b"]])
def test_what_does_not_exist_is_refused_by_name(six, start):
    for flags, message in {
        "--only=task=sound --only=task=Music": "value 'Music'. Its values are: music, sound, speech",
        "--only=topic=x": "No item has the tag 'topic'. The tags are: task, level",
        "--only=task": "must have the form TAG=VALUE",
        "--ids=wrong.txt": "no item with the id 'item-77'",
        "--ids=empty.txt": "it holds no ids",
        "--status=unreviewed": "no status 'unreviewed'. Choose from: .*not-reviewed",
        "--finding=typo": "no finding 'typo'. Choose from: .*duplicate-options",
        "--status=disputed": "b has no items with status: disputed",
    }.items():
        with pytest.raises(CommandError, match=message):
            command(*start, *flags.split())
    assert not Study.objects.exists()


def test_a_study_that_kept_its_selection_in_words_gets_it_back(imported, tmp_path):
    selection_of = import_module("annotation.migrations.0006_converted_rows").selection_of
    imported([mmau_record(n, **{"part: a": "b: c" if n else "d"}) for n in range(3)])
    (tmp_path / "ids").write_text(item(2).source_id)
    add_study("tagged", 1, "--only=part: a=b: c")
    add_study("chosen", 1, f"--ids={tmp_path / 'ids'}")
    studies = Study.objects.order_by("pk")
    assert [study.limited_to for study in studies] == ["items with part: a: b: c", "chosen items"]
    assert [selection_of(study, Tag.objects) for study in studies] == [
        {"tags": [["part: a", "b: c"]]},
        {"ids": ["item-2"]},
    ]

"""A benchmark's own export, imported after it was saved again."""

import csv
import json

import pytest
from django.core.management import CommandError

from annotation.models import Benchmark, ExportedFile, Item
from tests.site.helpers.driving import command, item
from tests.site.helpers.importing import counts, offer, steer
from tests.support.files import mmau_record, write_benchmark


@pytest.fixture
def exported(tmp_path):
    def export(*flags):
        Benchmark.objects.update(source_is_sound=True)
        if "--release=1" in flags:
            command("release", "b")
        [name] = command("export", "b", "--to", tmp_path / "out", *flags)["files"]
        return tmp_path / "out" / name

    return export


def state():
    return list(Item.objects.order_by("pk").values()), Benchmark.objects.get().sources


def assert_changes_nothing(path):
    before = state()
    assert command("import", path, "--name=b").get("is_own_export")
    assert state() == before


@pytest.mark.parametrize(
    "flags", [[], ["--all"], ["--release=1"], ["--as=earmark"], ["--source=two"], ["--source=two", "--as=earmark"]]
)
def test_an_export_with_other_line_ends_changes_nothing(imported, exported, edit, decide, tmp_path, flags):
    imported(4)
    path = write_benchmark(tmp_path / "two", [mmau_record(n, task="birds") for n in range(4, 8)])
    command("import", path, "--name=b", "--add", "--source=two", "--prefix=x/")
    edit({"turn-0": "Edited?"}, 0)
    Item.objects.filter(source_id="x/item-5").update(is_dropped=True)
    decide("drop", 2)
    path = exported(*flags)
    edit({"turn-0": "Edited again?"}, 0)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert_changes_nothing(path)


@pytest.mark.parametrize("change", [{"turn-0": "Edited?"}, {"tag-0": "birds"}, None])
def test_an_export_whose_checksum_is_not_on_record_changes_nothing(imported, exported, edit, decide, change):
    imported(5)
    decide("drop", 2)
    if change:
        edit(change, 0)
    path = exported("--all")
    if change:
        decide("restore", 2)
    ExportedFile.objects.all().delete()
    assert_changes_nothing(path)


@pytest.mark.parametrize("first", [0, 1])
def test_a_table_that_went_through_a_spreadsheet_changes_nothing(exported, tmp_path, first):
    rows = [["id", "question", "A", "B", "answer"], *([f"t{n}", f"Which\n{n}?", "owl", "crow", "B"] for n in range(5))]
    with (path := tmp_path / "ours.csv").open("w", newline="") as file:
        csv.writer(file).writerows(row[first:] for row in rows)
    command("import", path, "--name=b")
    Item.objects.filter(position=1).update(is_dropped=True)
    with (path := exported()).open(newline="") as file:
        rows = [[cell.replace("\n", "\r\n") for cell in row] for row in csv.reader(file)]
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";", quoting=csv.QUOTE_ALL).writerows(rows)
    assert_changes_nothing(path)


@pytest.mark.parametrize("cell", ["odd 0", "02-Jan"])
def test_the_export_of_a_selection_removes_items_only_once_that_is_confirmed(imported, exported, admin, cell):
    imported(6)
    path = exported("--only=task=sound", "--only=task=music")
    path.write_text(json.dumps(records := json.loads(path.read_text().replace("odd 0", cell))))
    with pytest.raises(CommandError, match=r"would remove 2 of the 6 items.*may come from an export.*--confirm"):
        command("import", path, "--name=b")
    url = offer(admin, records)
    page = admin.get(url)
    assert ("may come from an export" in page.text, Item.objects.present().count()) == (True, 6)
    steer(admin, url, digest=page.context["job"].result["digest"], name="b")
    assert Item.objects.present().count() == 4


def test_a_changed_export_needs_confirming_and_does_not_conflict_with_its_edits(imported, exported, edit, decide):
    imported(5)
    edit({"turn-0": "Edited?"}, 0)
    edit({"turn-0": "Also edited?"}, 1)
    decide("drop", 2)
    path = exported("--all")
    path.write_text(path.read_text().replace("silly 0", "by hand").replace("Also edited?", "Also edited? "))
    with pytest.raises(CommandError, match="would remove 1 of the 5 items"):
        command("import", path, "--name=b")
    assert counts(command("import", path, "--name=b", "--confirm=b"))[2:] == (1, 0)
    content = item(0).current.content
    assert (content.question, content.options[3].text) == ("Edited?", "by hand")


def test_a_real_version_applies_at_once_after_an_export(imported, exported, edit, tmp_path):
    imported(5)
    edit({"turn-0": "Edited?"}, 0)
    exported("--all")
    path = write_benchmark(tmp_path / "v2", [*map(mmau_record, range(3)), mmau_record(3, question="New?")])
    assert counts(command("import", path, "--name=b")) == (0, 1, 1, 0)

import json

import pytest
from django.core.management import CommandError

from annotation.models import Benchmark, Finding, Seat
from tests.site.helpers.driving import add_study, command, item
from tests.support.files import earmark_record, put_media

TABLE = 'id,question,audio,answer\nitem-0,What happens?,a.wav,"A door, slamming"\nitem-1,Who?,b.wav,A child\n'


def free_record(number):
    record = earmark_record(number, options=[], reference=f"Reference <b>{number}</b>")
    del record["answer"]
    return record


def export(tmp_path, *options):
    [name] = command("export", "b", "--all", "--to", tmp_path / "out", *options)["files"]
    return tmp_path / "out" / name


def test_they_raise_no_findings_and_go_out_as_they_came(imported, tmp_path):
    assert imported([free_record(n) for n in range(40)])["findings"] == {}
    assert not Finding.objects.exists()
    assert export(tmp_path).read_bytes() == (tmp_path / "b" / "bench.jsonl").read_bytes()


def test_the_reference_is_shown_and_edited(imported, admin, edit, tmp_path):
    imported([free_record(0)])
    page = admin.get(f"/items/{item().pk}/").text
    assert "Reference &lt;b&gt;0" in page
    assert "withheld" not in page
    assert "needs a reference answer" in edit({"reference": " "}, expect=400).text
    edit({"reference": "A slam"})
    assert item().current.content.reference == "A slam"
    assert json.loads(export(tmp_path).read_text()) == free_record(0) | {"reference": "A slam"}


def test_a_table_keeps_its_shape_and_converts(tmp_path, edit):
    put_media(tmp_path, ["a.wav", "b.wav"])
    (tmp_path / "t.csv").write_text(TABLE)
    assert command("import", tmp_path / "t.csv", "--name=b")["mapping"]["reference"] == "answer"
    edit({"reference": "A baby"}, 1)
    assert export(tmp_path).read_text() == TABLE.replace("child", "baby")
    command("import", export(tmp_path / "converted", "--as=earmark"), "--name=c")
    items = Benchmark.objects.get(name="c").items.order_by("position")
    assert [each.current.content.reference for each in items] == ["A door, slamming", "A baby"]


@pytest.mark.parametrize("kind", ["baseline", "item-review"])
def test_they_get_no_seat_and_the_study_says_so(imported, admin, kind):
    imported([free_record(0), free_record(1), earmark_record(2)])
    made = add_study("s", 1, f"--kind={kind}")
    assert (made["units"], made["free_text"]) == (1, 2)
    assert Seat.objects.get().unit.item == item(2)
    assert "2 free-text items" in admin.get("/studies/s/").text


def test_a_baseline_of_nothing_else_is_refused(imported):
    imported([free_record(0)])
    with pytest.raises(CommandError, match="free text"):
        add_study("s")

"""Options of text get their first images in bulk, whatever format they were imported from."""

import csv
import io
import json

import pytest

from annotation.models import Benchmark
from tests.site.helpers.driving import command, item, status
from tests.site.helpers.images import Reviewer, exported_zip, open_study, paths
from tests.support.files import earmark_record, mmau_record, png_bytes, put_media, write_benchmark, zip_bytes


@pytest.fixture
def send(tmp_path):
    def run(names, *flags):
        (tmp_path / "new.zip").write_bytes(zip_bytes({name: png_bytes(name) for name in names}))
        return command("images", "b", tmp_path / "new.zip", *flags)

    return run


def names(number=0, letters="ABCD"):
    return [f"item-{number}__{letter}.png" for letter in letters]


def test_files_named_as_the_list_says_become_images_that_need_a_review(imported, send, admin):
    imported(2)
    Benchmark.objects.update(source_is_sound=True)
    listed = admin.get("/benchmarks/b/images/regenerate.csv?no_image=on").getvalue().decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(listed)))
    assert [row["file"] for row in rows] == names(0) + names(1)
    assert {(row["path"], row["state"]) for row in rows} == {("", "no-image")}

    assert (send(names(), "--dry-run")["added"], paths()) == (4, [])
    result = send([*names(), "media.png", "item-0__E.png"])
    assert (result["added"], result["replaced"], list(result["unused"])) == (4, 0, ["item-0__E.png", "media.png"])
    assert [status(0), status(1)] == ["images-not-reviewed", "validated"]
    assert (send(names())["unchanged"], item().revision.number) == (4, 2)
    assert [row["file"] for row in command("images", "b", "--no-image")["to_regenerate"]] == names(1)


def test_letter_case_in_a_name_matters_only_where_it_tells_two_items_apart(imported, send):
    imported([mmau_record(0), mmau_record(1, id="Qa"), mmau_record(2, id="qA")])
    result = send(["ITEM-0__b.PNG", "Qa__A.png", "qa__B.png"])
    assert [(each["id"], each["option"]) for each in result["changes"]] == [("item-0", "B"), ("Qa", "A")]
    assert list(result["unused"]) == ["qa__B.png"]


def test_first_images_join_a_running_review_and_never_pass_on_an_earlier_acceptance(imported, send):
    imported(2)
    send(names(0, "AB"))
    open_study()
    reviewer = Reviewer("a")
    reviewer.review_all({})
    assert status(0) == "validated"
    assert send(names(0, "CD") + names(1))["added"] == 6
    assert [status(0), status(1)] == ["images-not-reviewed"] * 2
    reviewer.review_all({})
    assert [status(0), status(1)] == ["validated"] * 2


def test_a_format_without_room_for_images_gives_way_to_earmarks(imported, send, admin, edit, exported):
    imported(2)
    Benchmark.objects.update(source_is_sound=True)
    command("release", "b")
    send(names())
    open_study()
    Reviewer("a").review_all({})
    command("release", "b")
    for query in ("", "release=2"):
        files = exported_zip(admin, query)
        first, second = map(json.loads, files.read("bench.earmark.jsonl").splitlines())
        assert [files.read(option["media"][0]) for option in first["options"]] == list(map(png_bytes, names()))
        assert second["options"][0] == {"text": "right 1"}
    assert "options have images" in admin.get("/api/v1/benchmarks/b/export/?as=mmau").json()["detail"]
    assert exported("release=1") == [mmau_record(0), mmau_record(1)]
    for query in ("only=task=music", "only=task=music&release=2"):
        assert exported(query) == [mmau_record(1)]
    edit({"turn-0": "Can it still be edited?"})


def test_a_table_with_image_columns_and_earmarks_format_keep_their_own_files(tmp_path, send, admin):
    put_media(tmp_path / "b", ["0.wav", "1.wav", "dog.png", "cat.png"])
    rows = ["id,audio,question,A,B,image_A,image_B,answer", "item-0,0.wav,Which?,dog,cat,,,A"]
    (tmp_path / "b/t.csv").write_text("\n".join([*rows, "item-1,1.wav,Who?,dog,cat,dog.png,cat.png,B\n"]))
    command("import", tmp_path / "b/t.csv", "--name=b")
    send(names(0, "AB"))
    assert f"dog,cat,{','.join(paths())},A" in exported_zip(admin, "all=1").read("t.csv").decode()
    command("delete", "benchmark", "b")
    command("import", write_benchmark(tmp_path / "e", [earmark_record(0)]), "--name=b")
    send(names(0, "A"))
    assert json.loads(exported_zip(admin, "all=1").read("bench.jsonl"))["options"][0]["media"] == paths()


def test_a_new_version_of_the_file_keeps_the_images_of_unchanged_options(tmp_path, imported, send, edit):
    imported(3)
    send(names(0) + names(1) + names(2))
    before = [paths(n) for n in range(3)]
    edit({"turn-0": "Ours?"}, 2)
    changed = mmau_record(1, question="New?", choices=["right 1", "other", "odd 1", "silly 1"])
    path = write_benchmark(tmp_path / "b", [mmau_record(0), changed, mmau_record(2, question="Theirs?")])
    result = command("import", path, "--name=b")
    assert (result["changed"], result["clashing"]) == (1, 1)
    command("conflicts", "b", "--take=file")
    assert [item(n).current.content.question for n in range(3)] == ["Question 0?", "New?", "Theirs?"]
    assert [paths(n) for n in range(3)] == [before[0], before[1][:1] + before[1][2:], before[2]]

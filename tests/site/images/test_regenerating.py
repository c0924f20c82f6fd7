import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from annotation.services.operations import worker
from tests.site.helpers.driving import command, item, status
from tests.site.helpers.images import Reviewer, exported_zip, image_study, number_of, open_study, paths, rule
from tests.support.files import png_bytes, wav_bytes, write_benchmark, zip_bytes
from tests.support.pictured import mark, pictured_record


@pytest.fixture
def upload(tmp_path):
    def send(files):
        (tmp_path / "new.zip").write_bytes(zip_bytes(files))
        return command("images", "b", tmp_path / "new.zip")

    return send


def listed(*options):
    return [(row["id"], row["option"], row["state"]) for row in command("images", "b", *options)["to_regenerate"]]


def sheet(client, query=""):
    shown = client.get(f"/benchmarks/b/images/?{query}").context["standings"]
    return {f"{each.item.position}{each.image.label}": each.state for each in shown}


def saved(image, kind="PNG"):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


def test_the_list_has_reasons_and_notes_and_no_live_formula(tmp_path, admin):
    record = pictured_record(0, id="=cmd()")
    record["options"][1]["text"] = "-3 dB, 猫"
    image_study(tmp_path, [record], 2)
    Reviewer("a").review(mark(1, "unclear", note='@SUM(1);=2 "x"'))
    Reviewer("b").review(mark(1, "harmful", "unclear", note="Darker"))
    data = admin.get("/benchmarks/b/images/regenerate.csv").content
    [row] = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert row == {
        "id": "'=cmd()",
        "option": "B",
        "text": "'-3 dB, 猫",
        "question": "Question 0?",
        "path": "images/0/cat.png",
        "file": row["file"],
        "state": "marked",
        "reasons": "unclear; harmful",
        "notes": '\'@SUM(1);=2 "x"\nDarker',
    }
    command("images", "b", "--list", tmp_path / "list.csv")
    assert (tmp_path / "list.csv").read_bytes() == data
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / row["file"]).write_bytes(png_bytes("new"))
    assert (row["file"][:4], command("images", "b", tmp_path / "new")["images"]) == ("cmd_", 1)


def test_only_items_with_a_new_image_return_and_the_reviewer_sees_which(tmp_path, admin):
    image_study(tmp_path, 3)
    reviewer = Reviewer("a")
    reviewer.review_all({0: [mark(2)], 1: [mark(0)]})
    jpeg = saved(Image.open(io.BytesIO(png_bytes("new"))), "JPEG")
    archive = SimpleUploadedFile("new.zip", zip_bytes({"out/images/0/bird.jpg": jpeg, "out/<i>.png": png_bytes()}))
    job = admin.post("/benchmarks/b/images/upload/", {"archive": archive}).url
    worker.run_waiting_jobs()
    admin.post(job)
    worker.run_waiting_jobs()
    page = admin.get(job).content.decode()
    assert all(each in page for each in ("Replaced 1 image in 1 item", "&lt;i&gt;.png", "It matches no image"))
    assert [status(n) for n in range(3)] == ["images-not-reviewed", "disputed", "validated"]
    assert (listed(), sheet(admin, "state=new")) == ([("item-1", "A", "marked")], {"0C": "new"})
    seat = reviewer.next()
    assert (number_of(seat), seat["details"]) == (0, {"images": 4, "new": [2]})
    assert (reviewer.review()["state"], status()) == ("finished", "validated")
    assert (paths()[2].endswith(".jpg"), exported_zip(admin).read(paths()[2])) == (True, jpeg)


def test_what_is_sent_back_stays_listed_until_it_is_replaced_or_accepted(tmp_path, admin, upload):
    image_study(tmp_path)
    reviewer = Reviewer("a")
    reviewer.review(mark(0, note="Bigger"), mark(1), mark(2))
    rule(admin, image_A="send-back", note_A="No text", image_B="send-back")
    assert (status(), listed()) == ("images-not-reviewed", [("item-0", label, "sent-back") for label in "AB"])
    assert command("images", "b")["to_regenerate"][0]["notes"] == "No text\nBigger"
    assert sheet(admin) == {"0A": "sent-back", "0B": "sent-back", "0C": "unmarked", "0D": "unmarked"}
    upload({"dog.png": png_bytes("second")})
    assert listed() == [("item-0", "B", "sent-back")]
    assert reviewer.next()["details"] == {"images": 4, "new": [0], "sent_back": [1]}
    reviewer.review(mark(0))
    # It answers to its first name again, and its path does not grow.
    assert (upload({"dog.png": png_bytes("third")})["images"], len(paths()[0])) == (1, len("images/0/dog-.png") + 12)
    reviewer.review()
    assert (status(), listed()) == ("validated", [])


def test_an_edit_of_the_text_does_not_forget_a_marked_image(tmp_path, edit):
    image_study(tmp_path)
    reviewer = Reviewer("a")
    reviewer.review(mark(0, "harmful"))
    edit({"option-o1": "kitten"})
    assert listed() == [("item-0", "A", "sent-back")]
    assert reviewer.next()["details"] == {"images": 4, "new": [1], "sent_back": [0]}


def test_a_new_version_keeps_the_marks_of_the_images_that_it_leaves(tmp_path):
    image_study(tmp_path, 2)
    Reviewer("a").review_all({0: [mark(0), mark(1)], 1: [mark(2)]})
    records = [pictured_record(number) for number in range(2)]
    for number, record in enumerate(records):
        record["options"][0]["media"] = [f"images/{number}/puppy.png"]
    command("import", write_benchmark(tmp_path / "b", records), "--name=b")
    assert listed() == [("item-0", "B", "sent-back"), ("item-1", "C", "sent-back")]


def test_an_accepted_image_can_be_sent_back(tmp_path, admin):
    image_study(tmp_path)
    Reviewer("a").review()
    rule(admin, image_D="send-back")
    assert (status(), listed()) == ("images-not-reviewed", [("item-0", "D", "sent-back")])
    rule(admin)
    assert (status(), listed()) == ("validated", [])


def test_a_shared_path_is_replaced_only_where_it_was_marked_however_often_it_is_uploaded(tmp_path, upload):
    options = pictured_record(0)["options"]
    image_study(tmp_path, [pictured_record(n, options=options) for n in range(2)])
    Reviewer("a").review_all({1: [mark(0)]})
    results = [upload({"images/0/dog.png": png_bytes("new")}) for _ in range(2)]
    assert [(each["images"], each["unchanged"], each["unused"]) for each in results] == [(1, 0, {}), (0, 1, {})]
    assert (paths(0)[0], status(0), item(1).revision.number) == ("images/0/dog.png", "validated", 2)


def test_uploading_the_whole_folder_again_undoes_no_replacement(tmp_path):
    image_study(tmp_path, 2)
    reviewer = Reviewer("a")
    for _ in range(2):
        first = number_of(reviewer.next()) == 0
        reviewer.review(mark(0, replacement=reviewer.attach("better")) if first else mark(1))
    (tmp_path / "b/images/1/cat.png").write_bytes(png_bytes("new"))
    result = command("images", "b", tmp_path / "b/images")
    assert (result["images"], result["items"], result["unchanged"], result["unused"]) == (1, 1, 7, {})
    assert (status(0), item(0).revision.number) == ("validated", 2)


def test_files_that_cannot_be_placed_are_reported_and_the_rest_are_used(tmp_path, upload):
    image_study(tmp_path, 2)
    result = upload(
        {
            "dog.png": png_bytes("whose"),
            "7/cat.png": png_bytes("no such folder"),
            "0/cat.png": png_bytes("one"),
            "item-0__B.webp": png_bytes("two"),
            "0/bird.png": png_bytes("cut")[:70],
            "0/rain.png": wav_bytes(),
            "1/rain.png": png_bytes("good"),
            "1/rain.txt": b"a caption",
            ".DS_Store": b"x",
        }
    )
    causes = {
        "0/bird.png": "damaged",
        "0/cat.png": "for the same image",
        "0/rain.png": "not a PNG",
        "1/rain.txt": "not a PNG",
        "7/cat.png": "matches no image",
        "dog.png": "fits both images/0/dog.png and images/1/dog.png",
        "item-0__B.webp": "for the same image",
    }
    assert list(result["unused"]) == list(causes)
    assert all(cause in result["unused"][name] for name, cause in causes.items())
    assert (result["images"], [item(n).revision.number for n in range(2)]) == (1, [1, 2])


def test_an_upload_that_is_no_folder_of_files_is_refused(tmp_path, capsys):
    image_study(tmp_path)
    (tmp_path / "empty").mkdir()
    for name, cause in (("empty", "no files"), ("absent", "no such folder"), ("b/bench.jsonl", "a folder or a zip")):
        with pytest.raises((CommandError, SystemExit)) as refusal:
            command("images", "b", tmp_path / name)
        assert cause in str(refusal.value) + capsys.readouterr().err


def test_the_contact_sheet_narrows_to_the_images_with_a_state_or_finding(tmp_path, admin):
    path = write_benchmark(tmp_path / "b", [pictured_record(n) for n in range(4)])
    folder = tmp_path / "b/images"
    (folder / "0/cat.png").write_bytes(saved(Image.new("RGB", (99, 99))))
    (folder / "1/bird.png").write_bytes(saved(Image.open(folder / "1/dog.png").resize((192, 128), 0), "JPEG"))
    (folder / "3/rain.png").unlink()
    findings = {"blank-image": 1, "similar-images": 1, "missing-media": 1}
    assert [command("import", path, "--name=b", *dry)["findings"] for dry in (["--dry-run"], [])] == [findings] * 2
    assert (listed(), [each[:2] for each in listed("--findings")]) == (
        [],
        [("item-0", "B"), ("item-1", "A"), ("item-1", "C"), ("item-3", "D")],
    )
    open_study()
    Reviewer("a").review_all({0: [mark(1)]})
    assert len(sheet(admin)) == 16
    assert sheet(admin, "state=marked") == sheet(admin, "finding=blank-image") == {"0B": "marked"}
    assert sheet(admin, "finding=similar-images&state=accepted") == {"1A": "accepted", "1C": "accepted"}
    assert (list(sheet(admin, "finding=missing-media")), len(sheet(admin, "state=waiting"))) == (["3D"], 4)
    assert sheet(admin, "state=%00") == sheet(admin, "q=zebra") == {}
    counts = admin.get("/benchmarks/b/images/").context["counts"]
    assert counts == {"accepted": 2, "sent-back": 0, "marked": 1, "new": 0, "waiting": 1}


def test_the_contact_sheets_queries_do_not_grow_with_its_images(tmp_path, admin):
    image_study(tmp_path, 12)
    Reviewer("a").review_all({n: [mark(0)] for n in range(0, 12, 2)})
    counts = []
    for query in ("q=item-10", ""):
        with CaptureQueriesContext(connection) as queries:
            sheet(admin, query)
        counts.append(len(queries))
    assert counts[0] == counts[1]

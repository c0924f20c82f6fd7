import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from PIL import Image, PngImagePlugin

from annotation.kinds.base import MAX_ATTACHMENT_BYTES
from annotation.models import Answer, Asset, Attachment, Decision, Dispute, Seen
from annotation.services.studies.seats import attachments
from tests.site.helpers.driving import Annotator, add_study, command, item, signed_in, status
from tests.site.helpers.images import Reviewer, exported_zip, image_study, open_study, paths, rule
from tests.support.files import png_bytes, put_media, wav_bytes, write_benchmark
from tests.support.pictured import WORDS, mark, pictured_record


def test_a_set_is_accepted_once_everyone_accepts_every_image(tmp_path):
    image_study(tmp_path, 1, 2)
    first = Reviewer("a")
    seat = first.next()
    assert [option["text"] for option in seat["options"]] == [f"{word} 0" for word in WORDS]
    assert first.fetch(seat["options"][1]) == png_bytes("images/0/cat.png")
    first.review()
    assert status() == "images-not-reviewed"
    Reviewer("b").review()
    assert (status(), Seen.objects.filter(key_shown=True).count()) == ("validated", 0)


def test_an_option_without_an_image_is_shown_and_cannot_be_marked(tmp_path):
    record = pictured_record(0)
    record["options"].insert(1, {"text": "None of these"})
    image_study(tmp_path, [record])
    reviewer = Reviewer("a")
    seat = reviewer.next()
    assert (seat["details"], seat["options"][4]) == ({"images": 4}, {"text": "None of these", "media": []})
    assert reviewer.post(seat, marks=[mark(4)]).status_code == 400
    reviewer.review(mark(1))
    assert [(row["option"], row["text"]) for row in command("images", "b")["to_regenerate"]] == [("C", "cat 0")]


def test_a_sole_reviewers_replacement_is_the_revision_and_is_exported(tmp_path, admin):
    record = pictured_record(0)
    record["options"][2]["media"] = record["options"][1]["media"]
    image_study(tmp_path, [record])
    reviewer = Reviewer("a")
    new = reviewer.attach("better")
    reviewer.review(mark(2, "fits-another", replacement=new))
    assert (status(), item().revision.author) == ("validated", "a")
    archive, path = exported_zip(admin), f"images/0/cat-{new[:12]}.png"
    record["options"][2]["media"] = [path]
    assert json.loads(archive.read("bench.jsonl")) == record
    assert (archive.read(path), archive.read("images/0/cat.png")) == (
        png_bytes("better"),
        png_bytes("images/0/cat.png"),
    )
    command("import", tmp_path / "b/bench.jsonl", "--name=b")
    assert (reviewer.next()["state"], paths()[2], status()) == ("finished", path, "validated")


def test_a_tables_export_carries_the_replacement_too(tmp_path, admin):
    put_media(tmp_path, ["a.wav", "dog.png", "cat.png"])
    (tmp_path / "t.csv").write_text(
        "id,question,audio,A,B,one,two,answer\nitem-0,What?,a.wav,dog,cat,dog.png,cat.png,A\n"
    )
    command("import", tmp_path / "t.csv", "--name=b", "--map=option-media=one", "--map=option-media=two")
    open_study()
    reviewer = Reviewer("a")
    new = reviewer.attach("better")
    reviewer.review(mark(1, replacement=new))
    archive = exported_zip(admin)
    assert archive.read("t.csv").decode().split()[1] == f"item-0,What?,a.wav,dog,cat,dog.png,cat-{new[:12]}.png,A"
    assert archive.read(f"cat-{new[:12]}.png") == png_bytes("better")


def test_a_replacement_beside_another_mark_is_applied_and_disputed_and_can_be_taken_back(tmp_path):
    image_study(tmp_path)
    reviewer, before = Reviewer("a"), paths()
    seat, new = reviewer.next(), reviewer.attach("better")
    marks = [mark(0, "unclear", note="", replacement=new), mark(3, "harmful", note="A face", replacement=None)]
    previous = reviewer.review(*marks)["previous"]
    assert (status(), Dispute.objects.get().reason, paths()[0]) == (
        "disputed",
        "marked",
        f"images/0/dog-{new[:12]}.png",
    )
    assert previous["given"]["marks"] == marks
    reviewer.review(marks[0], seat=seat, revise=True)
    assert (status(), item().revision.number) == ("validated", 2)
    reviewer.review(seat=seat, revise=True)
    assert (status(), paths()) == ("validated", before)


def test_with_several_reviewers_the_adjudicator_chooses_among_the_replacements(tmp_path, admin):
    image_study(tmp_path, 1, 2)
    offered = {}
    for reviewer, name in ((Reviewer("a"), "one"), (Reviewer("b"), "two")):
        offered[name] = reviewer.attach(name)
        reviewer.review(mark(1, "misleading", note=f"<b>{name}</b>", replacement=offered[name]))
    assert (status(), item().revision.number, command("images", "b")["to_regenerate"]) == ("disputed", 1, [])
    page = admin.get(Dispute.objects.get().get_absolute_url()).content.decode()
    assert all(each in page for each in ("Marked in 2 of 2 reviews", "&lt;b&gt;two", *offered.values()))
    rule(admin, image_B="", expect=400)
    rule(admin, image_A=offered["two"], expect=400)
    rule(admin, image_B=offered["two"], image_D="upload", file_D=SimpleUploadedFile("x.gif", png_bytes("mine")))
    archive = exported_zip(admin)
    assert [archive.read(paths()[n]) for n in (1, 3)] == [png_bytes("two"), png_bytes("mine")]
    assert (status(), Decision.objects.get().ruling, Reviewer("c").next()["state"]) == ("validated", "edit", "finished")


def test_the_adjudicator_can_keep_a_marked_image_or_undo_a_replacement(tmp_path, admin):
    image_study(tmp_path)
    reviewer, before = Reviewer("a"), item().current.content
    reviewer.review(mark(0, replacement=reviewer.attach("worse")), mark(1))
    rule(admin, image_A=before.options[0].media[0].asset)
    assert (status(), item().current.content) == ("validated", before)


def test_a_ruling_that_cannot_stand_saves_nothing(tmp_path, admin):
    image_study(tmp_path)
    assert b"nothing to decide yet" in rule(admin, expect=400).content
    reviewer = Reviewer("a")
    seat = reviewer.next()
    seen = reviewer.review(mark(0)) and Answer.objects.get().pk
    reviewer.review(mark(1), seat=seat, revise=True)
    for fields, cause in [
        ({"answers_seen": seen}, "More answers came in"),
        ({"base": 7}, "Someone changed this item"),
        ({"reason": " "}, "Give a reason"),
        ({"image_A": "upload"}, "Choose the file"),
        ({"image_A": "upload", "file_A": SimpleUploadedFile("a.png", wav_bytes())}, "not a PNG, JPEG or WebP"),
        ({"image_A": "send-back", "note_A": "\0"}, "Null characters"),
    ]:
        assert cause in rule(admin, expect=400, **fields).content.decode()
    assert (Decision.objects.count(), item().revision.number, status()) == (0, 1, "disputed")


def test_replacing_before_any_review_accepts_nothing(tmp_path, admin):
    image_study(tmp_path)
    rule(admin, image_A="upload", file_A=SimpleUploadedFile("a.png", png_bytes("new")))
    assert (item().revision.number, status(), Decision.objects.count()) == (2, "images-not-reviewed", 0)


@pytest.mark.parametrize(
    "marks",
    [
        None,
        [1],
        [mark(9)],
        [mark(True)],
        [mark(0), mark(0)],
        [{"image": 0, "reasons": []}],
        [mark(0, ["ugly"])],
        [mark(0, note="\0")],
        [mark(0, note="x" * 2001)],
        [mark(0, replacement={})],
        [mark(0, replacement="0" * 64)],
    ],
)
def test_a_malformed_answer_is_refused(tmp_path, marks):
    image_study(tmp_path)
    reviewer = Reviewer("a")
    assert (reviewer.post(reviewer.next(), marks=marks).status_code, Answer.objects.count()) == (400, 0)


def test_an_attachment_serves_one_assignment_and_is_shown_to_its_sender_and_staff(tmp_path, admin):
    image_study(tmp_path, 2, 2)
    mine, other = Reviewer("a"), Reviewer("b")
    seat = mine.next()
    reply = mine.upload(seat, png_bytes("new")).json()
    assert (mine.upload(seat, png_bytes("new")).json(), Attachment.objects.count()) == (reply, 1)
    adjudicator = signed_in(command("invite", "s", "c", "--role=adjudicator")["link"])
    clients = (mine.client, adjudicator, admin, other.client, Client())
    assert [client.get(reply["url"]).status_code for client in clients] == [200, 200, 200, 404, 401]
    assert other.upload(seat, png_bytes("x")).status_code == 404
    naming = [mark(0, replacement=reply["attachment"])]
    assert other.post(other.next(), marks=naming).status_code == 400
    assert mine.post(mine.review(), marks=naming).status_code == 400


def test_an_attachment_must_be_a_whole_image_of_bounded_size(tmp_path, monkeypatch):
    image_study(tmp_path)
    reviewer, assets = Reviewer("a"), Asset.objects.count()
    seat = reviewer.next()
    for data, cause in [
        (wav_bytes(), "not a PNG, JPEG or WebP"),
        (png_bytes()[:70], "damaged"),
        (b"<svg></svg>", "SVG"),
        (b"", "empty"),
        (png_bytes().ljust(MAX_ATTACHMENT_BYTES + 1), "limit of 20 MB"),
        (png_bytes().ljust(MAX_ATTACHMENT_BYTES + 2**17), "limit of 20 MB"),
    ]:
        reply = reviewer.upload(seat, data)
        assert (reply.status_code, cause in reply.json()["detail"]) == (400, True), cause
    assert reviewer.client.post(f"/api/v1/seats/{seat['seat']}/attachments/", {"x": "y"}).status_code == 400
    assert (Attachment.objects.count(), Asset.objects.count()) == (0, assets)
    same = reviewer.attach("images/0/dog.png")
    assert "the same as the image" in reviewer.post(seat, marks=[mark(0, replacement=same)]).json()["detail"]
    monkeypatch.setattr(attachments, "MAX_PER_ASSIGNMENT", 1)
    assert "cannot upload more images" in reviewer.upload(seat, png_bytes()).json()["detail"]
    add_study("baseline")
    asked = Reviewer("b", "baseline")
    assert "takes no attachments" in asked.upload(asked.next(), png_bytes()).json()["detail"]


def matching(reviewer, seat, swap=()):
    """The right label for each image, told by its bytes, but for the pair of words to swap."""
    labels, number = seat["details"]["labels"], seat["details"]["labels"][0].split()[1]
    words = {png_bytes(f"images/{number}/{word}.png"): word for word in WORDS}
    mistaken = dict(zip(swap, reversed(swap), strict=True))
    found = (words[reviewer.fetch(part)] for part in seat["options"])
    return [labels.index(f"{mistaken.get(word, word)} {number}") for word in found]


def test_blind_matching_sends_nothing_that_gives_the_match_away(tmp_path):
    path = write_benchmark(tmp_path / "b", [pictured_record(0)])
    prompt = PngImagePlugin.PngInfo()
    prompt.add_text("prompt", "a photo of a dog")
    Image.open(io.BytesIO(png_bytes("images/0/dog.png"))).save(tmp_path / "b/images/0/dog.png", pnginfo=prompt)
    command("import", path, "--name=b")
    open_study(12, "--set=blind=yes")
    screens, orders = set(), set()
    for reviewer in (Reviewer(f"r{n}") for n in range(12)):
        seat = reviewer.next()
        screens.add(json.dumps(seat).replace(seat["seat"], ""))
        orders.add(tuple(matching(reviewer, seat)))
        assert not any(b"dog" in reviewer.fetch(part) for part in seat["options"])
    # Everyone was sent the same, although their images came in different orders.
    assert (len(screens), len(orders) > 3) == (1, True)
    assert [part["text"] for part in seat["options"]] == [""] * 4
    assert not any(secret in screens.copy().pop() for secret in ("png", "item-0", "even", "revealed"))


def test_the_match_is_locked_and_then_the_review_goes_on_in_the_same_order(tmp_path, admin):
    image_study(tmp_path, 1, 1, "--set=blind=yes")
    reviewer = Reviewer("a")
    seat = reviewer.next()
    assert reviewer.post(seat, marks=[]).status_code == 400
    assert [reviewer.step(seat, matches=each).status_code for each in ([0], [0, 1, 2, 4], [0, 1, 2, None])] == [400] * 3
    right = matching(reviewer, seat)
    shown = reviewer.step(seat, matches=matching(reviewer, seat, ("dog", "cat"))).json()
    assert reviewer.step(seat, matches=right).json() == shown
    texts = [part["text"] for part in shown["options"]]
    assert (texts, shown["details"]["matched"][texts.index("dog 0")]) == ([f"{WORDS[n]} 0" for n in right], "cat 0")
    reviewer.review(mark(texts.index("cat 0"), "fits-another"))
    assert [row["path"] for row in command("images", "b")["to_regenerate"]] == ["images/0/cat.png"]
    assert "matched it to “<bdi>dog 0" in admin.get(f"/items/{item().pk}/images/").content.decode()


def test_the_share_matched_leaves_out_whoever_had_met_the_item(tmp_path, admin):
    image_study(tmp_path, 1, 3, "--set=blind=yes")
    add_study("baseline")
    Annotator("knows", "baseline").next()
    for name, swap in (("a", ()), ("b", ("dog", "cat")), ("knows", ())):
        reviewer = Reviewer(name)
        seat = reviewer.next()
        reviewer.step(seat, matches=matching(reviewer, seat, swap))
        reviewer.review()
    report = command("report", "s")
    # Dog and cat are matched by one of two, and bird and rain by both: (.5 + .5 + 1 + 1) / 4.
    assert (report["accuracy"]["value"], report["accuracy"]["n"], report["chance"]) == (0.75, 4, 0.25)
    assert (report["listed"]["mismatched"], status()) == (["item-0"], "validated")
    assert "Random guessing would get 25.0%" in admin.get("/studies/s/?by=parity").content.decode()


def test_the_report_counts_images_and_a_second_round_does_not_count_them_again(tmp_path, admin):
    image_study(tmp_path, 2, 2)
    a, b = Reviewer("a"), Reviewer("b")
    a.review_all({0: [mark(0), mark(1, "unclear", "misleading")]})
    b.review_all({0: [mark(0)], 1: [mark(3)]})
    report = command("report", "s", "--by=parity")
    # Of 16 verdicts on 8 images, 3 say irrelevant and 4 are marks. The two passwords differ on 2 images.
    assert [report[name]["value"] for name in ("relevant_share", "accept_share")] == [13 / 16, 12 / 16]
    assert (report["relevant_share"]["n"], report["marked_images"], "accuracy" in report) == (8, 3, False)
    # Alpha is 1 - (16 - 1) * 2 / (12 * 4).
    assert [report["agreement"][name]["value"] for name in ("observed", "alpha")] == pytest.approx([6 / 8, 0.375])
    found = {reason: each["images"] for reason, each in report["reasons"].items() if each["images"]}
    assert (found, report["listed"]["unclear"]) == ({"irrelevant": 2, "unclear": 1, "misleading": 1}, ["item-0"])
    assert [(row["value"], row["relevant_share"]["value"]) for row in report["by_tag"]] == [
        ("even", 6 / 8),
        ("odd", 7 / 8),
    ]
    assert "81.2%" in admin.get("/studies/s/?by=parity").content.decode()

    (tmp_path / "new").mkdir()
    (tmp_path / "new/item-1__D.png").write_bytes(png_bytes("new"))
    command("images", "b", tmp_path / "new")
    a.review()
    b.review()
    again = command("report", "s")
    assert (again["images"], again["relevant_share"]["value"]) == (8, 13 / 16)
    assert again["first_round"]["relevant_share"] == report["relevant_share"]
    assert (again["regenerated"]["images"], again["regenerated"]["accept_share"]["value"]) == (1, 1)
    assert "Round 2, replacements" in admin.get("/studies/s/").content.decode()


def test_a_copy_of_the_marked_image_is_no_replacement(tmp_path):
    image_study(tmp_path)
    reviewer, copy = Reviewer("a"), io.BytesIO()
    seat = reviewer.next()
    Image.open(io.BytesIO(reviewer.fetch(seat["options"][0]))).save(copy, "PNG", compress_level=0)
    attachment = reviewer.upload(seat, copy.getvalue()).json()["attachment"]
    refused = reviewer.post(seat, marks=[{"image": 0, "reasons": ["unclear"], "replacement": attachment}])
    assert (refused.status_code, status()) == (400, "images-not-reviewed")

"""An upload of images or translations leaves alone what people have accepted or proposed, unless it is asked not to."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.site.helpers import translating
from tests.site.helpers.driving import command, item, status
from tests.site.helpers.images import Reviewer, image_study, number_of, paths, rule
from tests.site.helpers.reviewing import Speaker, review_study, state
from tests.site.helpers.translating import finish_jobs, record, said
from tests.support.files import png_bytes, zip_bytes
from tests.support.layouts import as_lines
from tests.support.pictured import mark, pictured_record

upload, german = translating.upload, translating.german
DOG = "images/0/dog.png"
NEW_QUESTION = "Was für ein Tier ist zu hören?"


@pytest.fixture
def send(tmp_path):
    def run(files, *flags):
        (tmp_path / "new.zip").write_bytes(zip_bytes(files))
        return command("images", "b", tmp_path / "new.zip", *flags)

    return run


def sharing_images(tmp_path, answers=1):
    image_study(tmp_path, [pictured_record(n, options=pictured_record(0)["options"]) for n in range(2)], answers)


def revisions():
    return [item(n).revision.number for n in range(2)]


def previewed(admin, files):
    job = admin.post("/benchmarks/b/images/upload/", {"archive": SimpleUploadedFile("new.zip", zip_bytes(files))}).url
    finish_jobs()
    return job


@pytest.mark.parametrize("name", [DOG, "item-0__A.png"])
def test_an_accepted_image_is_replaced_only_on_request(tmp_path, send, name):
    image_study(tmp_path)
    Reviewer("a").review()
    result = send({name: png_bytes("new")})
    assert (result["images"], paths()[0], status()) == (0, DOG, "validated")
    assert [(each["id"], each["option"], each["file"]) for each in result["kept_accepted"]] == [("item-0", "A", name)]
    assert [send({name: png_bytes("new")}, "--replace-accepted")["images"] for _ in range(2)] == [1, 0]
    assert status() == "images-not-reviewed"


def test_a_shared_path_neither_closes_a_proposal_nor_reaches_the_other_item(tmp_path, send):
    sharing_images(tmp_path, 2)
    a = Reviewer("a")
    for _ in range(2):
        a.review(*([mark(0, replacement=a.attach("better"))] if number_of(a.next()) == 1 else []))
    Reviewer("b").review_all({})
    result = send({DOG: png_bytes("new")})
    assert (result["images"], revisions(), status(0), status(1)) == (0, [1, 1], "validated", "disputed")
    assert ([each["id"] for each in result["kept_proposals"]], result["kept_accepted"]) == (["item-1"], [])
    assert (send({DOG: png_bytes("new")}, "--close-proposals")["images"], revisions()) == (1, [1, 2])


@pytest.mark.parametrize("is_finished", [True, False])
def test_a_new_image_waits_for_the_proposal_about_its_neighbour(tmp_path, send, admin, is_finished):
    image_study(tmp_path, 1, 2)
    a, files = Reviewer("a"), {"item-0__B.png": png_bytes("new")}
    a.review(mark(0, replacement=a.attach("better")), mark(1))
    if is_finished:
        Reviewer("b").review()
    assert (send(files)["images"], item().revision.number) == (0, 1)
    if is_finished:
        rule(admin, image_B="send-back")
        assert send(files)["images"] == 1


def test_an_old_upload_is_harmless_after_its_image_was_replaced_again(tmp_path, send):
    sharing_images(tmp_path)
    reviewer = Reviewer("a")
    reviewer.review_all({1: [mark(0)]})
    send({DOG: png_bytes("new")})
    reviewer.review(mark(0, replacement=reviewer.attach("better")))
    for flags in ([], ["--replace-accepted"]):
        assert (send({DOG: png_bytes("new")}, *flags)["unchanged"], revisions()) == (1, [1, 3])


def test_a_dry_run_lists_the_changes_and_makes_none(tmp_path, send):
    image_study(tmp_path)
    result = send({DOG: png_bytes("new")}, "--dry-run")
    assert [(each["id"], each["option"], each["path"]) for each in result["changes"]] == [("item-0", "A", DOG)]
    assert (result["images"], item().revision.number) == (1, 1)


@pytest.mark.parametrize(("typed", "revision"), [("y", 2), ("", 1)])
def test_in_a_terminal_the_command_shows_the_changes_and_asks(tmp_path, send, monkeypatch, capsys, typed, revision):
    image_study(tmp_path)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda: typed)
    send({DOG: png_bytes("new")})
    assert f"item-0 A: {DOG}" in capsys.readouterr().err
    assert item().revision.number == revision


@pytest.mark.parametrize(("form", "expected"), [({}, [2, 1]), ({"replace_accepted": "on"}, [2, 2])])
def test_the_browser_shows_the_changes_first(tmp_path, admin, form, expected):
    image_study(tmp_path, 2)
    Reviewer("a").review_all({0: [mark(0)]})
    job = previewed(admin, {DOG: png_bytes("new"), "images/1/dog.png": png_bytes("other")})
    assert revisions() == [1, 1]
    assert all(words in admin.get(job).text for words in ("What this upload would change", "Accepted images"))
    for _ in range(2):
        admin.post(job, {"apply": "", **form})
        finish_jobs()
    assert revisions() == expected


def test_only_what_was_shown_is_applied(tmp_path, admin):
    image_study(tmp_path, 2)
    job = previewed(admin, {DOG: png_bytes("new"), "images/1/dog.png": png_bytes("other")})
    Reviewer("a").review_all({0: [mark(0)]})
    admin.post(job, {"apply": "", "replace_accepted": "on"})
    finish_jobs()
    assert (revisions(), status(1)) == ([2, 1], "validated")
    assert "changed after the preview" in admin.get(job).text


def test_adding_media_replaces_no_image(tmp_path):
    image_study(tmp_path)
    Reviewer("a").review()
    (tmp_path / "b" / DOG).write_bytes(png_bytes("new"))
    assert (command("media", "b", tmp_path / "b")["changed"], status()) == (0, "validated")


def test_an_accepted_translation_is_replaced_only_on_request(german, upload):
    german(1)
    review_study()
    Speaker("a").review()
    result = upload([record(0, "de", question=NEW_QUESTION)])
    assert (result["changed"], state()) == (0, "accepted")
    assert [row["id"] for row in result["listed"]["kept_accepted"]] == ["item-0"]
    upload([record(0, "de", question=NEW_QUESTION)], "--replace-accepted")
    assert (said()[0], state()) == (NEW_QUESTION, "not-reviewed")


def test_the_browser_asks_before_it_replaces_an_accepted_translation(german, admin):
    german(1)
    review_study()
    Speaker("a").review()
    file = SimpleUploadedFile("de.jsonl", as_lines([record(0, "de", question=NEW_QUESTION)]))
    job = admin.post("/benchmarks/b/translations/upload/", {"file": file, "language": "de", "dry_run": "on"}).url
    finish_jobs()
    assert 'name="replace_accepted"' in admin.get(job).text
    admin.post(job, {"apply": "", "replace_accepted": "on"})
    finish_jobs()
    assert said()[0] == NEW_QUESTION

"""The default instructions fit the study's task, and annotators read them and refusals in their language."""

import uuid

import pytest
from django.test import Client

from annotation.kinds import kind_named
from annotation.models import Study
from tests.site.helpers.driving import Annotator
from tests.site.helpers.images import Reviewer, image_study

STORED_BY_0_1 = """\
Each image should show the option above it, so that someone who saw only the images could still choose.

- If every image is good, press **Enter**.
- Otherwise press the number of an image, and say what is wrong with it.
- You can drop or paste a replacement, or leave a note for whoever generates it again.
"""


def in_german(annotator):
    return annotator.client.get(f"/annotate/{Study.objects.get().name}/", headers={"Accept-Language": "de"}).text


@pytest.mark.parametrize("blind", ["yes", "no"])
def test_only_a_blind_image_study_explains_matching(tmp_path, blind):
    image_study(tmp_path, 1, 1, f"--set=blind={blind}")
    reviewer = Reviewer("a")
    shown = reviewer.next()["instructions"]
    explains = ("without their texts" in shown["html"], "ohne ihre Texte" in in_german(reviewer))
    assert (shown["is_default"], *explains) == (True, blind == "yes", blind == "yes")


@pytest.mark.parametrize(("added", "start"), [("", "First you see"), (" Be quick.", "Each image should")])
def test_the_form_adapts_the_text_unless_it_was_changed(tmp_path, admin, added, start):
    image_study(tmp_path)
    text = kind_named("image").default_instructions.replace("\n", "\r\n") + added
    form = {"name": "blind", "answers": 1, "seed": 1, "blind": "yes", "instructions": text}
    assert admin.post("/benchmarks/b/new-study/?kind=image", form).status_code == 302
    assert Study.objects.get(name="blind").instructions.get().markdown.startswith(start)


def test_a_baseline_without_audio_does_not_ask_people_to_listen(study):
    study(1, 1, "--set=inputs=none")
    annotator = Annotator("a")
    html = annotator.next()["instructions"]["html"]
    assert ("plays no audio" in html, "headphones" in html, "kein Audio" in in_german(annotator)) == (True, False, True)


def test_the_default_that_an_earlier_release_stored_is_still_translated(tmp_path):
    (tmp_path / "old.md").write_text(STORED_BY_0_1)
    image_study(tmp_path, 1, 1, "--instructions", tmp_path / "old.md")
    assert Reviewer("a").next()["instructions"]["is_default"]


@pytest.mark.parametrize(("language", "words"), [("en", "Open your own link"), ("de", "Öffnen Sie Ihren")])
def test_refusals_are_in_the_language_of_the_page(study, language, words):
    study()
    asked = {"headers": {"Accept-Language": language}}
    reply = Annotator("a").client.post(f"/api/v1/seats/{uuid.uuid4()}/answer/", {}, "application/json", **asked)
    assert (reply.status_code, words in reply.json()["detail"]) == (404, True)
    assert ("Öffnen Sie Ihren Link" in Client().get("/annotate/s/", **asked).text) == (language == "de")

"""The overview and an item's page say what still needs review, and a second study asks just that."""

import pytest
from django.core.management import CommandError

from annotation.models import Study, Unit
from tests.site.helpers import translating
from tests.site.helpers.driving import Annotator, add_study, answer_all, command, item, status, vote
from tests.site.helpers.exporting import take_as_sound
from tests.site.helpers.images import Reviewer, image_study
from tests.site.helpers.reviewing import Speaker, review_study
from tests.site.helpers.translating import record
from tests.support.files import mmau_record

upload, german = translating.upload, translating.german


def tasks(admin, path="/benchmarks/b/"):
    return admin.get(path).context["remaining"]


def start(admin, task, name="t"):
    """Follow a task's button, and send the form as it is filled in."""
    form = admin.get(task.address).context["form"]
    fields = {field.name: field.value() for field in form if field.value() is not None}
    assert admin.post(task.address, fields | {"name": name, "answers": 1, "listen": "none"}).status_code == 302
    return sorted(Unit.objects.filter(study__name=name).values_list("item__source_id", "language"))


def close(admin, name="s"):
    admin.post(f"/studies/{name}/state/", {"state": "closed"})


def test_a_second_study_asks_only_what_is_neither_settled_nor_being_asked(study, imported, admin):
    study(4, 1)
    answer_all("a", {0: "right", 1: "wrong", 2: "right"})
    [task] = tasks(admin)
    assert (task.button, task.links) == ("", [("1 question waiting for answers in s", "/studies/s/")])
    with pytest.raises(CommandError, match="Nothing is left"):
        add_study("t", 1, "--needs-review")
    close(admin)
    imported([mmau_record(0, question="Question 0? Listen."), *map(mmau_record, range(1, 5))])
    form = admin.get("/benchmarks/b/new-study/").context["form"]
    assert [form[name].value() for name in ("only", "answers", "listen")] == ["left", 1, "none"]
    [task] = tasks(admin)
    assert task.button == "Start a study of these 3"
    assert start(admin, task) == [("item-0", "en"), ("item-3", "en"), ("item-4", "en")]
    Annotator("b", "t").finish()
    assert tasks(admin) == []


def test_an_added_item_goes_to_the_study_of_what_is_left_only_if_no_other_takes_it(study, imported, admin):
    study(2, 1, "--only=task=sound")
    add_study("t", 1, "--needs-review")
    imported(5)
    asked = {
        name: sorted(Unit.objects.filter(study__name=name).values_list("item__position", flat=True)) for name in "st"
    }
    assert asked == {"s": [0, 3], "t": [1, 2, 4]}


def test_an_edited_question_is_led_back_to_an_export_in_every_language(german, upload, admin, edit, exported):
    german(2)
    upload([record(number, "es") for number in range(2)], language="es")
    take_as_sound()
    review_study("first", 1, "--language=de")
    for _ in range(2):
        Speaker("a", study="first").review()
    close(admin, "first")
    edit({"turn-0": "Which animal is it?"})
    page = f"/items/{item().pk}/"
    review, update, _ = tasks(admin, page)
    assert [label for label, _ in update.links] == ["German: outdated", "Spanish: outdated"]
    assert start(admin, review, "s") == [("item-0", "en")]
    voter = Annotator("b")
    seat = voter.next()
    voter.answer(record(0)["answer"], seat)
    for language, text in (("de", "Welches Tier ist es?"), ("es", "¿Qué animal es?")):
        upload([record(0, language, question=text)], language=language)
    [task] = tasks(admin)
    assert (status(), task.detail.partition(": ")[2]) == ("validated", "3 translations (German and Spanish).")
    assert start(admin, task, "t") == [("item-0", "de"), ("item-0", "es"), ("item-1", "es")]
    for language in ("de", "es", "es"):
        Speaker(language, f"{language}:native").review()
    assert (tasks(admin), tasks(admin, page)) == ([], [])
    assert [len(exported(f"language={language}")) for language in ("en", "de", "es")] == [2, 2, 2]


def test_a_second_image_review_takes_the_images_that_the_first_left(tmp_path, admin):
    image_study(tmp_path, 2)
    Reviewer("a").review()
    close(admin)
    [images] = tasks(admin)
    assert images.button == "Start a study of it"
    assert len(start(admin, images)) == 1


def test_an_owner_enlarges_a_sample_and_the_methods_say_so(study, admin):
    study(6, 1, "--sample=2")
    vote("right")
    assert admin.post("/studies/s/settings/", {"answers": 1, "sample": 1}).status_code == 400
    assert admin.post("/studies/s/settings/", {"answers": 1, "sample": 5}).status_code == 302
    assert (Study.objects.get().sample_size, command("report", "s")["units"]) == (5, 5)
    methods = admin.get("/studies/s/paper/").text
    assert "A random sample of 2 items" in methods
    assert "the sample was enlarged to 5 items" in methods

"""The overview's steps from import to release, and the Studies tab."""

import re

from django.utils.html import strip_tags

from tests.site.helpers.driving import Annotator, add_study, command, signed_in
from tests.site.helpers.exporting import take_as_sound
from tests.site.helpers.reviewing import Speaker, review_study
from tests.support.files import earmark_record
from tests.support.languages import translated_record


def standing(client):
    """The titles of the finished steps, and the next step with its button's address."""
    page = client.get("/benchmarks/b/")
    shown = re.search(r'class="next-step.*?</div>', page.text, re.S)[0]
    button = re.search(r'href="([^"]+)"', shown)
    done = [step.title for step in page.context["standing"].steps() if step.is_done]
    return done, re.search(r"</b> (.*?)</p>", shown)[1], button and button[1]


def test_the_overview_leads_from_import_to_release(imported, admin, decide):
    imported(2)
    checked = ["Import", "Automatic checks"]
    advice = "Make a study, in which people check the 2 items not reviewed yet."
    assert standing(admin) == (checked, advice, "/benchmarks/b/new-study/")
    add_study("s", 1)
    assert standing(admin)[1].startswith("Invite 1 more annotator to the study s")
    assert standing(admin)[2] == "/benchmarks/b/people/?study=s"
    annotator = Annotator("a")
    assert standing(admin) == (checked, "Wait for the annotators of the study s. It has 0 of 2 answers.", "/studies/s/")
    admin.post("/studies/s/state/", {"state": "paused"})
    assert standing(admin)[1].startswith("Resume the study s.")
    admin.post("/studies/s/state/", {"state": "open"})
    annotator.finish("wrong")
    assert standing(admin)[::2] == ([*checked, "Review by people"], "/benchmarks/b/disputes/")
    decide("keep", 0)
    decide("keep", 1)
    decided = [*checked, "Review by people", "Decide disputes"]
    assert standing(admin)[::2] == (decided, "/benchmarks/b/releases/")
    command("release", "b")
    assert standing(admin)[::2] == ([*decided, "Release"], "/benchmarks/b/releases/1/")
    decide("drop", 1)
    assert standing(admin)[::2] == (decided, "/benchmarks/b/releases/")
    assert "Release 1 lacks later changes" in admin.get("/benchmarks/b/").text


def test_an_edit_after_the_release_calls_for_another(study, admin, decide):
    study(1, 1)
    Annotator("a").finish()
    command("release", "b")
    assert "Release" in standing(admin)[0]
    decide("rekey", key="o1")
    assert standing(admin)[1].startswith("Make a release: a numbered copy of the 1 validated item")


def test_another_validated_item_in_place_of_one_calls_for_another_release(study, admin, decide):
    study(2, 1)
    Annotator("a").finish("wrong")
    decide("keep", 0)
    command("release", "b")
    decide("drop", 0)
    decide("keep", 1)
    assert "Release" not in standing(admin)[0]


def test_a_translation_that_is_accepted_after_the_release_calls_for_another(imported, admin):
    imported([translated_record(0)])
    take_as_sound()
    command("release", "b")
    assert "Release" in standing(admin)[0]
    review_study()
    Speaker("a", "de").review()
    assert "Release" not in standing(admin)[0]
    command("release", "b")
    assert "Release" in standing(admin)[0]


def test_blocked_items_come_first_until_a_study_is_made(imported, admin):
    imported([earmark_record(0), earmark_record(1, options=[{"text": text} for text in ("same", "same", "other")])])
    assert standing(admin)[::2] == (["Import"], "/benchmarks/b/items/?status=blocked")
    add_study("s")
    assert standing(admin)[1].startswith("Invite 3 more annotators")


def test_an_adjudicator_gets_no_link_that_only_owners_can_open(study):
    study()
    adjudicator = signed_in(command("invite", "s", "j", "--role=adjudicator")["link"])
    assert standing(adjudicator)[2] is None
    for path in ("/benchmarks/b/", "/benchmarks/b/studies/"):
        links = set(re.findall(r'href="(/(?:benchmarks|studies)/[^"]+)"', adjudicator.get(path).text))
        assert {adjudicator.get(link).status_code for link in links} == {200}


def test_the_studies_tab_shows_each_studys_state_and_progress(study, admin):
    study(2, 1)
    Annotator("a").finish()
    add_study("more", 3)
    add_study("ended", 1)
    admin.post("/studies/ended/state/", {"state": "closed"})
    table = admin.get("/benchmarks/b/studies/").text.partition("<tbody>")[2]
    rows = [" ".join(strip_tags(row).split()) for row in re.findall(r"<tr>.*?</tr>", table, re.S)]
    assert "Closed 0 of 2 answers Nothing" in rows[0]
    assert "Open 0 of 6 answers 3 more annotators: invite people" in rows[1]
    assert "Fully answered 2 of 2 answers Nothing" in rows[2]
    assert 'aria-current="page">Studies' in admin.get("/studies/s/").text

"""A page that cannot do what was asked says why, and a finished step leads to the next."""

import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import QueryDict

from annotation.domain.errors import Refusal
from annotation.http.remedies import for_a_page
from annotation.kinds import kind_named
from annotation.models import Benchmark
from annotation.web.common.pages import refusals_into
from annotation.web.studies.forms import StudyForm
from tests.site.helpers.driving import Annotator, add_study, command, signed_in
from tests.site.helpers.exporting import take_as_sound
from tests.site.helpers.images import Reviewer, open_study
from tests.site.helpers.reviewing import Speaker, review_study
from tests.site.helpers.translating import finish_jobs, record
from tests.support.languages import translated_record
from tests.support.layouts import as_lines
from tests.support.pictured import pictured_record


def link_named(page, text):
    found = [url for url, inner in re.findall(r'<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>', page.text) if text in inner]
    return html.unescape(found[0]) if found else None


@pytest.mark.parametrize(
    ("kind", "says", "suited"),
    [("translation", "no translation to review", translated_record), ("image", "no image to review", pictured_record)],
)
def test_a_kind_with_nothing_to_review_says_so_before_its_form_is_filled_in(imported, admin, kind, says, suited):
    imported(1)
    page = admin.get(f"/benchmarks/b/new-study/?kind={kind}").text
    assert says in page
    assert "Make the study" not in page
    imported([suited(0)], name="c")
    assert "Make the study" in admin.get(f"/benchmarks/c/new-study/?kind={kind}").text


def test_a_refusal_about_a_field_that_is_not_on_the_page_heads_the_form(imported):
    imported(1)
    form = StudyForm(
        {"name": "s", "answers": 1, "seed": 1}, kind_named("translation"), Benchmark.objects.get(), QueryDict()
    )
    with refusals_into(form):
        raise Refusal("Upload some first.", field="languages")
    assert form.non_field_errors() == ["Upload some first."]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Name one (--field) of: a, b.", "Name one (the form's “Replies' column”) of: a, b."),
        ("Name them (--map item=COLUMN, and --map rater=COLUMN for each rater).", "Name them."),
        ("The key (--x) is no option.", "The key (--x) is no option."),
    ],
)
def test_a_page_names_its_field_where_a_command_names_its_flag(message, shown):
    assert for_a_page(message) == shown


def test_a_failed_upload_names_the_field_to_fill_in(imported, admin):
    imported([record(0)])
    upload = SimpleUploadedFile("de.jsonl", as_lines([record(0, "de")]))
    job = admin.post("/benchmarks/b/translations/upload/", {"file": upload}).url
    finish_jobs()
    assert "Name the language (the form's “Language”)." in html.unescape(admin.get(job).text)


@pytest.mark.parametrize(
    ("address", "is_local"),
    [("http://127.0.0.1:8000", True), ("http://localhost", True), ("http://[::1]", True), ("http://lab.test", False)],
)
def test_links_that_nobody_else_can_open_come_with_a_warning(study, admin, settings, address, is_local):
    study()
    settings.EARMARK_URL = address
    page = admin.post("/benchmarks/b/people/", {"name": "a", "role": "annotator", "study": "s"}).text
    assert f"{address}/join/" in page
    assert ("work only on the computer" in page) == is_local


def test_someone_who_is_here_joins_another_study_by_a_button_and_keeps_their_link(study, admin):
    study()
    link = Annotator("Rater 1").link
    add_study("t")
    assert "Add to" not in admin.get("/benchmarks/b/people/?study=s").text
    offer = re.search(r"<form[^>]*>((?:(?!<form).)*)Add to", admin.get("/benchmarks/b/people/?study=t").text, re.S)
    added = admin.post("/benchmarks/b/people/?study=t", dict(re.findall(r'name="(\w+)" value="([^"]*)"', offer[1])))
    assert "Add to" not in added.text
    assert "/annotate/t/" in signed_in(link).get("/").text


def test_the_overview_leads_to_the_image_review_and_then_to_a_release(imported, admin):
    def offers():
        page = admin.get("/benchmarks/b/")
        return link_named(page, "Review the images"), link_named(page, "Make a release")

    imported([pictured_record(0)])
    assert offers() == (None, None)
    take_as_sound()
    assert offers() == ("/benchmarks/b/new-study/?kind=image", None)
    open_study()
    assert offers() == (None, None)
    Reviewer("a").review()
    assert offers() == (None, "/benchmarks/b/releases/")


def test_a_languages_count_opens_just_the_items_that_an_export_in_it_holds(imported, admin, decide, exported):
    imported([translated_record(number) for number in range(3)])
    take_as_sound()
    review_study("t", 1, "--language=de")
    speaker = Speaker("a")
    speaker.review(), speaker.review()
    in_german = [each["id"] for each in exported("language=de")]
    decide("drop", int(in_german[0].rpartition("-")[2]))
    page = admin.get("/benchmarks/b/export/")
    listed = admin.get(link_named(page, "<span>German</span><b>1</b>"))
    assert [each.source_id for each in listed.context["page"]] == in_german[1:]
    assert "status: validated and accepted translation: German" in listed.text


def test_a_release_leads_to_each_harness_and_a_refused_export_back_to_its_form(imported, admin):
    imported([translated_record(0)])
    take_as_sound()
    command("release", "b")
    for page in map(admin.get, ["/benchmarks/b/releases/1/", "/benchmarks/b/export/"]):
        assert link_named(page, "Inspect") == "/api/v1/benchmarks/b/export/?release=1&as=inspect"
        assert link_named(page, "lmms-eval") == "/api/v1/benchmarks/b/export/?release=1&as=lmms-eval"
        assert link_named(page, "Add a run") == "/benchmarks/b/models/add/"
    refused = admin.get("/api/v1/benchmarks/b/export/?options=1", headers={"Accept": "text/html"})
    assert link_named(refused, "Back to the form") == "/benchmarks/b/export/"


def test_the_results_and_agreement_pages_lead_with_the_same_figure(study, admin):
    study([record(2 * number) for number in range(4)], 2)
    for name, choices in {"a": [0, 0, 1, 1], "b": [0, 0, 1, 0]}.items():
        rater, texts = Annotator(name), record(0)["choices"]
        for choice in choices:
            rater.answer(texts[choice])
    results, agreement = (
        re.findall(r'class="headline">\s*<b>([^<]*)', admin.get(f"/studies/s/{page}").text)
        for page in ("", "agreement/")
    )
    # Alpha is 1 - 7 * 2 / (2 * 5 * 3), where Brennan-Prediger would give 0.667.
    assert results[1] == agreement[0] == "0.533"

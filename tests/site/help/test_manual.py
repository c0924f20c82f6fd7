"""The manual as the site serves it, and every link into it."""

import re
import shlex
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urljoin

import pytest
from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.test import Client
from django.utils import translation

from annotation.templatetags.help import GUIDES, help_url
from annotation.web.help import manual
from tests.site.helpers.driving import Annotator, signed_in
from tests.site.helpers.route_walk import route_names

ROOT = Path(__file__).parents[3]
PAGES = [name for name, file in manual.files().items() if file.suffix == ".md"]


@cache
def fetch(path):
    return Client().get(path)


def resolves(address):
    path, _, anchor = unquote(address).partition("#")
    return fetch(path).status_code == 200 and (not anchor or f'id="{anchor}"' in fetch(path).text)


def help_link(reply):
    [address] = re.findall(r'class="help-link" href="([^"]+)"', reply.text)
    return address


def test_every_link_and_picture_in_the_served_manual_resolves():
    """It has no access to the database, so no page of the manual can show a benchmark's data."""
    links = {
        (name, urljoin(help_url(name), unescape(target)))
        for name in PAGES
        for target in re.findall(r'(?:href|src)="(?!https?:|/static/|/")([^"]+)"', fetch(help_url(name)).text)
    }
    assert len(links) > 100
    assert sorted(link for link in links if not resolves(link[1])) == []


def test_every_link_from_the_site_to_the_manual_resolves():
    sources = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("annotation/**/*.py")]
    pattern = r"""(?:{% help(?:_link)? |help_url\()["']([^"']+)"""
    sections = {section for file in sources for section in re.findall(pattern, file.read_text())}
    assert "reference/glossary" in sections
    assert sorted(section for section in sections | set(GUIDES.values()) if not resolves(help_url(section))) == []
    assert set(GUIDES) - set(route_names()) == set()


def test_the_contents_list_every_page_once():
    listed = [name for part in manual.contents().values() for name, _ in part]
    assert sorted(listed) == sorted(name for name in PAGES if not name.startswith(("annotators/", manual.INDEX)))


@pytest.mark.parametrize("language", dict(settings.LANGUAGES))
def test_the_annotators_guide_names_the_buttons_as_their_screen_does(language):
    page = fetch(f"/help/annotators/{language}").text
    assert f'<html lang="{language}">' in page
    with translation.override(language):
        labels = map(translation.gettext, ["Instructions", "Submit", "Skip", "Flag", "Back", "I could not hear this"])
        assert [label for label in labels if label not in page] == []
    assert "/help/" not in page


def test_annotators_get_their_guide_in_their_language_and_staff_the_guide_of_the_page(study, admin):
    study()
    annotator = signed_in(Annotator("a").link)
    for path in ("/", "/annotate/s/"):
        assert help_link(annotator.get(path, headers={"Accept-Language": "ja"})) == "/help/annotators/ja"
    assert help_link(admin.get("/")) == "/help/tutorial/first-study"
    assert help_link(admin.get("/studies/s/delete/")) == "/help/how-to/delete-a-study-or-benchmark"
    assert help_link(admin.get("/nothing/")) == "/help/"


@pytest.mark.parametrize(
    ("question", "guide"),
    [
        ("How do I pay participants?", "recruit-on-prolific"),
        ("An annotator lost their link", "invite-people"),
        ("I forgot my PASSWORD", "manage-admins"),
        ("remove a careless annotator", "exclude-an-annotator"),
        ("Why are items left out of my release?", "make-a-release"),
        ("missing clips", "fix-flawed-items"),
        ("Is my agreement high enough?", "read-the-results"),
        ("What sample size to test a judge?", "audit-a-judge"),
        ("move the project to another machine", "back-up-and-restore"),
        ("publish a test set", "publish-a-hidden-split"),
    ],
)
def test_a_search_for_a_question_offers_its_guide_among_the_first_three(question, guide):
    results = Client().get("/help/", {"q": question}).context["results"]
    assert f"how-to/{guide}" in [section.page for _, section in results[:3]]


def test_a_search_that_finds_nothing_says_so_and_escapes_the_query():
    page = Client().get("/help/", {"q": "<xyzzy>"}).text
    assert "No section has these words" in page
    assert "<xyzzy" not in page


@pytest.mark.parametrize("page", ["../README", "%2e%2e/pyproject.toml", "reference", "reference/glossary.md", "%00"])
def test_nothing_but_the_manuals_own_pages_is_served(page):
    assert Client().get(f"/help/{page}").status_code == 404


def test_every_example_of_a_command_has_arguments_that_the_command_takes():
    text = "".join(manual.files()[name].read_text() for name in PAGES).replace("\\\n", "")
    examples = re.findall(r"(?m)^earmark (.*)", text)
    assert len(examples) > 80
    for example in examples:
        name, *arguments = shlex.split(example.partition(" > ")[0], comments=True)
        load_command_class(get_commands()[name], name).create_parser("earmark", name).parse_args(arguments)

"""The catalogues of the annotator's screens."""

import gettext
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from babel.messages.pofile import read_po
from django.conf import settings
from django.utils.translation import to_locale

from annotation.kinds import all_kinds
from tests.support.programs import program

ROOT = Path(__file__).parents[3]
LOCALES = [to_locale(code) for code, _ in settings.LANGUAGES if code != "en"]
PLACEHOLDER = re.compile(r"\{\w+\}|%\(\w+\)s|</?[^>]+>|\*\*")


def catalogue(locale, root=ROOT):
    with (root / "annotation" / "locale" / locale / "LC_MESSAGES" / "django.po").open("rb") as file:
        return {message.id: "" if message.fuzzy else message.string for message in read_po(file) if message.id}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """Every text that the source marks for translation."""
    program("xgettext")
    copy = tmp_path_factory.mktemp("source")
    for folder in ("annotation", "templates"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__", "django.?o"))
    extract = [sys.executable, "-m", "django", "makemessages", "--locale=de", "--pythonpath", copy]
    (copy / "bare.py").write_text(f"LOCALE_PATHS = [{str(copy / 'annotation' / 'locale')!r}]")
    subprocess.run(extract, cwd=copy, env=os.environ | {"DJANGO_SETTINGS_MODULE": "bare"}, check=True)
    return catalogue("de", copy).keys()


@pytest.mark.parametrize("locale", LOCALES)
def test_every_text_is_translated_with_its_placeholders_and_compiled(locale, marked):
    texts = catalogue(locale)
    compiled = gettext.translation("django", ROOT / "annotation" / "locale", [locale])
    assert {source for source, text in texts.items() if text} == marked, "Run scripts/messages"
    for source, text in texts.items():
        assert sorted(PLACEHOLDER.findall(text)) == sorted(PLACEHOLDER.findall(source)), source
        assert compiled.gettext(source) == text


def test_each_kinds_title_and_instructions_are_marked(marked):
    assert {text for kind in all_kinds().values() for text in (kind.title, kind.default_instructions)} <= marked

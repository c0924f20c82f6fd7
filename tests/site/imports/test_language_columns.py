"""A column of languages in which some cell is no language code."""

from pathlib import Path

import pytest
from django.core.management import CommandError

from annotation.models import Item, Translation
from tests.site.helpers.driving import command

CASE = Path(__file__).parents[2] / "cases/odd-language"


def changed(name, folder, *replacements):
    text = (CASE / name).read_text(encoding="utf-8")
    for old, new in replacements:
        text = text.replace(old, new, 1 if old == '"de"' else -1)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("column", ["language", "Sprache"])
def test_an_item_with_an_odd_language_is_refused_with_its_line(tmp_path, column):
    file = changed("mixed-items.jsonl", tmp_path, ("language", column))
    with pytest.raises(CommandError, match=r"line 4: .*'mixed'.*--map language=\)"):
        command("import", file, "--name=b")
    command("import", file, "--name=b", "--map=language=")
    assert Item.objects.get(source_id="q4").current.content.tags == {column: "mixed"}
    assert command("import", file, "--name=b")["changed"] == 0


def test_names_of_several_languages_are_not_all_taken_for_english(tmp_path):
    file = changed("mixed-items.jsonl", tmp_path, ('"en"', '"English"'), ('"de"', '"German"'))
    with pytest.raises(CommandError, match=r"line 1: .*'English'.*--map language=\)"):
        command("import", file, "--name=b")


def test_a_translation_with_an_odd_language_is_refused_with_its_line():
    command("import", CASE / "items.jsonl", "--name=b")
    with pytest.raises(CommandError, match=r"line 3: .*'German'.*--language"):
        command("translations", "b", CASE / "translations.jsonl")
    assert not Translation.objects.exists()
    assert command("translations", "b", CASE / "translations.jsonl", "--language=de")["added"] == 4


def test_one_odd_cell_does_not_put_other_languages_under_the_named_one(tmp_path):
    command("import", CASE / "items.jsonl", "--name=b")
    with pytest.raises(CommandError, match=r"line 3: .*'German'"):
        command("translations", "b", changed("translations.jsonl", tmp_path, ('"de"', '"fr"')), "--language=de")

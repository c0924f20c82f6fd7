"""Options change places only where that keeps their meaning, and reports say which did."""

import pytest
from django.core.management import CommandError

from annotation.models import Assignment
from tests.site.helpers.driving import Annotator, add_study, command
from tests.site.helpers.exporting import bundle, take_as_sound
from tests.site.helpers.reviewing import Speaker
from tests.support.files import earmark_record

FRENCH = ["un chien", "un chat", "A et B", "Aucune des réponses ci-dessus"]
FINNISH = ["koira", "kissa", "lehmä", "Ei mikään edellä mainituista"]
ENGLISH = ["a dog", "a cat", "a cow", "a hen"]
AS_WRITTEN = ("o0", "o1", "o2", "o3")


def record(number, language, options, **fields):
    return earmark_record(number, language=language, options=[{"text": text} for text in options], **fields)


def orders_shown(language):
    return {tuple(assignment.order) for assignment in Assignment.objects.filter(unit__language=language)}


def methods(admin):
    return admin.get("/studies/s/paper/").text


@pytest.mark.parametrize("stated", ["fr", "en"])
def test_french_options_that_refer_to_others_stay_in_place(study, stated):
    study([record(n, stated, FRENCH) for n in range(8)], 1)
    Annotator("a").finish("un")
    assert orders_shown(stated) == {AS_WRITTEN}


def test_an_unknown_language_is_not_shuffled_and_the_reports_say_so(study, admin):
    records = [record(n, "fi", FINNISH) for n in range(8)] + [record(n, "en", ENGLISH) for n in range(8, 14)]
    study([*records, record(14, "fr", FRENCH)], 1)
    Speaker("a", "fi:native,en:native,fr:native", "s").finish(("koira", "a dog", "un chien"))
    assert orders_shown("fi") == {AS_WRITTEN}
    assert len(orders_shown("en")) > 1
    assert command("report", "s")["option_order"] == {"shuffled": 6, "pinned": 1, "unknown_language": 8, "displaced": 0}
    for text in (methods(admin), admin.get("/studies/s/").text):
        assert "Options were shuffled freely for 6 answers" in text
        assert "For 8 answers, the options were not shuffled" in text
        assert "shuffled for each answer" not in text


def test_always_choosing_the_key_in_a_fixed_order_is_no_position_bias(study):
    study([record(0, "en", ENGLISH), *(record(n, "fi", FINNISH) for n in range(1, 25))], 1)
    Speaker("a", "fi:native,en:native", "s").finish(("koira", "a dog"))
    [person] = command("report", "s")["annotators"]
    assert "p" not in person["position_bias"]


def test_a_translation_that_names_letters_pins_them(imported):
    source = ["a dog", "a cat", "a dog with a cat", "a cow"]
    french = {"fr": {"turns": ["Quel animal ?"], "options": ["un chien", "un chat", "A et B", "une vache"]}}
    imported([record(n, "en", source, translations=french) for n in range(8)])
    add_study("s", 1, "--language=fr")
    Speaker("a", "fr:native", "s").finish("un chien")
    assert orders_shown("fr") == {AS_WRITTEN}


def test_a_translation_into_an_unknown_language_follows_its_source(imported):
    finnish = {"fi": {"turns": ["Mikä eläin?"], "options": FINNISH}}
    imported([record(n, "en", [*ENGLISH[:3], "None of the above"], translations=finnish) for n in range(10)])
    add_study("s", 1, "--language=fi")
    Speaker("a", "fi:native", "s").finish("koira")
    assert {order[3] for order in orders_shown("fi")} == {"o3"}
    assert len(orders_shown("fi")) > 1
    assert command("report", "s")["option_order"]["pinned"] == 10


@pytest.mark.parametrize("variant", ["balance=1", "orders=4"])
def test_an_export_moves_no_option_on_a_guess_and_its_card_says_so(imported, admin, exported, variant):
    imported([record(0, "fr", FRENCH), record(1, "fi", FINNISH), *(record(n, "en", ENGLISH) for n in (2, 3))])
    take_as_sound()
    orders = {
        tuple(option["text"] for option in each["options"]) for each in exported(variant) if each["id"] < "item-2"
    }
    assert orders == {tuple(FRENCH), tuple(FINNISH)}
    card = bundle(admin, variant)["README.md"].decode()
    assert "In 1 item, some options refer to others" in card
    assert "In 1 item, no option was moved" in card


@pytest.mark.parametrize("flag", ["--balance", "--orders=3"])
def test_an_export_in_which_no_option_can_move_is_refused(imported, tmp_path, flag):
    imported([record(0, "fi", FINNISH)])
    with pytest.raises(CommandError, match=r"No item's options can be moved.*Finnish"):
        command("export", "b", "--all", flag, "--to", tmp_path / "out")


def test_no_option_is_removed_where_another_may_refer_to_it(imported, tmp_path):
    everything = record(2, "en", [*ENGLISH[:3], "All of the above"])
    imported([record(0, "fr", FRENCH), record(1, "fi", FINNISH), everything, record(3, "en", ENGLISH)])
    assert add_study("s", 1, "--set=options=2")["unsuited"] == 3
    assert command("export", "b", "--all", "--options=2", "--to", tmp_path / "out")["left_out"] == {
        "unsuited-to-variant": 3
    }
